import { NumberField, ParsedField } from '../controls/parsed-field.tsx';
import { numberWhere, parseDuration, type Typed } from '../controls/typed.ts';
import { usePipeline } from '../pipeline/context.ts';
import { valueIn, WATCH_SETTINGS } from './settings.ts';
import { useDraft } from './use-draft.ts';

const [BAND, DEADBAND, HOLD] = WATCH_SETTINGS;
const parseDeadband = numberWhere((deadband) => deadband >= 0, 'It cannot be negative.');

export function WatchFields() {
  const { rule, isUp } = usePipeline();
  const { editor, draft } = useDraft();
  const band = draft.valueAt(BAND) as string | undefined;
  const watchBand = (next: string) =>
    editor.editAll(
      next
        ? WATCH_SETTINGS.map((part) => [part, part === BAND ? next : (draft.valueAt(part) ?? valueIn(rule, part))])
        : WATCH_SETTINGS.map((part) => [part, undefined]),
    );
  const shared = { disabled: !isUp || !band, minChars: 2, onEnter: () => editor.apply() };
  return (
    <div className="row">
      <span className="muted">Watch</span>
      <select
        className="field"
        aria-label="Watched band"
        value={band ?? ''}
        disabled={!isUp}
        onChange={(event) => watchBand(event.target.value)}
      >
        <option value="">nothing</option>
        {rule.bands.toReversed().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <span className="muted">deadband</span>
      <NumberField
        {...shared}
        label="Deadband"
        title="How far past the threshold a value must go to close an episode"
        value={(draft.valueAt(DEADBAND) ?? 0) as Typed<number>}
        parse={parseDeadband}
        {...editor.typing(DEADBAND)}
      />
      <span className="muted">hold</span>
      <ParsedField
        {...shared}
        label="Hold"
        title="How long an episode must last to count, such as 90s, 1h30m or 1d"
        value={(draft.valueAt(HOLD) ?? '0s') as Typed<string>}
        parse={parseDuration}
        {...editor.typing(HOLD)}
      />
    </div>
  );
}
