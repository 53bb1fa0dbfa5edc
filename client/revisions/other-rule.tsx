import { useMemo, useState } from 'react';
import type { PublishedRevision } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { NumberField } from '../controls/parsed-field.tsx';
import { GroupSelect } from '../groups/group-select.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { type NewValues, RuleDraft } from '../rule/rule-draft.ts';
import { ownerOf } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { draftBackTo } from './past-rules.ts';

/** The rule that a repair goes by: the newest, the page's draft or any revision, with any thresholds typed over it. */
export function useOtherRule(revisions: PublishedRevision[], wrong: number) {
  const { info, rule } = usePipeline();
  const { draft } = useDraft();
  // The newest revision does not differ from itself, so its repair starts from the one before.
  const [basis, setBasis] = useState(wrong === rule.revision && wrong > 1 ? String(wrong - 1) : 'newest');
  const [group, setGroup] = useState<string | null>(null);
  const [edits, setEdits] = useState<NewValues>([]);
  const base = useMemo(
    () =>
      basis === 'draft'
        ? draft
        : basis === 'newest'
          ? new RuleDraft(rule)
          : draftBackTo(revisions, Number(basis), rule),
    [basis, draft, rule, revisions],
  );
  const other = base.with(edits);
  const { watch: _, ...changes } = other.changes;
  const thresholds = thresholdsOf(rule.threshold);
  const fields = (
    <>
      <p className="row compact">
        Under
        <select
          className="field"
          aria-label="Right rule"
          value={basis}
          onChange={({ target }) => {
            setBasis(target.value);
            setEdits([]);
          }}
        >
          <option value="newest">the rule in force</option>
          {(draft.hasChanges || basis === 'draft') && <option value="draft">your draft</option>}
          {revisions
            .slice(0, -1)
            .reverse()
            .map(({ revision }) => (
              <option key={revision} value={revision}>
                revision {revision}
              </option>
            ))}
        </select>
        with
        {info.group ? (
          <GroupSelect label="Whose threshold" none="the shared threshold" value={group} onChange={setGroup} />
        ) : (
          ' threshold'
        )}
        {thresholds.map((_, index) => (
          <NumberField
            key={rule.bands[index + 1]}
            label={thresholds.length > 1 ? `Right threshold for ${rule.bands[index + 1]}` : 'Right threshold'}
            value={other.thresholdAt(ownerOf(group), index)!}
            onChange={(value) => setEdits([...edits, [{ ...ownerOf(group), index }, value]])}
          />
        ))}
      </p>
      {other.hasChanges && (
        <p className="small muted revision-changes">Against the rule in force: {other.describe()}</p>
      )}
    </>
  );
  return { changes, problem: other.problem, fields };
}
