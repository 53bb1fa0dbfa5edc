import type { Distribution } from '../../../shared/window.ts';
import { firstIndex } from '../../base/arithmetic.ts';
import { type SortedValues, totalOf, ValueCounts } from '../cache/value-counts.ts';
import { DIGITS, powerOfTenUpTo, rounded } from '../decimals.ts';
import type { Window } from '../window.ts';
import { countBefore, mergedValues, type ValueLists, valueAt, valuesAt, valuesByPiece } from './values.ts';

const MOST_BINS = 100;
const STEPS_PER_PERCENT = 10;
/** A value is an outlier when it lies this many times the width of the bulk outside the bulk. */
const FENCE = 1.5;
/** The bulk leaves out this many percent at each end: the first of these that leaves it any width. */
const BULK_MARGINS = [5, 1, 0];
/** Much below this, numbers lose their digits. */
const NARROWEST_BIN = 1e-300;

/** The nearest rank, from 1: that of the least value which `percent` of the values do not exceed. */
export const rankOf = (percent: number, total: number): number =>
  Math.max(1, Math.ceil(rounded((percent * total) / 100)));

export const percentileOf = (sorted: Float64Array, percent: number): number =>
  sorted[rankOf(percent, sorted.length) - 1]!;

const percentileRanks = (total: number) =>
  Array.from({ length: total > 0 ? 100 * STEPS_PER_PERCENT + 1 : 0 }, (_, step) =>
    rankOf(step / STEPS_PER_PERCENT, total),
  );

function fencesOf(percentiles: number[]): [low: number, high: number] {
  for (const margin of BULK_MARGINS) {
    const [low, high] = [percentiles[margin * STEPS_PER_PERCENT]!, percentiles.at(-1 - margin * STEPS_PER_PERCENT)!];
    if (low !== high) return [low - (high - low) * FENCE, high + (high - low) * FENCE];
  }
  return [percentiles[0]!, percentiles[0]!];
}

/** The values that are no outliers. `finest` is the least step between two, where they are in one list. */
async function shownOf(lists: ValueLists, [lowFence, highFence]: [number, number]) {
  const shown = { low: Number.POSITIVE_INFINITY, high: Number.NEGATIVE_INFINITY, count: 0, finest: 0 };
  let listCount = 0;
  for await (const list of lists()) {
    const isIn = (value: number) => value >= lowFence;
    const isPast = (value: number) => value > highFence;
    const [from, to] = [isIn, isPast].map((reached) =>
      firstIndex(list.values.length, (at) => reached(list.values[at]!)),
    );
    const values = list.values.subarray(from, to);
    shown.low = Math.min(shown.low, values[0] ?? shown.low);
    shown.high = Math.max(shown.high, values.at(-1) ?? shown.high);
    shown.count += countBefore(list, isPast) - countBefore(list, isIn);
    const leastStep = (least: number, value: number, at: number) =>
      at > 0 ? Math.min(least, value - values[at - 1]!) : least;
    shown.finest = ++listCount === 1 ? values.reduce(leastStep, shown.high - shown.low) : 0;
  }
  return shown;
}

/** 1, 2 or 5 times a power of ten, and no finer than the values are, which would leave every other bin empty. */
function binWidthOf({ low, high, count, finest }: Awaited<ReturnType<typeof shownOf>>): number {
  if (low === high) return Math.max(NARROWEST_BIN, powerOfTenUpTo(Math.abs(low) || 10) / 10);
  const least = Math.max(
    high / MOST_BINS - low / MOST_BINS,
    // A few values far apart say nothing about how fine the readings are.
    count > MOST_BINS ? powerOfTenUpTo(finest * 1.001) : 0,
    Math.abs(high) * 10 ** (3 - DIGITS),
    NARROWEST_BIN,
  );
  const power = powerOfTenUpTo(least);
  return [1, 2, 5, 10].map((factor) => factor * power).find((width) => rounded(width) >= rounded(least))!;
}

async function histogramOf(lists: ValueLists, percentiles: number[]): Promise<Distribution['histogram']> {
  if (percentiles.length === 0) return null;
  const shown = await shownOf(lists, fencesOf(percentiles));
  const width = binWidthOf(shown);
  const binOf = (value: number) => Math.floor(rounded(value / width));
  const first = binOf(shown.low);
  const edges = Array.from({ length: binOf(shown.high) - first + 2 }, (_, bin) => rounded((first + bin) * width));
  // Values at the very ends of what a number can hold leave no room for edges.
  if (edges.length < 2 || !edges.every(Number.isFinite)) return null;
  const before = edges.map(() => 0);
  let total = 0;
  for await (const list of lists()) {
    for (const [at, edge] of edges.entries()) before[at]! += countBefore(list, (value) => value >= edge);
    total += totalOf(list);
  }
  const counts = before.slice(1).map((count, bin) => count - before[bin]!);
  return { from: edges[0]!, to: edges.at(-1)!, counts, below: before[0]!, above: total - before.at(-1)! };
}

async function distributionOfList(list: SortedValues): Promise<Omit<Distribution, 'covered'>> {
  const percentiles = percentileRanks(totalOf(list)).map((rank) => valueAt(list, rank));
  return { histogram: await histogramOf(() => [list], percentiles), percentiles };
}

export function distributionOf(values: number[]): Promise<Omit<Distribution, 'covered'>> {
  const counts = new ValueCounts();
  for (const value of values) counts.add(value, 1);
  return distributionOfList(counts.sorted());
}

export function distribution(window: Window, signal: AbortSignal): Promise<Distribution> {
  const { covered } = window;
  const lists = () => valuesByPiece(window, signal);
  const compute = async () => {
    const list = await mergedValues(window, signal);
    if (list) return { ...(await distributionOfList(list)), covered };
    const percentiles = await valuesAt(lists, covered.readings, percentileRanks);
    return { histogram: await histogramOf(lists, percentiles), percentiles, covered };
  };
  return window.remember('distribution', null, compute, () => 16_384);
}
