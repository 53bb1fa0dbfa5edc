import { MAX_GROUPS } from '../../../shared/read-defaults.ts';
import type { Sample, SampleRequest } from '../../../shared/setup.ts';
import type { Summarizer } from '../../runtime/sample/summary.ts';
import { distributionOf } from '../../window/queries/distribution.ts';
import { byName } from '../../window/queries/keys.ts';

/** A sample's groups, and the readings that the threshold which was asked about would judge. */
export async function groupsOf(
  { groups, values, groupOfValue }: Summarizer,
  { group, ownGroups }: SampleRequest,
): Promise<Pick<Sample, 'groups' | 'part'>> {
  const rows = Array.from({ length: groups.size }, (_, id) => ({ group: groups.textOf(id), count: 0 }));
  for (const id of groupOfValue) rows[id]!.count++;
  const own = new Set(ownGroups);
  const isInPart = rows.map((row) => (group === undefined ? !own.has(row.group) : row.group === group));
  const part = values.filter((_, at) => isInPart[groupOfValue[at]!]);
  const largest = rows.sort((one, other) => other.count - one.count).slice(0, MAX_GROUPS);
  return {
    groups: { rows: largest.sort((one, other) => byName(one.group, other.group)), total: rows.length },
    part: { group: group ?? null, count: part.length, ...(await distributionOf(part)) },
  };
}
