import { formatCountOf } from '../../shared/format.ts';
import { identityOf, withIncidentChanges } from '../../shared/incident-changes.ts';
import type { Incident } from '../../shared/tuning.ts';

const overlap = (one: Incident, other: Incident) => one.key === other.key && one.from < other.to && other.from < one.to;

/** Says what adding a file's incidents does to those that are there. */
export function loadReportOf(before: Incident[], add: Incident[]): string {
  const earlier = new Map(before.map((each) => [identityOf(each), each]));
  const after = withIncidentChanges(before, { add });
  const added = after.filter((each) => !earlier.has(identityOf(each)));
  const renoted = after.filter((each) => (earlier.get(identityOf(each)) ?? each).note !== each.note).length;
  const repeats = add.length - added.length - renoted;
  const done = [
    `Loaded ${formatCountOf(added.length, 'incident')}`,
    renoted > 0 && `changed ${formatCountOf(renoted, 'note')}`,
    repeats > 0 && `passed over ${formatCountOf(repeats, 'repeat')}`,
  ].filter(Boolean);
  const sentence = `${done.length > 1 ? `${done.slice(0, -1).join(', ')}, and ` : ''}${done.at(-1)}.`;
  const overlaps = added.filter((one) => before.some((other) => overlap(one, other))).length;
  if (overlaps === 0) return sentence;
  const which = `${formatCountOf(overlaps, 'new incident')} ${overlaps === 1 ? 'overlaps' : 'overlap'}`;
  return `${sentence} ${which} an earlier one. Both count, so remove the earlier one if it was corrected.`;
}
