// Takes up the episodes that a window has found before a watch's first reading.

import { ByteWriter } from '../../base/bytes.ts';
import { listedName } from '../../model/watch/facts.ts';
import { PAST_COLUMNS, type PartitionPast, type PastEpisode } from '../../model/watch/past.ts';
import { NONE } from '../../model/watch/table.ts';
import type { Tracker } from '../../model/watch/tracker.ts';
import { MAX_WATCHED_KEYS, type WatchedPartition } from './partition.ts';

type Numbers = Record<(typeof PAST_COLUMNS)[number], number>;

const numbersIn = ({ numbers }: PastEpisode) =>
  Object.fromEntries(PAST_COLUMNS.map((column, at) => [column, Number(numbers[at])])) as Numbers;

/** Returns the slot of an episode that it has added, or has given its true beginning. */
function takeUp(
  watched: WatchedPartition,
  { table }: Tracker,
  id: number,
  episode: PastEpisode,
  past: Numbers,
): number {
  const { group, lastSeen } = episode;
  let slot = table.slotOf(id);
  if (slot === NONE) {
    // A later reading has closed it.
    if (watched.keys.clocks.newestOf(id) > lastSeen) return NONE;
    slot = table.add(id);
    for (const column of PAST_COLUMNS) table[column][slot] = past[column];
    table.counts[slot] = 0;
    table.group[slot] = group === null ? NONE : watched.groups.idOfText(group);
    return slot;
  }
  if (!(past.position < table.position[slot]! && table.start[slot]! <= lastSeen)) return NONE;
  table.durationMs[slot]! += Math.max(0, table.start[slot]! - past.start);
  for (const column of ['start', 'position', 'part', 'extreme', 'band'] as const) table[column][slot] = past[column];
  return slot;
}

/** The worker has read the partition up to `reached`. */
export function takeUpPast(watched: WatchedPartition, found: PartitionPast[], reached: number): void {
  const { keys } = watched;
  const unheard = new Map<number, number>();
  const key = new ByteWriter();
  for (const tracker of watched.lackingPast) {
    const { silence, table, watch } = tracker;
    const own = found.find((each) => each.partition === watched.partition && each.watch === listedName(watch));
    if (!own) continue;
    if (own.clock !== null) silence?.clock.leapTo(own.clock);
    for (const episode of own.episodes) {
      const past = numbersIn(episode);
      if (past.position >= reached || keys.keys.size >= MAX_WATCHED_KEYS) continue;
      const start = key.size;
      key.writeBytes(Buffer.from(episode.key, 'base64'));
      const id = keys.idOf(key, start, key.size);
      if (silence && table.slotOf(id) !== NONE) continue;
      const slot = takeUp(watched, tracker, id, episode, past);
      if (slot === NONE) continue;
      keys.touch(id);
      if (Number.isNaN(keys.clocks.newestOf(id)) && !(unheard.get(id)! > episode.lastSeen))
        unheard.set(id, episode.lastSeen);
      // Silences are left to the partition's clock.
      if (!silence && past.counts && !table.counts[slot]) tracker.ripen(slot, NONE);
    }
    silence?.resume();
  }
  for (const [id, time] of unheard) keys.clocks.set(id, time);
  watched.lackingPast.clear();
}
