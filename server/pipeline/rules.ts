import { isDeepStrictEqual } from 'node:util';
import type { RuleChange } from '../../shared/api.ts';
import type { Revision, Rule } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/rule-parts.ts';
import { withDraft } from '../core/draft.ts';
import { SidestreamError } from '../core/errors.ts';
import type { RuleLog } from '../state/rule-log.ts';

const asStored = (rule: Rule): unknown => JSON.parse(JSON.stringify(rule));

/** The given rule becomes a revision only if it is new, so a restart keeps what was tuned and an edit takes effect. */
export async function adoptGivenRule(ruleLog: RuleLog, rule: Rule): Promise<void> {
  const isKnown = () => isDeepStrictEqual(ruleLog.entries.findLast(({ atStartUp }) => atStartUp)?.rule, asStored(rule));
  while (!isKnown()) {
    const entry = { rule, author: 'start-up', note: '', time: new Date().toISOString(), atStartUp: true };
    await ruleLog.proposeRule(ruleLog.revisions.length, entry);
  }
}

export async function changeRule(
  ruleLog: RuleLog,
  { basedOn, note = '', author = 'API', ...draft }: RuleChange,
): Promise<Revision> {
  // The change may have been made from a revision that came through another instance a moment ago.
  if (basedOn > ruleLog.revisions.length) await ruleLog.catchUp();
  const current = ruleLog.current!;
  const entry = { rule: withDraft(current, draft), author, note, time: new Date().toISOString(), atStartUp: false };
  const revision = basedOn === current.revision && (await ruleLog.proposeRule(basedOn, entry));
  if (revision) return revision;
  const message = `The rule is at revision ${ruleLog.revisions.length}, not ${basedOn}. Look at it, and base your change on it.`;
  throw new SidestreamError('conflict', 'stale_revision', message);
}

export function describeRevision({ revision, threshold, author }: Revision, given: Rule): string {
  const [inForce, asGiven] = [threshold, given.threshold].map((each) => thresholdsOf(each).join(', '));
  const tuned =
    inForce === asGiven
      ? ''
      : `, set by ${author}. The ${asGiven} given at start-up has not changed, so it is not applied again`;
  return `Revision ${revision} is in force, with threshold ${inForce}${tuned}.`;
}
