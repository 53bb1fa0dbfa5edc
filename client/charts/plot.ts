import { LIVE_SPAN_MS } from '../../shared/protocol.ts';
import { clamp, type Range, roundTo, shareOf, stepOf } from './scale.ts';
import { coreValueAt, heightOf, type ValueAxis } from './value-axis.ts';

/** A stretch of time and of values, and the pixels that it fills. */
export interface Plot {
  time: Range;
  values: ValueAxis;
  width: number;
  height: number;
}

/** The time axis of a live chart, on which 0 is now. */
export const LIVE_AGES: Range = [-LIVE_SPAN_MS, 0];

export const xOf = (plot: Plot, time: number) => shareOf(plot.time, time) * plot.width;
export const yOf = (plot: Plot, value: number) => (1 - heightOf(plot.values, value)) * plot.height;

/** As `yOf`, but a value beyond the axis stays at the edge. */
export const clampedYOf = (plot: Plot, value: number) => clamp(yOf(plot, value), 0, plot.height);

/** The round value that a line takes when it is dragged to `y`. */
export const draggedValueAt = ({ values, height }: Plot, y: number) =>
  roundTo(coreValueAt(values, 1 - y / height), stepOf(values.core));

/** A run is time, value, time, value and so on. This makes it x, y, x, y. */
export const pointsOf = (plot: Plot, run: number[]) =>
  run.map((part, index) => (index % 2 ? yOf(plot, part) : xOf(plot, part)));

export const valuesOf = (runs: number[][]) => runs.flat().filter((_, index) => index % 2);
