// Nearly every reading ends an episode of `silent` and of `stuck`. One that a later row is seen to end need not be opened.

import { CACHED_KEYS, grown, roomFor } from '../../base/typed-arrays.ts';
import { NONE } from './table.ts';

let next = new Int32Array(0);
/** By key. It is never cleared, since an entry from other rows shows itself by pointing at another key. */
const later = new Int32Array(CACHED_KEYS);

/**
 * For each row: the next of its key, or `NONE`. Valid until the next call. Where there are so many keys that they share
 * entries, some are not found, but such keys seldom come twice in a batch.
 */
export function nextRowsOf(subject: Int32Array, from: number, to: number): Int32Array {
  if (next.length < to) next = grown(next, roomFor(to));
  const found = next;
  for (let row = to - 1; row >= from; row--) {
    const id = subject[row]!;
    const entry = id & (CACHED_KEYS - 1);
    const other = later[entry]!;
    found[row] = other > row && other < to && subject[other] === id ? other : NONE;
    later[entry] = row;
  }
  return found;
}
