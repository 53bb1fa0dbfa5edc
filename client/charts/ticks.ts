import { scaleLinear, scaleUtc } from 'd3-scale';
import { formatRow, formatValue } from '../../shared/format.ts';
import { DAY_MS } from '../../shared/time-units.ts';
import type { Zone } from '../../shared/zoned-time.ts';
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

// These are given wall times.
export const MONTH_AND_DAY = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const MONTH_AND_YEAR = new Intl.DateTimeFormat('en-US', { month: 'short', year: 'numeric', timeZone: 'UTC' });

/** The instants at which the zone's clocks show a round time, and the step between those times. */
function roundTimes([from, to]: Range, count: number, zone: Zone): { values: number[]; stepMs: number } {
  const wallsAt = (offset: number) =>
    scaleUtc([from + offset, to + offset], [0, 1])
      .ticks(count)
      .map(Number);
  const offsets = [...new Set([zone.offsetAt(from), zone.offsetAt(to)])];
  const walls = wallsAt(offsets[0]!);
  const stepMs = walls.length > 1 ? walls[1]! - walls[0]! : to - from;
  // Within a day, each side of a change of the clocks has its own ticks, so an hour may be missing or come twice.
  const instants =
    stepMs < DAY_MS
      ? offsets.flatMap((offset) =>
          wallsAt(offset)
            .map((wall) => wall - offset)
            .filter((at) => zone.offsetAt(at) === offset),
        )
      : walls.map((wall) => zone.instantsOf(wall)[0]);
  return { values: instants.filter((at) => at >= from && at <= to), stepMs };
}

export function timeTicks(range: Range, kind: TimeKind, count: number, zone: Zone): Ticks {
  if (kind === 'order')
    return {
      values: valueTicks(range, count).values.filter((row) => Number.isInteger(row) && row > 0),
      label: formatRow,
    };
  if (kind === 'age') {
    const values = [0, 0.25, 0.5, 0.75, 1].map((share) => valueAt(range, share));
    return { values, label: (time) => (time === 0 ? 'now' : `−${-time / 1000} s`) };
  }
  const { values, stepMs } = roundTimes(range, count, zone);
  const label = (time: number) => {
    const clock = zone.clock(time);
    if (stepMs > 27 * DAY_MS) return MONTH_AND_YEAR.format(zone.wallOf(time));
    if (stepMs >= DAY_MS || (clock === '00:00:00' && stepMs >= 60_000)) return MONTH_AND_DAY.format(zone.wallOf(time));
    if (stepMs >= 60_000) return clock.slice(0, 5);
    return stepMs >= 1000 ? clock : zone.fineClock(time);
  };
  return { values, label };
}
