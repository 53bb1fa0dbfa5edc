import { formatCountOf } from '../../shared/format.ts';
import { ownKeyCount, thresholdsOf } from '../../shared/rule-parts.ts';
import { BandName } from '../controls/labels.tsx';
import { NumberField } from '../controls/parsed-field.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { useDraft } from './use-draft.ts';

interface Props {
  onShowKeys(): void;
  onInvalidText(invalid: boolean): void;
}

export function RuleSentence({ onShowKeys, onInvalidText }: Props) {
  const { info, rule, canChange } = usePipeline();
  const { editor, drafted } = useDraft();
  const thresholds = thresholdsOf(drafted.threshold);
  const exceptions = ownKeyCount(drafted);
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
            disabled={!canChange}
            allows={(next) => editor.allows(index, next)}
            onChange={(next) => editor.move(index, next)}
            onEnter={() => editor.apply()}
            onInvalidText={onInvalidText}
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
