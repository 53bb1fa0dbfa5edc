// After a topic gains partitions, producers send many keys to another one. Their episodes in the old one must close.

import { pause } from '../base/backoff.ts';
import type { KeyTime, Meanwhile, NewestTimes } from '../worker/watch/live.ts';
import type { CommittedProgress } from './committed-progress.ts';

const CHECK_INTERVAL_MS = 1000;
/** Reading the state takes at most a tenth of the time. */
const PAUSE_FACTOR = 10;

/** By partition: the keys that have a newer time in another, with that time. */
function movedAmong(partitions: NewestTimes): NewestTimes {
  const newest = new Map<string, number>();
  for (const [, times] of partitions)
    for (const [key, time] of times) if (!(newest.get(key)! >= time)) newest.set(key, time);
  const moved = ([key, time]: KeyTime): KeyTime[] => (newest.get(key)! > time ? [[key, newest.get(key)!]] : []);
  return partitions.map(([partition, times]) => [partition, times.flatMap(moved)]);
}

interface MovedKeysHost {
  committed: CommittedProgress;
  newestTimes(): Promise<NewestTimes>;
  tell(partition: number, meanwhile: Meanwhile): void;
}

/**
 * Checks once when the backlog is read, since the topic may have grown within it. Where it is known to have grown, it
 * checks again whenever a partition has met new keys. Each check covers all that is saved, so a lost one does no harm.
 */
export async function closeMovedKeys(
  { committed, newestTimes, tell }: MovedKeysHost,
  signal: AbortSignal,
): Promise<void> {
  for (let checkedState = ''; !signal.aborted; await pause(CHECK_INTERVAL_MS, signal)) {
    const episodes = [...committed.episodes.values()];
    const hasGrown = episodes.some((each) => each.hasGrown);
    const isSettled = committed.inForce > 0 && !committed.isBehind;
    const state = JSON.stringify([episodes.map(({ keys }) => keys), isSettled]);
    const isDue = hasGrown
      ? state !== checkedState || episodes.some((each) => each.isUnsettled)
      : isSettled && checkedState === '';
    if (!isDue) continue;
    if (!hasGrown && episodes.filter(({ keys }) => keys > 0).length < 2) {
      checkedState = state;
      continue;
    }
    const began = performance.now();
    const found = movedAmong(await newestTimes());
    for (const [partition, moved] of found) if (hasGrown || moved.length > 0) tell(partition, { moved, isSettled });
    // Until none is left, since a worker may lose what it was told before it commits.
    if (!hasGrown || found.every(([, moved]) => moved.length === 0)) checkedState = state;
    await pause((performance.now() - began) * PAUSE_FACTOR, signal);
  }
}
