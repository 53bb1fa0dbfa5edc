import { scaleLinear, scaleTime } from 'd3-scale';
import { formatClock, formatCount, formatFineClock, formatValue } from '../../shared/format.ts';
import { type Range, valueAt } from './scale.ts';
import { heightOf, type ValueAxis } from './value-axis.ts';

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

/** On a scale of heights from 0 to 1: round values in the core, and the end of each squeezed part. */
export function heightTicks(axis: ValueAxis): Ticks {
  const { values, label } = valueTicks(axis.core, 5);
  const labels = new Map(values.map((value) => [heightOf(axis, value), label(value)]));
  axis.range.forEach((value, end) => {
    if (value !== axis.core[end]) labels.set(heightOf(axis, value), valueTicks([0, value], 100).label(value));
  });
  return { values: [...labels.keys()].sort((a, b) => a - b), label: (height) => labels.get(height) ?? '' };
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
