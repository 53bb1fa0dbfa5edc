import { type ComponentProps, useId, useState } from 'react';

export type Choice<T> = [value: T, text: string];

interface SelectProps<T> {
  label: string;
  /** Compared by content, so that a list or null can be one. */
  value: T;
  choices: Choice<T>[];
  /** Marks the field as one that has to be settled. */
  isUnclear?: boolean;
  autoFocus?: boolean;
  onChange(value: T): void;
}

export function Select<T>({ label, value, choices, isUnclear, onChange, ...rest }: SelectProps<T>) {
  const id = useId();
  const keys = choices.map(([choice]) => JSON.stringify(choice));
  const chosen = keys.indexOf(JSON.stringify(value));
  return (
    <div className="setup-field stack">
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        className={isUnclear ? 'field drafted' : 'field'}
        value={chosen}
        {...rest}
        onChange={({ target }) => onChange(choices[Number(target.value)]![0])}
      >
        {chosen < 0 && (
          <option value={-1} disabled>
            {value === undefined ? 'Choose…' : String(value)}
          </option>
        )}
        {choices.map(([, text], index) => (
          <option key={keys[index]} value={index}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

interface TextProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  label: string;
  /** What is wrong with the text. */
  problem?: string;
  onChange(text: string): void;
}

/** Under the last field in sight, a message would lie behind the foot of the form. */
function revealWhileTyping(message: HTMLElement | null): void {
  if (message?.previousElementSibling === document.activeElement) message?.scrollIntoView({ block: 'nearest' });
}

export function TextField({ label, problem, onChange, ...rest }: TextProps) {
  const id = useId();
  return (
    <div className="setup-field stack">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        className="field"
        spellCheck={false}
        aria-invalid={!!problem}
        aria-describedby={problem && `${id}problem`}
        onChange={({ target }) => onChange(target.value)}
        {...rest}
      />
      {problem && (
        <p id={`${id}problem`} className="failure" role="alert" ref={revealWhileTyping}>
          {problem}
        </p>
      )}
    </div>
  );
}

/** An empty expression is one that is still to be written, and so shows no mistake. */
export function ExpressionField({ value, problem, ...rest }: TextProps & { value: string }) {
  return (
    <TextField
      {...rest}
      className="field expression"
      autoCapitalize="off"
      autoComplete="off"
      autoCorrect="off"
      value={value}
      problem={value.trim() ? problem : undefined}
    />
  );
}

/** Passes its text on only when it is left or Enter is pressed, since half of it may be no valid setting. */
export function SettledTextField({ value, onChange, ...rest }: TextProps) {
  const [draft, setDraft] = useState<string>();
  function settle() {
    if (draft !== undefined) onChange(draft.trim());
    setDraft(undefined);
  }
  return (
    <TextField
      {...rest}
      value={draft ?? value}
      onChange={setDraft}
      onBlur={settle}
      onKeyDown={({ key }) => key === 'Enter' && settle()}
    />
  );
}
