import { clamp, type Range, shareOf, steadyRange, valueAt } from './scale.ts';

/** Values this many times further from the rest than the rest is wide would flatten it. */
const FAR = 4;
/** They must come this much nearer before the axis is even again, so that it does not flicker. */
const NEAR = 3;
/** The share of the height that the far values at one end get. */
const SQUEEZED_SHARE = 0.16;
/** Short of the edges, which would cut a mark in half. */
const FURTHEST: Range = [0.025, 0.975];

export const SQUEEZED_NOTE = 'Far values are squeezed.';

/** Even within `core`. Between that and the ends of `range` it is logarithmic, so no spike is lost. */
export interface ValueAxis {
  range: Range;
  core: Range;
}

/** The ends of the core beyond which values are squeezed. */
export const breaksOf = ({ range, core }: ValueAxis) => core.filter((value, end) => value !== range[end]);

/** The least and the greatest of the thresholds and of the values that are not outliers. */
function usualExtent(sorted: Float64Array, thresholds: number[]): Range {
  // Not the quartiles: where the values are the edges of bands, half of them lie at a threshold.
  const [lower, upper] = [0.1, 0.9].map((share) => sorted[Math.round((sorted.length - 1) * share)]!) as Range;
  const reach = 3 * (Math.max(upper, ...thresholds) - Math.min(lower, ...thresholds));
  const least = sorted.find((value) => value >= lower - reach)!;
  const most = sorted.findLast((value) => value <= upper + reach)!;
  return [Math.min(least, ...thresholds), Math.max(most, ...thresholds)];
}

/** An axis that holds all the values and thresholds, and moves as little as it can from `previous`. */
export function axisAround(values: number[], thresholds: number[], previous?: ValueAxis): ValueAxis {
  const sorted = Float64Array.from(values).sort();
  const range = steadyRange([...sorted.slice(0, 1), ...sorted.slice(-1), ...thresholds], previous?.range);
  const even = { range, core: range };
  if (sorted.length === 0) return even;
  const [least, most] = usualExtent(sorted, thresholds);
  const far = (previous && breaksOf(previous).length ? NEAR : FAR) * (most - least);
  const [isFarBelow, isFarAbove] = [least - sorted[0]! > far, sorted.at(-1)! - most > far];
  if (least === most || !(isFarBelow || isFarAbove)) return even;

  const kept = [least, most, isFarBelow ? least : sorted[0]!, isFarAbove ? most : sorted.at(-1)!];
  const core = steadyRange(kept, previous?.core);
  return {
    range: [isFarBelow ? Math.min(range[0], core[0]) : core[0], isFarAbove ? Math.max(range[1], core[1]) : core[1]],
    core,
  };
}

/** The part of the height that the core takes. */
const coreShares = ({ range, core }: ValueAxis): Range => [
  range[0] < core[0] ? SQUEEZED_SHARE : 0,
  range[1] > core[1] ? 1 - SQUEEZED_SHARE : 1,
];

/** From 0 at the bottom of the axis to 1 at its top. */
export function heightOf(axis: ValueAxis, value: number): number {
  const { range, core } = axis;
  const shares = coreShares(axis);
  const end = value < core[0] ? 0 : 1;
  const isEven = range[end] === core[end] || (end === 1 && value <= core[1]);
  if (isEven) return valueAt(shares, shareOf(core, value));
  const distanceTo = (other: number) => Math.log1p(Math.abs(other - core[end]) / (core[1] - core[0]));
  return valueAt([shares[end], FURTHEST[end]], distanceTo(value) / distanceTo(range[end]));
}

/** The value at a height, but no further than the core: beyond it, a drag would leap by powers of ten. */
export function coreValueAt(axis: ValueAxis, height: number): number {
  return valueAt(axis.core, clamp(shareOf(coreShares(axis), height), 0, 1));
}
