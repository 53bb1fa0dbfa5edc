const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/** The partition that the Java client gives a key. */
export function partitionOfKey(view: DataView, start: number, end: number, partitions: number): number {
  let hash = SEED ^ (end - start);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(view.getInt32(at, true), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (at < end) {
    for (let shift = 0; at < end; at++, shift += 8) hash ^= view.getUint8(at) << shift;
    hash = Math.imul(hash, MIX);
  }
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
