import { MAX_KEY_THRESHOLDS, type Rule } from '../../../shared/rule.ts';
import { isRising, type Threshold, thresholdsOf } from '../../../shared/thresholds.ts';
import type { Distribution, KeyThresholds } from '../../../shared/window.ts';
import { firstIndex } from '../../base/arithmetic.ts';
import { SidestreamError } from '../../base/errors.ts';
import { REJECTED } from '../../model/batch.ts';
import type { Window } from '../cache/window.ts';
import { compile } from './replay.ts';

const MOST_BINS = 100;
const STEPS_PER_PERCENT = 10;
/** A value is an outlier when it lies this many times the width of the bulk outside the bulk. */
const FENCE = 1.5;
/** The bulk leaves out this many percent at each end: the first of these that leaves it any width. */
const BULK_MARGINS = [5, 1, 0];
/** Edges are rounded to this many digits, so that 3 × 0.1 is 0.3. */
const DIGITS = 15;
/** Much below this, numbers lose their digits. */
const NARROWEST_BIN = 1e-300;

/** By nearest rank: the least value that `percent` of the values do not exceed. So it is always a real reading. */
export function percentileOf(sorted: Float64Array, percent: number): number {
  const rank = Math.ceil(rounded((percent * sorted.length) / 100));
  return sorted[Math.max(0, rank - 1)]!;
}

const rounded = (value: number) => Number(value.toPrecision(DIGITS));
const powerOfTenUpTo = (value: number) => 10 ** Math.floor(Math.log10(value));
const countBelow = (sorted: Float64Array, edge: number) => firstIndex(sorted.length, (at) => sorted[at]! >= edge);

function withoutOutliers(sorted: Float64Array): Float64Array {
  for (const margin of BULK_MARGINS) {
    const [low, high] = [percentileOf(sorted, margin), percentileOf(sorted, 100 - margin)];
    if (low === high) continue;
    const reach = (high - low) * FENCE;
    const end = firstIndex(sorted.length, (at) => sorted[at]! > high + reach);
    return sorted.subarray(countBelow(sorted, low - reach), end);
  }
  return sorted;
}

/** 1, 2 or 5 times a power of ten, and no finer than the values are, which would leave every other bin empty. */
function binWidthOf(sorted: Float64Array): number {
  const [low, high] = [sorted[0]!, sorted.at(-1)!];
  if (low === high) return Math.max(NARROWEST_BIN, powerOfTenUpTo(Math.abs(low) || 10) / 10);
  let smallestStep = high - low;
  for (let at = 1; at < sorted.length; at++) {
    const step = sorted[at]! - sorted[at - 1]!;
    if (step > 0 && step < smallestStep) smallestStep = step;
  }
  // A few values far apart say nothing about how fine the readings are.
  const finest = sorted.length > MOST_BINS ? powerOfTenUpTo(smallestStep * 1.001) : 0;
  const least = Math.max(
    high / MOST_BINS - low / MOST_BINS,
    finest,
    Math.abs(high) * 10 ** (3 - DIGITS),
    NARROWEST_BIN,
  );
  const power = powerOfTenUpTo(least);
  return [1, 2, 5, 10].map((factor) => factor * power).find((width) => rounded(width) >= rounded(least))!;
}

export function histogramOf(sorted: Float64Array): Distribution['histogram'] {
  if (sorted.length === 0) return null;
  const shown = withoutOutliers(sorted);
  const width = binWidthOf(shown);
  const binOf = (value: number) => Math.floor(rounded(value / width));
  const first = binOf(shown[0]!);
  const edges = Array.from({ length: binOf(shown.at(-1)!) - first + 2 }, (_, bin) => rounded((first + bin) * width));
  // Values at the very ends of what a number can hold leave no room for edges.
  if (edges.length < 2 || !edges.every(Number.isFinite)) return null;
  const before = edges.map((edge) => countBelow(sorted, edge));
  return {
    from: edges[0]!,
    to: edges.at(-1)!,
    counts: before.slice(1).map((count, bin) => count - before[bin]!),
    below: before[0]!,
    above: sorted.length - before.at(-1)!,
  };
}

export function distributionOf(sorted: Float64Array): Omit<Distribution, 'covered'> {
  const length = sorted.length > 0 ? 100 * STEPS_PER_PERCENT + 1 : 0;
  const percentiles = Array.from({ length }, (_, step) => percentileOf(sorted, step / STEPS_PER_PERCENT));
  return { histogram: histogramOf(sorted), percentiles };
}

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
