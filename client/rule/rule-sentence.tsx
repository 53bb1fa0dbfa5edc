import { formatCountOf } from '../../shared/format.ts';
import { NumberField } from '../controls/parsed-field.tsx';
import type { Typed } from '../controls/typed.ts';
import { GroupClause, GroupPicker } from '../groups/group-clause.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { BandName, valueName } from '../pipeline/labels.tsx';
import { ownerOf, thresholdsIn } from './settings.ts';
import { useDraft } from './use-draft.ts';

export function RuleSentence() {
  const show = useShowDetail();
  const { info, rule, group, isUp } = usePipeline();
  const { editor, draft, drafted } = useDraft();
  const owner = ownerOf(group);
  const current = thresholdsIn(rule, group);
  const thresholds = current.map((_, index) => draft.thresholdAt(owner, index)!);
  const exceptions = drafted.keys.count;
  const { unit, value } = info.read;
  const above = drafted.equal === 'high' ? 'at least' : 'above';
  const subject = valueName(value) ? <b title={value!}>{value}</b> : 'the value';
  const typing = (index: number) => {
    const { onChange, onBlur } = editor.typing({ ...owner, index });
    return { onBlur, onChange: (typed: Typed<number>) => onChange(editor.unlessInherited(index, typed, group)) };
  };
  const keysLink = (text: string) => (
    <button type="button" className="link muted" onClick={() => show({ kind: 'keys' })}>
      {text}
    </button>
  );
  // Of two bands, it is plain where the other readings go.
  const opening =
    thresholds.length === 1 ? (
      'Send to'
    ) : (
      <>
        Send to <BandName band={0} />, or to
      </>
    );
  const keyCount = formatCountOf(exceptions, 'key');

  if (thresholds.length === 0)
    return (
      <p className="rule-sentence row">
        <span>
          No rule: every reading goes to <BandName band={0} />.
        </span>
        {info.group && <GroupPicker />}
      </p>
    );
  return (
    <p className="rule-sentence row">
      {thresholds.map((threshold, index) => (
        <span key={rule.bands[index]} className="row">
          <span>
            {index === 0 ? opening : 'to'} <BandName band={index + 1} /> {index === 0 && <>when {subject} is</>} {above}
          </span>{' '}
          <NumberField
            label={thresholds.length === 1 ? 'Threshold' : `Threshold for ${rule.bands[index + 1]}`}
            title={thresholds.length > 1 ? 'Each must be greater than the one before it' : undefined}
            className={threshold === current[index] ? '' : 'drafted'}
            minChars={4}
            value={threshold}
            disabled={!isUp}
            problem={draft.thresholdProblem(owner)}
            {...typing(index)}
            onEnter={() => editor.apply()}
          />
          {unit && index === thresholds.length - 1 && <span>{unit}</span>}
        </span>
      ))}
      {info.group ? (
        <GroupClause>{exceptions > 0 && keysLink(`${keyCount} set apart`)}</GroupClause>
      ) : (
        exceptions > 0 && keysLink(`except for ${keyCount}`)
      )}
    </p>
  );
}
