import { MAX_KEY_THRESHOLDS, type Rule, type Threshold } from '../../shared/rule.ts';
import { isRising, thresholdsOf } from '../../shared/thresholds.ts';
import type { Distribution, KeyThresholds } from '../../shared/window.ts';
import { SidestreamError } from '../base/errors.ts';
import { REJECTED } from '../model/batch.ts';
import { distributionOf, percentileOf } from './histogram.ts';
import { compile } from './replay.ts';
import type { Window } from './window.ts';

/** A pipeline without a rule may read no value. */
export const hasValue = ({ band, value }: Window, row: number) => band[row] !== REJECTED && !Number.isNaN(value[row]);

function sortedValues(window: Window): Float64Array {
  const values = new Float64Array(window.length);
  let count = 0;
  for (let row = 0; row < window.length; row++) if (hasValue(window, row)) values[count++] = window.value[row]!;
  return values.subarray(0, count).sort();
}

export function distribution(window: Window): Distribution {
  return window.remember('distribution', null, () => ({
    ...distributionOf(sortedValues(window)),
    covered: window.covered,
  }));
}

/** The values of key `id` lie from `bounds[id]` to `bounds[id + 1]`. */
function valuesByKey(window: Window): { values: Float64Array; bounds: Int32Array } {
  const { length, key, value, keys } = window;
  const bounds = new Int32Array(keys.size + 1);
  for (let row = 0; row < length; row++) if (hasValue(window, row)) bounds[key[row]!]!++;
  for (let id = 1; id <= keys.size; id++) bounds[id]! += bounds[id - 1]!;
  const values = new Float64Array(bounds[keys.size]!);
  for (let row = 0; row < length; row++) if (hasValue(window, row)) values[--bounds[key[row]!]!] = value[row]!;
  return { values, bounds };
}

export function keyThresholds(window: Window, rule: Rule, percentile: number, index: number): KeyThresholds {
  const compiled = compile(rule, window.keys);
  if (index >= compiled.thresholdCount) {
    const message = `The rule has ${compiled.thresholdCount} threshold(s), counted from 0. Give a lower index.`;
    throw new SidestreamError('usage', 'threshold_missing', message);
  }
  compiled.learnKeys();
  const { values, bounds } = valuesByKey(window);
  const entries: [string, Threshold][] = [];
  let skipped = 0;
  for (let id = 0; id < window.keys.size; id++) {
    if (bounds[id] === bounds[id + 1]) continue;
    const own = percentileOf(values.subarray(bounds[id], bounds[id + 1]).sort(), percentile);
    const thresholds = thresholdsOf(rule.threshold).map((_, at) => (at === index ? own : compiled.thresholdOf(id, at)));
    if (isRising(thresholds)) entries.push([window.keys.textOf(id), thresholds.length === 1 ? own : thresholds]);
    else skipped++;
    if (entries.length > MAX_KEY_THRESHOLDS) {
      const message = `A rule holds thresholds for at most ${MAX_KEY_THRESHOLDS} keys. Choose some keys, or a shorter window.`;
      throw new SidestreamError('usage', 'too_many_keys', message);
    }
  }
  return { keys: Object.fromEntries(entries), skipped, covered: window.covered };
}
