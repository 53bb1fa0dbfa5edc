// Counts the time that partitions spend caught up, which ripens silences.

import { pause } from '../../base/backoff.ts';
import type { Checkpoint } from '../../model/checkpoint.ts';
import type { Extent, Source } from '../../model/source.ts';

const PROBE_MS = 1000;
/** Between answers that lie further apart, this process or the source was away. */
const LONGEST_STRETCH_MS = 3 * PROBE_MS;

interface IdleTime {
  source: Pick<Source, 'extents'>;
  checkpoints: ReadonlyMap<number, Checkpoint>;
  isWanted(): boolean;
  add(partition: number, ms: number): void;
}

/** A stretch counts only if the source answered at both its ends, and all that it had at the first has been read. */
export async function countIdleTime({ source, checkpoints, isWanted, add }: IdleTime, signal: AbortSignal) {
  let last = { at: 0, extents: [] as Extent[] };
  while (!signal.aborted) {
    const extents = isWanted() ? await source.extents().catch(() => []) : [];
    const at = performance.now();
    if (signal.aborted) return;
    for (const { partition, end } of extents.length > 0 && at - last.at < LONGEST_STRETCH_MS ? last.extents : []) {
      const own = checkpoints.get(partition);
      if (own && own.position >= end && !own.finished && !own.held) add(partition, Math.round(at - last.at));
    }
    last = { at, extents };
    await pause(PROBE_MS, signal);
  }
}
