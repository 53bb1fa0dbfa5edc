// Many keys at once: how many readings lie in each cell of a grid, and whose they are.
import type { z } from 'zod';
import type { Density, densitySchema, KeysAt, keysAtSchema } from '../../../shared/fleet.ts';
import { DAY_MS, HOUR_MS } from '../../../shared/time-units.ts';
import { clamp } from '../../base/arithmetic.ts';
import { Top } from '../../base/top.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Columns, Piece } from '../rows.ts';
import type { Window } from '../window.ts';
import { byName } from './keys.ts';
import { pace } from './pace.ts';
import { Replay } from './replay.ts';

/** Devices report at such intervals, so a column of one of these widths holds as many readings as its neighbour. */
const ROUND_MS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1000, 60_000].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
];
/** Keys that report together would leave stripes in columns narrower than their interval. It may be a little off. */
const PACE = { share: 0.8, leastColumns: 24, mostReadings: 1_000_000 };

async function columnMsOf(window: Window, history: HistorySnapshot, columns: number, signal: AbortSignal) {
  const { from, to, readings } = window.covered;
  const spanMs = (to ?? 0) - (from ?? 0);
  const intervalMs = readings <= PACE.mostReadings ? (await pace(window, history, signal)).intervalMs : null;
  // One column is spare, since the first begins at a round time.
  const least = Math.max(spanMs / (columns - 1), Math.min((intervalMs ?? 0) * PACE.share, spanMs / PACE.leastColumns));
  return ROUND_MS.find((ms) => ms >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
}

/** The row of each of some rising values, and -1 for NaN. */
function rowsOf(values: Float64Array, edges: number[], isEqualHigh: boolean): Int16Array {
  let row = 0;
  return Int16Array.from(values, (value) => {
    while (row < edges.length - 2 && (isEqualHigh ? value >= edges[row + 1]! : value > edges[row + 1]!)) row++;
    return Number.isNaN(value) ? -1 : row;
  });
}

/** As in a chart, a reading with an odd time lies at the nearer end. */
class Grid {
  readonly start: number;
  private readonly columns: number;
  private readonly cells: Float64Array;

  constructor(
    private readonly from: number,
    private readonly to: number,
    private readonly columnMs: number,
    private readonly rows: number,
    private readonly bands: number,
  ) {
    this.start = Math.floor(from / columnMs) * columnMs;
    this.columns = Math.floor((to - this.start) / columnMs) + 1;
    this.cells = new Float64Array(bands * this.columns * rows);
  }

  add({ length, band, time, valueRank }: Columns, rowOf: Int16Array): void {
    const { cells, from, to, start, columnMs, columns, rows } = this;
    for (let at = 0; at < length; at++) {
      const row = rowOf[valueRank[at]!]!;
      if (row < 0) continue;
      const column = ((clamp(time[at]!, from, to) - start) / columnMs) | 0;
      cells[(band[at]! * columns + column) * rows + row]!++;
    }
  }

  counts(): Density['counts'] {
    const { cells, columns, rows } = this;
    const columnAt = (index: number) => Array.from(cells.subarray(index * rows, (index + 1) * rows));
    return Array.from({ length: this.bands }, (_, band) =>
      Array.from({ length: columns }, (_, column) => columnAt(band * columns + column)),
    );
  }
}

export async function density(
  window: Window,
  history: HistorySnapshot,
  { edges, columns }: z.infer<typeof densitySchema>,
  signal: AbortSignal,
): Promise<Density> {
  const { covered } = window;
  const { bands, equal } = currentRule(history);
  const replay = new Replay(window, history);
  const columnMs = await columnMsOf(window, history, columns, signal);
  const grid = new Grid(covered.from ?? 0, covered.to ?? 0, columnMs, edges.length - 1, bands.length);
  for await (const rows of window.scan(signal)) {
    await replay.route(rows);
    grid.add(await rows.load('time', 'valueRank'), rowsOf(await rows.distinctValues(), edges, equal === 'high'));
  }
  return { start: grid.start, columnMs, edges, counts: grid.counts(), covered };
}

export async function keysAt(
  window: Window,
  history: HistorySnapshot,
  { box, band: chosenBand, take }: z.infer<typeof keysAtSchema>,
  signal: AbortSignal,
): Promise<KeysAt> {
  const { covered, keys } = window;
  const replay = new Replay(window, history);
  const placed = (time: number) => clamp(time, covered.from!, covered.to!);
  // A summary leaves out the time that a chunk's leading rows take from the one before.
  const mayMeet = ({ summary, chunk }: Piece) =>
    chunk.leading > 0 || (placed(summary.earliest) <= box.to && placed(summary.latest) >= box.from);
  const greatest = new Map<number, number>();
  for await (const rows of window.scan(signal, window.pieces.filter(mayMeet))) {
    await replay.route(rows);
    const { length, key, band, time, value } = await rows.load('key', 'time');
    for (let row = 0; row < length; row++) {
      const [at, own] = [placed(time[row]!), value[row]!];
      const isInBox = own >= box.min && own <= box.max && at >= box.from && at <= box.to;
      if (isInBox && (chosenBand ?? band[row]) === band[row])
        greatest.set(key[row]!, Math.max(own, greatest.get(key[row]!) ?? own));
    }
  }
  const top = new Top<[id: number, value: number]>(
    take,
    (one, other) => other[1] - one[1] || byName(keys.textOf(one[0]), keys.textOf(other[0])),
  );
  for (const entry of greatest) top.add(entry);
  return { rows: top.best().map(([id, value]) => ({ key: keys.textOf(id), value })), total: greatest.size, covered };
}
