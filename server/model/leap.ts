// A time that leaps ahead of its partition's is after a gap or from a fast clock. In a backfill only the other keys tell which.

import { HOUR_MS, MINUTE_MS } from '../../shared/time-units.ts';
import { REJECTED } from './batch.ts';

/** A clock that is off by less is near enough. */
export const LEAP_MS = 2 * MINUTE_MS;
export const ASKED_ROWS = 1000;
/** So many keys show a clock to be fast even before it has another reading, and so many readings show a gap. */
export const MANY_KEYS = 10;

export interface Dissent {
  /** How many keys stay behind, and the earliest of their times. None if most go on from the leap. */
  keys: number;
  time: number;
  /** Whether the key that leapt goes on from there among their readings, so that the rows are not grouped by key. */
  isInterleaved: boolean;
  /** Whether it was wrong once: that key's next time lies before it again, and nearer to its time `before`. */
  wasWrong: boolean;
  /** Whether the rows ended before the other keys had been asked. */
  isCutShort: boolean;
}

/** Of the keys in the rows after `from`, up to `end`. Each counts by its last reading, and rejected rows do not. */
export function dissentAfter(
  { key, time, band }: { key: Int32Array; time: Float64Array; band: Uint8Array },
  [from, end]: [number, number],
  before: number,
  isAsked: (row: number) => boolean,
): Dissent {
  const [near, far] = [time[from]! - LEAP_MS / 2, time[from]! + LEAP_MS / 2];
  const last = Math.min(end, from + ASKED_ROWS);
  let [to, earliest, isInterleaved, further] = [from + 1, Number.POSITIVE_INFINITY, false, 0];
  let next = Number.NaN;
  for (; to < last; to++) {
    if (band[to] === REJECTED) continue;
    const isOwn = key[to] === key[from];
    if (isOwn && Number.isNaN(next)) next = time[to]!;
    isInterleaved ||= isOwn && earliest < near && time[to]! > near;
    if (!isOwn && !isAsked(to)) continue;
    // Other fast clocks may lie further ahead still.
    if (time[to]! > far && (isOwn || (earliest >= near && ++further === MANY_KEYS))) break;
    if (!isOwn && time[to]! < earliest) earliest = time[to]!;
  }
  const returns = next >= before && next - before < time[from]! - next;
  // A short leap that no other key denies may be the newest reading, sent before those that had waited.
  const wasWrong = returns && time[from]! - before > (earliest < near ? LEAP_MS : HOUR_MS);
  const dissent = { keys: 0, time: earliest, isInterleaved, wasWrong, isCutShort: to === end };
  if (earliest >= near) return dissent;
  const stays = new Map<number, boolean>();
  for (let row = from + 1; row < to; row++) if (isAsked(row)) stays.set(key[row]!, time[row]! < near);
  stays.set(key[from]!, false);
  const keys = [...stays.values()].filter(Boolean).length;
  return keys * 2 >= stays.size ? { ...dissent, keys } : dissent;
}
