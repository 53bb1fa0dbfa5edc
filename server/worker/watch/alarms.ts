// The open alarms of a partition, as summaries and the API show them.

import { MAX_SHOWN_BYTES } from '../../../shared/protocol.ts';
import type { Episode, OpenEpisodes } from '../../../shared/status.ts';
import { severityOf } from '../../../shared/watch.ts';
import { Top } from '../../base/top.ts';
import { factsOf, listedName, type Names, numbersOf, worstFirst } from '../../model/watch/facts.ts';
import type { Tracker } from '../../model/watch/tracker.ts';
import type { WatchedPartition } from './partition.ts';

export const namesOf = ({ bands, keys, groups }: WatchedPartition, pipeline: string): Names => ({
  pipeline,
  bands,
  keys: keys.keys,
  groups,
});

export function alarmsOf(watched: WatchedPartition, pipeline: string, limit: number): OpenEpisodes {
  const { partition, forgotten } = watched;
  const names = namesOf(watched, pipeline);
  const longest: Episode[] = [];
  const counts: [string, number][] = [];
  let [count, digest] = [0, 0];
  const show = (tracker: Tracker, slot: number): Episode => {
    const facts = factsOf(numbersOf(tracker, slot, partition), names);
    return { ...facts, key: facts.key.slice(0, MAX_SHOWN_BYTES), start: tracker.table.start[slot]! || 0, open: true };
  };
  for (const [id, tracker] of watched.trackers) {
    const { table, watch } = tracker;
    const top = new Top<number>(limit, (one, other) => table.durationMs[other]! - table.durationMs[one]!);
    const seed = (id * 2 + +(severityOf(watch) === 'critical')) * 0x10001 + partition * 0x3c6ef372;
    const before = count;
    tracker.forEachAlarm((slot) => {
      const mixed = Math.imul((table.position[slot]! | 0) ^ seed, 0x9e3779b1) + table.part[slot]! + 1;
      digest = (digest + Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b)) | 0;
      count++;
      top.add(slot);
    });
    counts.push([listedName(watch), count - before]);
    for (const slot of top.best()) longest.push(show(tracker, slot));
  }
  longest.sort(worstFirst).splice(limit);
  return { count, byWatch: Object.fromEntries(counts), longest, digest, forgotten, limitReached: forgotten > 0 };
}
