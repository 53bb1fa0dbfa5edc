import { MAX_KEY_THRESHOLDS, type Rule } from '../../../shared/rule.ts';
import { isRising, type Threshold, thresholdsOf } from '../../../shared/thresholds.ts';
import type { KeyThresholds } from '../../../shared/window.ts';
import { SidestreamError } from '../../base/errors.ts';
import { grown } from '../../base/typed-arrays.ts';
import type { Window } from '../window.ts';
import { percentileOf, rankOf } from './distribution.ts';
import { compile } from './replay.ts';
import { valuesAt, valuesByPiece } from './values.ts';

/** By key id: how many values it has, and the group of the last. A rejected reading has no value. */
async function countValues(window: Window, signal: AbortSignal) {
  let [counts, groups] = [new Float64Array(0), new Int32Array(0)];
  for await (const rows of window.scan(signal)) {
    const { length, key, group, value } = await rows.load('key', 'group', 'value');
    const { size } = window.keys;
    if (counts.length < size) [counts, groups] = [grown(counts, size * 2), grown(groups, size * 2)];
    for (let row = 0; row < length; row++) {
      if (Number.isNaN(value[row])) continue;
      counts[key[row]!]!++;
      groups[key[row]!] = group[row]!;
    }
  }
  return { counts, groups };
}

/** The values of the keys with ids from `first` on, as many as `counts` has, each key's together. */
async function gather(window: Window, first: number, counts: Float64Array, signal: AbortSignal): Promise<Float64Array> {
  const next = new Float64Array(counts.length + 1);
  for (const [at, count] of counts.entries()) next[at + 1] = next[at]! + count;
  const values = new Float64Array(next[counts.length]!);
  for await (const rows of window.scan(signal)) {
    const { length, key, value } = await rows.load('key', 'value');
    for (let row = 0; row < length; row++) {
      const at = key[row]! - first;
      if (at >= 0 && at < counts.length && !Number.isNaN(value[row])) values[next[at]!++] = value[row]!;
    }
  }
  return values;
}

/** Takes as many keys at a time as there is room to sort. */
async function* percentilesByKey(window: Window, counts: Float64Array, percent: number, signal: AbortSignal) {
  const { sortedValues } = window.stores.cache.sizes;
  for (let first = 0, end = 0; first < counts.length; first = end) {
    let total = counts[end++]!;
    while (end < counts.length && total + counts[end]! <= sortedValues) total += counts[end++]!;
    if (total > sortedValues) {
      const alone = await window.narrowed({ only: new Set([first]) }, {}, signal);
      const [value] = await valuesAt(
        () => valuesByPiece(alone, signal),
        total,
        () => [rankOf(percent, total)],
      );
      yield { id: first, value: value! };
    } else if (total > 0) {
      const values = await gather(window, first, counts.subarray(first, end), signal);
      for (let id = first, at = 0; id < end; at += counts[id++]!)
        if (counts[id]! > 0) yield { id, value: percentileOf(values.subarray(at, at + counts[id]!).sort(), percent) };
    }
  }
}

export async function keyThresholds(
  window: Window,
  rule: Rule,
  { percentile, index }: { percentile: number; index: number },
  signal: AbortSignal,
): Promise<KeyThresholds> {
  const compiled = compile(rule, window.keys);
  if (index >= compiled.thresholdCount) {
    const message = `The rule has ${compiled.thresholdCount} threshold(s), counted from 0. Give a lower index.`;
    throw new SidestreamError('usage', 'threshold_missing', message);
  }
  const entries: [string, Threshold][] = [];
  let skipped = 0;
  const { counts, groups } = await countValues(window, signal);
  for await (const { id, value } of percentilesByKey(window, counts, percentile, signal)) {
    compiled.learnKeys();
    const place = compiled.placeOf({ key: Int32Array.of(id), group: groups.subarray(id) }, 0);
    const thresholds = thresholdsOf(rule.threshold).map((_, at) =>
      at === index ? value : compiled.thresholdAt(place, at),
    );
    if (isRising(thresholds)) entries.push([window.keys.textOf(id), thresholds.length === 1 ? value : thresholds]);
    else skipped++;
    if (entries.length > MAX_KEY_THRESHOLDS) {
      const message = `A rule holds thresholds for at most ${MAX_KEY_THRESHOLDS} keys. Choose some keys, or a shorter window.`;
      throw new SidestreamError('usage', 'too_many_keys', message);
    }
  }
  return { keys: Object.fromEntries(entries), skipped, covered: window.covered };
}
