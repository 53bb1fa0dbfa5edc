import type { Density } from '../../shared/fleet.ts';
import type { Pen } from './canvas.ts';
import { type Plot, xOf, yOf } from './plot.ts';
import { roundTo } from './scale.ts';
import { heightOf, type ValueAxis } from './value-axis.ts';

const MOST_ROWS = 110;
/** At each end of the axis where far values are squeezed. */
const SQUEEZED_ROWS = 8;
/** A lone reading among millions must still be seen. */
const LEAST_OPACITY = 0.2;

/** The edges of rows that fill an axis. They are round, or rounded readings would make stripes; and none spans a threshold. */
export function edgesOf({ range, core }: ValueAxis, thresholds: number[]): number[] {
  const width = core[1] - core[0];
  const power = 10 ** Math.floor(Math.log10(width / MOST_ROWS));
  const step = [1, 2, 5, 10].find((factor) => width / (factor * power) <= MOST_ROWS)! * power;
  const even = Array.from({ length: Math.ceil(width / step) }, (_, row) => roundTo(core[0] + row * step, step));
  const squeezed = ([0, 1] as const).flatMap((end) => {
    const far = range[end] - core[end];
    const distanceAt = (share: number) => width * Math.expm1(Math.log1p(Math.abs(far) / width) * share);
    const shares = Array.from({ length: SQUEEZED_ROWS - 1 }, (_, row) => (row + 1) / SQUEEZED_ROWS);
    return shares.map((share) => core[end] + Math.sign(far) * distanceAt(share));
  });
  const fixed = [...range, ...core, ...thresholds];
  const free = [...even, ...squeezed].filter((edge) => fixed.every((other) => Math.abs(edge - other) >= step / 2));
  return [...new Set([...fixed, ...free])].sort((a, b) => a - b);
}

/** Each band is shaded against its own fullest cell, or a rare band would not show. */
export function paintDensity(
  pen: Pick<Pen, 'shade'>,
  plot: Plot,
  { start, columnMs, edges, counts }: Density,
  band: number,
  colour: string,
): void {
  const columns = counts[band] ?? [];
  const most = Math.max(...columns.map((rows) => Math.max(...rows)));
  const ys = edges.map((edge) => yOf(plot, edge));
  columns.forEach((rows, column) => {
    const [left, right] = [xOf(plot, start + column * columnMs), xOf(plot, start + (column + 1) * columnMs)];
    rows.forEach((count, row) => {
      if (count === 0) return;
      const share = Math.sqrt((count - 1) / Math.max(most, 8));
      pen.shade(left, right, ys[row + 1]!, ys[row]!, colour, LEAST_OPACITY + (0.85 - LEAST_OPACITY) * share);
    });
  });
}

/** The middle of the row with the most readings. */
export function commonestValue({ edges, counts }: Density): number {
  const columns = counts.flat();
  const totals = edges.slice(1).map((_, row) => columns.reduce((sum, rows) => sum + rows[row]!, 0));
  const row = totals.indexOf(Math.max(...totals));
  return (edges[row]! + edges[row + 1]!) / 2;
}

/** The cells around a time and a height from 0 to 1: its column, and its row with both neighbours. */
export function boxAt({ start, columnMs, edges }: Density, values: ValueAxis, time: number, height: number) {
  const from = start + Math.floor((time - start) / columnMs) * columnMs;
  const row = edges.findLastIndex((edge) => heightOf(values, edge) <= height);
  return { from, to: from + columnMs - 1, min: edges[row - 1] ?? edges[0]!, max: edges[row + 2] ?? edges.at(-1)! };
}
