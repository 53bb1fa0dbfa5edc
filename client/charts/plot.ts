import { type Range, shareOf } from './scale.ts';
import { heightOf, type ValueAxis } from './value-axis.ts';

/** A stretch of time and of values, and the pixels that it fills. */
export interface Plot {
  time: Range;
  values: ValueAxis;
  width: number;
  height: number;
}

export const xOf = (plot: Plot, time: number) => shareOf(plot.time, time) * plot.width;
export const yOf = (plot: Plot, value: number) => (1 - heightOf(plot.values, value)) * plot.height;
