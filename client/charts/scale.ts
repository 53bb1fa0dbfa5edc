import { scaleLinear, scaleTime } from 'd3-scale';
import { formatClock, formatCount, formatFineClock, formatValue } from '../../shared/format.ts';

export type Range = [from: number, to: number];

/** A stretch of time and of values, and the pixels that it fills. */
export interface Plot {
  time: Range;
  values: Range;
  width: number;
  height: number;
}

export const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);
export const shareOf = ([from, to]: Range, value: number) => (value - from) / (to - from);
export const valueAt = ([from, to]: Range, share: number) => from + share * (to - from);
export const xOf = (plot: Plot, time: number) => shareOf(plot.time, time) * plot.width;
export const yOf = (plot: Plot, value: number) => (1 - shareOf(plot.values, value)) * plot.height;

/** Collects the least and the greatest of what it is given. */
export class Extent {
  least = Number.POSITIVE_INFINITY;
  most = Number.NEGATIVE_INFINITY;

  add(value: number): void {
    if (value < this.least) this.least = value;
    if (value > this.most) this.most = value;
  }

  /** A round range around the values. Keeps `previous` while that holds them and is not far too wide. */
  steadyRange(previous?: Range, slack = 0.04): Range {
    const { least, most } = this;
    if (least > most) return previous ?? [0, 100];
    const margin = (most - least) * slack || Math.abs(most) * 0.1 || 1;
    const from = least > 0 ? Math.max(least - margin, 0) : least - margin;
    const next = scaleLinear([from, most + margin], [0, 1])
      .nice(20)
      .domain() as Range;
    if (!previous || least < previous[0] || most > previous[1]) return next;
    return next[1] - next[0] < (previous[1] - previous[0]) * 0.6 ? next : previous;
  }
}

/** The power of ten that a dragged value moves by: from 100 to 1,000 steps across the range. */
export const stepOf = ([from, to]: Range) => Number(`1e${Math.floor(Math.log10((to - from) / 100))}`);

/** Without the stray digits that binary fractions leave. */
export const roundTo = (value: number, step: number) => Number((Math.round(value / step) * step).toPrecision(15));

export interface Ticks {
  values: number[];
  label(value: number): string;
}

export function valueTicks(range: Range, count: number): Ticks {
  const scale = scaleLinear(range, [0, 1]);
  const size = Math.max(Math.abs(range[0]), Math.abs(range[1]));
  const isPlain = size >= 1e-4 && size < 1e6;
  const label = isPlain ? scale.tickFormat(count, ',~f') : scale.tickFormat(count, size < 1 ? '~e' : '~s');
  return {
    values: scale.ticks(count),
    label: (value) => (value === 0 ? formatValue(0) : label(value).replace('G', 'B')),
  };
}

/** `age` counts back from now, and `order` is for readings that carry no time. */
export type TimeKind = 'age' | 'clock' | 'order';

const MONTH_AND_DAY = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric' });
const MONTH_AND_YEAR = new Intl.DateTimeFormat('en-US', { month: 'short', year: 'numeric' });
const DAY_MS = 86_400_000;

export function timeTicks(range: Range, kind: TimeKind, count: number): Ticks {
  if (kind === 'order') return { values: valueTicks(range, count).values.filter(Number.isInteger), label: formatCount };
  if (kind === 'age') {
    const values = [0, 0.25, 0.5, 0.75, 1].map((share) => valueAt(range, share));
    return { values, label: (time) => (time === 0 ? 'now' : `−${-time / 1000} s`) };
  }
  const values = scaleTime(range, [0, 1]).ticks(count).map(Number);
  const stepMs = values.length > 1 ? values[1]! - values[0]! : range[1] - range[0];
  const label = (time: number) => {
    const clock = formatClock(time);
    if (stepMs > 27 * DAY_MS) return MONTH_AND_YEAR.format(time);
    if (clock === '00:00:00' && stepMs >= 60_000) return MONTH_AND_DAY.format(time);
    if (stepMs >= 60_000) return clock.slice(0, 5);
    return stepMs >= 1000 ? clock : formatFineClock(time);
  };
  return { values, label };
}
