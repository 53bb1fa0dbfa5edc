import { watchesOf } from '../../../shared/watch.ts';
import type { PartitionClocks } from '../../model/partition-clocks.ts';
import type { CompiledRule } from '../../model/route.ts';
import { listedName } from '../../model/watch/facts.ts';
import { PAST_COLUMNS, type PartitionPast, type PastReply } from '../../model/watch/past.ts';
import { NONE } from '../../model/watch/table.ts';
import type { Tracker } from '../../model/watch/tracker.ts';
import type { Window } from '../window.ts';
import { TAKES_NONE } from './episodes.ts';
import { WindowEpisodes } from './window-episodes.ts';

/** For each watch. A source with more keys than this is seldom a fleet of devices. */
const MAX_PAST_EPISODES = 200_000;

/** What the named watches have open at the end of a window. */
export async function pastOf(
  window: Window,
  rule: CompiledRule,
  { revision, watches }: { revision: number; watches: string[] },
  signal: AbortSignal,
): Promise<PastReply> {
  const { keys } = window;
  const found: PartitionPast[] = [];
  for (const watch of watchesOf(rule.rule).filter((each) => watches.includes(listedName(each)))) {
    const byPartition = new Map<number, PartitionPast>();
    let room = MAX_PAST_EPISODES;
    const onEnd = ({ table, silence }: Tracker, clocks: PartitionClocks) =>
      table.forEachOpen((slot) => {
        const [partition, start, group] = [table.partition[slot]!, table.start[slot]!, table.group[slot]!];
        if (Number.isNaN(start) || room-- <= 0) return;
        const key = table.key[slot]!;
        const newest = clocks.bad.has(key) ? Number.NaN : clocks.own.newestOf(key);
        const clock = silence?.clock.save().newest ?? null;
        if (!byPartition.has(partition))
          byPartition.set(partition, { watch: listedName(watch), partition, clock, episodes: [] });
        byPartition.get(partition)!.episodes.push({
          key: Buffer.from(keys.bytesOf(key)).toString('base64'),
          group: group === NONE ? null : keys.textOf(group),
          lastSeen: silence ? start : newest || start + table.durationMs[slot]!,
          numbers: PAST_COLUMNS.map((column) => String(table[column][slot])),
        });
      });
    await new WindowEpisodes(window, rule, watch, { ...TAKES_NONE, onEnd }).finish(signal);
    found.push(...byPartition.values());
  }
  return { revision, found, readings: window.covered.readings };
}
