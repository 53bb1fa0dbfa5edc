// The fields that the clauses of a watch's sentence are made of.
import { useId } from 'react';
import type { FieldChoice } from '../../shared/api.ts';
import type { Problems, WatchForm } from './watch-form.ts';

export interface ClauseProps {
  form: WatchForm;
  /** As the rule has it. Undefined for a new watch. */
  saved: WatchForm | undefined;
  problems: Problems;
  onChange(form: WatchForm): void;
  onEnter(): void;
}

type Setting = keyof WatchForm;

const draftedClass = ({ form, saved }: ClauseProps, setting: Setting) =>
  saved && JSON.stringify(form[setting]) !== JSON.stringify(saved[setting]) ? 'drafted' : '';

/** What a `ParsedField` for this setting needs beside its value. */
export const fieldOf = (props: ClauseProps, setting: Setting) => ({
  className: draftedClass(props, setting),
  problem: props.problems[setting],
  onEnter: props.onEnter,
});

interface ChoiceProps<T> extends ClauseProps {
  setting: Setting;
  label: string;
  /** Compared by content. */
  value: T;
  choices: (readonly [value: T, text: string])[];
  /** The text for a value that is not among the choices. */
  unlisted?: string;
  onChoose(value: T): void;
}

export function Choice<T>({ setting, label, value, choices, unlisted, onChoose, ...props }: ChoiceProps<T>) {
  const options = new Map(choices.map(([each, text]) => [JSON.stringify(each), text]));
  const chosen = JSON.stringify(value);
  if (!options.has(chosen)) options.set(chosen, unlisted ?? '');
  return (
    <select
      className={`field ${draftedClass(props, setting)}`}
      aria-label={label}
      aria-invalid={props.problems[setting] !== undefined}
      value={chosen}
      onChange={({ target }) => onChoose(JSON.parse(target.value))}
    >
      {[...options].map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface ExpressionProps extends ClauseProps {
  setting: 'when' | 'unless';
  label: string;
  fields: FieldChoice[];
}

export function ExpressionInput({ setting, label, fields, ...props }: ExpressionProps) {
  const { form, problems, onChange, onEnter } = props;
  const listId = useId();
  const text = form[setting] ?? '';
  const flags = fields.filter(({ type }) => type === 'boolean');
  const number = fields.find(({ type }) => type === 'number');
  return (
    <>
      <input
        className={`field expression ${draftedClass(props, setting)}`}
        style={{ width: `calc(${Math.max(text.length, 14)}ch + 1.75rem)` }}
        aria-label={label}
        aria-invalid={problems[setting] !== undefined}
        title={problems[setting]}
        placeholder={flags[0]?.expression ?? `${number?.expression ?? 'value'} > 0`}
        list={listId}
        autoComplete="off"
        autoCapitalize="off"
        autoCorrect="off"
        spellCheck={false}
        value={text}
        onChange={({ target }) => onChange({ ...form, [setting]: target.value })}
        onKeyDown={({ key, repeat, nativeEvent }) =>
          key === 'Enter' && !repeat && !nativeEvent.isComposing && onEnter()
        }
      />
      <datalist id={listId}>
        {fields.map(({ expression }) => (
          <option key={expression} value={expression} />
        ))}
      </datalist>
    </>
  );
}
