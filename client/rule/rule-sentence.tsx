import { formatCountOf } from '../../shared/format.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { NumberField } from '../controls/parsed-field.tsx';
import type { Typed } from '../controls/typed.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BandName } from '../pipeline/labels.tsx';
import { thresholdSettings } from './settings.ts';
import { useDraft } from './use-draft.ts';

export function RuleSentence({ onShowKeys }: { onShowKeys(): void }) {
  const { info, rule, isUp } = usePipeline();
  const { editor, draft, drafted } = useDraft();
  const thresholds = thresholdSettings(rule).map((setting) => draft.valueAt(setting) as Typed<number>);
  const exceptions = drafted.keys.count;
  const { unit, value, key } = info.read;
  const above = drafted.equal === 'high' ? 'at least' : 'above';
  // A column that has only a number reads badly as the subject of a sentence.
  const subject = !value || /^(column )?\d+$/.test(value) ? 'the value' : <b title={value}>{value}</b>;

  if (thresholds.length === 0)
    return (
      <p className="rule-sentence">
        <span>
          No rule: every reading goes to <BandName band={0} />.
        </span>
      </p>
    );
  return (
    <p className="rule-sentence row">
      {thresholds.map((threshold, index) => (
        <span key={rule.bands[index]} className="row">
          <span>
            {index === 0 ? 'Send to' : 'to'} <BandName band={index + 1} /> {index === 0 && <>when {subject} is</>}{' '}
            {above}
          </span>{' '}
          <NumberField
            label={thresholds.length === 1 ? 'Threshold' : `Threshold for ${rule.bands[index + 1]}`}
            title={thresholds.length > 1 ? 'Each must be greater than the one before it' : undefined}
            className={threshold === thresholdsOf(rule.threshold)[index] ? '' : 'drafted'}
            minChars={4}
            value={threshold}
            disabled={!isUp}
            problem={draft.thresholdProblem()}
            {...editor.typing({ part: 'threshold', index })}
            onEnter={() => editor.apply()}
          />
          {unit && index === thresholds.length - 1 && <span>{unit}</span>}
        </span>
      ))}
      {(key || exceptions > 0) && (
        <button type="button" className="link muted" onClick={onShowKeys}>
          {exceptions ? `except for ${formatCountOf(exceptions, 'key')}` : 'for all keys'}
        </button>
      )}
    </p>
  );
}
