import { MAX_GROUPS } from '../../../shared/read-defaults.ts';
import type { GroupList } from '../../../shared/window.ts';
import type { Columns } from '../rows.ts';
import type { Window } from '../window.ts';
import { byName } from './keys.ts';

function countOwnGroups({ length, ownGroup, reason }: Columns, groups: number): Int32Array {
  const counts = new Int32Array(groups);
  for (let row = 0; row < length; row++) if (reason[row] === 0) counts[ownGroup[row]!]!++;
  return counts;
}

export function groupList(window: Window, signal: AbortSignal): Promise<GroupList> {
  const list = async () => {
    const counts = new Map<number, number>();
    for await (const rows of window.scan(signal)) {
      const ids = await rows.groupIds();
      for (const [own, count] of countOwnGroups(await rows.load('ownGroup', 'reason'), ids.length).entries())
        if (count > 0) counts.set(ids[own]!, (counts.get(ids[own]!) ?? 0) + count);
    }
    const largest = [...counts].sort(([, one], [, other]) => other - one).slice(0, MAX_GROUPS);
    const rows = largest.map(([id, count]) => ({ group: window.keys.textOf(id), count }));
    return {
      rows: rows.sort((one, other) => byName(one.group, other.group)),
      total: counts.size,
      covered: window.covered,
    };
  };
  return window.remember('groups', null, list, ({ rows }) => rows.length * 128);
}
