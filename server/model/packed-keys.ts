// Many keys' thresholds in memory that all threads share. As an object, each thread's copy would take some 50 MB.

import { ownKeyCount, withKeyChanges } from '../../shared/draft.ts';
import type { KeyChanges, Rule } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';

/** Plain data, so that it can be posted to a thread. Keys are numbered from 1. */
export interface PackedKeys {
  /** Key `n` is the UTF-16 units from `ends[n - 1]` to `ends[n]`. */
  text: Uint16Array;
  ends: Int32Array;
  /** A hash table of the keys' numbers, with 0 where it is free. */
  slots: Int32Array;
  /** `width` for each key. */
  thresholds: Float64Array;
  width: number;
}

/** With `packedKeys`, `keys` holds only what differs from them, and an empty list for a key that was removed. */
export type Packed<Whole extends Rule> = Whole & { packedKeys?: PackedKeys };

const shared = (length: number, bytesEach: number) => new SharedArrayBuffer(length * bytesEach);

/** The slot that holds the key, or the free one where it belongs. */
function slotOf({ text, ends, slots }: PackedKeys, key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  const holdsKey = (number: number) => {
    const start = ends[number - 1]!;
    let at = 0;
    while (at < key.length && text[start + at] === key.charCodeAt(at)) at++;
    return at === key.length && start + at === ends[number];
  };
  let slot = (hash >>> 0) % slots.length;
  while (slots[slot] !== 0 && !holdsKey(slots[slot]!)) slot = (slot + 1) % slots.length;
  return slot;
}

export function packKeys({ keys, bands }: Rule): PackedKeys {
  const names = Object.keys(keys);
  const width = bands.length - 1;
  const units = names.reduce((sum, { length }) => sum + length, 0);
  const packed = {
    text: new Uint16Array(shared(units, Uint16Array.BYTES_PER_ELEMENT)),
    ends: new Int32Array(shared(names.length + 1, Int32Array.BYTES_PER_ELEMENT)),
    slots: new Int32Array(shared(names.length * 2 + 1, Int32Array.BYTES_PER_ELEMENT)),
    thresholds: new Float64Array(shared(names.length * width, Float64Array.BYTES_PER_ELEMENT)),
    width,
  };
  let end = 0;
  for (const [index, name] of names.entries()) {
    for (let at = 0; at < name.length; at++) packed.text[end++] = name.charCodeAt(at);
    packed.ends[index + 1] = end;
    packed.slots[slotOf(packed, name)] = index + 1;
    packed.thresholds.set(thresholdsOf(keys[name]!), index * width);
  }
  return packed;
}

/** Undefined for a key that has none of its own. */
export function ownThresholdsOf({ keys, packedKeys }: Packed<Rule>, key: string): ArrayLike<number> | undefined {
  if (Object.hasOwn(keys, key)) {
    const own = thresholdsOf(keys[key]!);
    return own.length > 0 ? own : undefined;
  }
  const number = packedKeys?.slots[slotOf(packedKeys, key)];
  return number
    ? packedKeys.thresholds.subarray((number - 1) * packedKeys.width, number * packedKeys.width)
    : undefined;
}

/** The `keys` that a rule has after these changes. */
export function keysAfter({ keys, packedKeys }: Pick<Packed<Rule>, 'keys' | 'packedKeys'>, changes: KeyChanges) {
  if (!packedKeys || ownKeyCount({ keys: changes }) === 0) return withKeyChanges(keys, changes);
  return { ...keys, ...Object.fromEntries(Object.entries(changes).map(([key, own]) => [key, own ?? []])) };
}
