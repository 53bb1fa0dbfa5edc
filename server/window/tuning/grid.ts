// The limits, deadbands and holds to choose from. They follow from all readings, not from those of incidents.

import { durationMs } from '../../../shared/duration.ts';
import { Top } from '../../base/top.ts';
import { powerOfTenUpTo, rounded } from '../decimals.ts';
import type { SeriesPart } from './series.ts';
import { medianOf } from './tally.ts';

const SAMPLED_READINGS = 50_000;
/** So many strides' worth of the most extreme values are kept exactly. */
const EXACT_STRIDES = 4;
/** Spreads the sample, so that it does not fall in step with keys that take turns. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Each limit has about this many times as many readings past it as the next. */
const LIMIT_RATIO = 1.2;
/** Limits with more of the readings past them cost the most to tally, and lie further apart. */
const WIDE = { tail: 0.05, ratio: 1.5 };
/** The share of the readings that may lie past the most sensitive limit. */
const WIDEST_TAIL = 0.5;
/** Deadbands, as shares of the way from a limit back to the median. */
const DEADBAND_SHARES = [0, 0.25, 0.5, 0.75];
const HOLDS = '100ms 200ms 500ms 1s 2s 5s 10s 30s 1m 2m 5m 10m 15m 30m 1h 2h 4h 8h 1d 2d 7d'.split(' ');
/** As a share of the window's span. */
const LONGEST_HOLD = 0.05;

/** Watches in one direction whose limits, and the values that clear them, both rise. Below, all values are negated. */
export interface LimitSet {
  sign: 1 | -1;
  median: number;
  /** The most sensitive first. No reading is past the last. */
  limits: number[];
  deadbands: number[];
}

export interface Grid {
  limitSets: LimitSet[];
  /** Shortest first, from `0s`. */
  holds: string[];
  readings: number;
  /** The greatest share of the readings at which a watch may have an episode open. */
  mostOpen: number;
}

/** The greatest of 1, 5, 10, 50 and so on that is at most `size`. */
const roundBelow = (size: number) => powerOfTenUpTo(size) * (size / powerOfTenUpTo(size) >= 5 ? 5 : 1);

/** The roundest number near the middle of a gap. It is no finer than about a twentieth of its distance from the median. */
function limitBetween(low: number, high: number, median: number): number {
  const finest = roundBelow((high - median) / 20);
  const [middle, margin] = [low / 2 + high / 2, (high - low) / 4];
  for (let unit = powerOfTenUpTo(high - low) * 10; unit > finest * 0.9 && unit < Number.MAX_VALUE; ) {
    const limit = rounded(Math.round(middle / unit) * unit);
    if (Math.abs(limit - middle) <= margin) return limit;
    unit = roundBelow(unit * 0.75);
  }
  return rounded((Math.ceil(rounded(high / finest)) - 1) * finest);
}

/** `valueAt` gives the greatest value for rank 1. */
function limitsOf(valueAt: (rank: number) => number, readings: number, median: number): number[] {
  const values = [valueAt(1)];
  const after = (rank: number) => Math.ceil(rank * (rank > readings * WIDE.tail ? WIDE.ratio : LIMIT_RATIO));
  for (let rank = 2; rank <= readings * WIDEST_TAIL; rank = after(rank)) values.push(valueAt(rank));
  const tail = [...new Set(values.filter((value) => value > median))];
  const greatest = values[0]!;
  const limits = tail.map((value, at) => limitBetween(tail[at + 1] ?? median, value, median));
  const unreached = tail.length > 0 ? limitBetween(greatest, greatest + (greatest - median) / 2, median) : greatest;
  const usable = limits.filter((limit) => limit >= median && limit < greatest);
  usable.push(unreached > greatest && Number.isFinite(unreached) ? unreached : greatest);
  return [...new Set(usable)].sort((one, other) => one - other);
}

function deadbandsOf(limits: number[], median: number, share: number): number[] {
  let clears = Number.NEGATIVE_INFINITY;
  return limits.map((limit) => {
    const wanted = (limit - median) * share;
    const unit = powerOfTenUpTo(wanted / 2);
    const round = rounded(Math.round(wanted / unit) * unit) || 0;
    // Rounding must not let an alarm outlast that of a more sensitive limit.
    const deadband = limit - round < clears ? rounded(Math.floor(rounded((limit - clears) / unit)) * unit) || 0 : round;
    clears = limit - deadband;
    return deadband;
  });
}

/** Learns how a series' values are spread, and how often a key is read, from a sample of bounded size. */
export class GridMaker {
  private readings = 0;
  private readonly stride: number;
  private nextSampled = 0;
  private readonly values: number[] = [];
  private readonly steps: number[] = [];
  private readonly clocks: number[] = [];
  private readonly greatest: Top<number>;
  private readonly least: Top<number>;

  constructor(rows: number) {
    this.stride = Math.ceil(rows / SAMPLED_READINGS) || 1;
    this.greatest = new Top(this.stride * EXACT_STRIDES, (one, other) => other - one);
    this.least = new Top(this.stride * EXACT_STRIDES, (one, other) => one - other);
  }

  add({ length, key, value, clock }: SeriesPart): void {
    const { values, clocks, greatest, least } = this;
    for (let row = 0; row < length; row++) {
      const each = value[row]!;
      if (Number.isNaN(each)) continue;
      if (!(each <= greatest.worst!)) greatest.add(each);
      if (!(each >= least.worst!)) least.add(each);
      if (this.readings++ === this.nextSampled) {
        const step = clock[row]! - clocks[key[row]!]!;
        if (step > 0) this.steps.push(step);
        const count = values.push(each);
        this.nextSampled = Math.floor((count + ((count * GOLDEN_RATIO) % 1)) * this.stride);
      }
      clocks[key[row]!] = clock[row]!;
    }
  }

  get keys(): number {
    return this.clocks.reduce((count) => count + 1, 0);
  }

  grid(signs: LimitSet['sign'][], spanMs: number, mostOpen: number): Grid {
    const { readings, stride } = this;
    const limitSets = (readings > 0 ? signs : []).flatMap((sign) => {
      const sample = Float64Array.from(this.values, (value) => value * sign).sort();
      const exact = (sign > 0 ? this.greatest : this.least).best().map((value) => value * sign);
      const valueAt = (rank: number) =>
        exact[rank - 1] ?? Math.min(exact.at(-1)!, sample.at(-Math.ceil(rank / stride)) ?? sample[0]!);
      const median = sample[(sample.length - 1) >> 1]!;
      const widest = valueAt(Math.floor(readings * Math.min(mostOpen, WIDEST_TAIL)) + 1);
      const limits = limitsOf(valueAt, readings, median).filter((limit) => limit >= widest);
      return DEADBAND_SHARES.map((share) => ({ sign, median, limits, deadbands: deadbandsOf(limits, median, share) }));
    });
    const stepMs = medianOf(this.steps) ?? Number.POSITIVE_INFINITY;
    const holds = HOLDS.filter((hold) => durationMs(hold) >= stepMs && durationMs(hold) <= spanMs * LONGEST_HOLD);
    return { limitSets, holds: ['0s', ...holds], readings, mostOpen };
  }
}
