// Tells the two passes apart of the hour that a clock shows twice.

import type { Batch } from '../model/batch.ts';
import { MINUTE_MS, type WallClocks } from './zones.ts';

/** A reading may be this late without being taken for one of the second pass. */
const LATENESS_MS = 5 * MINUTE_MS;
const MAX_SERIES = 500_000;
/** Rows that share a position are placed between it and the next. */
const ROW_SHARE = 2 ** -16;

/** No clock goes back twice in a month. */
const monthOf = (time: number) => new Date(time).toJSON().slice(0, 7);

/** What one key's readings have shown around one change of the clock. Times are those of the first pass. */
interface Series {
  latest: number;
  /** Where the last reading lay. */
  place: number;
  /** Whether each time so far has had one reading, and came a whole repeated hour after the last. */
  isHourly: boolean | undefined;
  /** Where the second pass begins. */
  turn: number;
}

/** Goes by places in the source, so that rows which are read again get the same times. */
export class RepeatedHour {
  private readonly series = new Map<string, Series>();
  private position = '';
  private firstRow = 0;

  constructor(private readonly clocks: WallClocks) {}

  /** Moves a row that has its key and its time to the second pass, if it belongs there. */
  place(batch: Batch, row: number): void {
    if (this.clocks.setBack !== 0) this.placeNearChange(batch, row);
  }

  private placeNearChange(batch: Batch, row: number): void {
    const { setBack, isShownTwice } = this.clocks;
    this.clocks.setBack = 0;
    const time = batch.time[row]!;
    if (Number.isNaN(time)) return;
    const hasTurned = this.follow(batch, row, setBack, isShownTwice);
    if (!isShownTwice) return;
    // A broker's stamp that agrees with one pass needs no earlier reading, so it holds over a restart.
    const delay = batch.messages.timestamp[batch.message[row]!]! - time;
    if (Math.abs(delay) <= LATENESS_MS) return;
    if (hasTurned || Math.abs(delay - setBack) <= LATENESS_MS) batch.time[row] = time + setBack;
  }

  /** Tells whether the key's clock has gone back by this row. */
  private follow(batch: Batch, row: number, setBack: number, isShownTwice: boolean): boolean {
    const time = batch.time[row]!;
    const place = this.placeOf(batch, row);
    const name = `${batch.partition} ${monthOf(time)} ${batch.keyOf(row)}`;
    const series = this.series.get(name);
    if (!series) {
      if (this.series.size === MAX_SERIES) this.series.clear();
      this.series.set(name, { latest: time, place, isHourly: undefined, turn: Number.POSITIVE_INFINITY });
      return false;
    }
    if (place > series.place && place < series.turn) {
      const step = time - series.latest;
      if (isShownTwice && (step < -LATENESS_MS || (step <= 0 && series.isHourly))) series.turn = place;
      series.isHourly = series.isHourly !== false && step >= setBack - LATENESS_MS;
      series.latest = Math.max(time, series.latest);
      series.place = place;
    }
    return place >= series.turn;
  }

  private placeOf(batch: Batch, row: number): number {
    const position = batch.positionOf(row);
    const name = `${batch.partition} ${batch.filling} ${position}`;
    if (name !== this.position || row < this.firstRow) this.firstRow = row;
    this.position = name;
    return position + (row - this.firstRow) * ROW_SHARE;
  }
}
