// Tells the two passes apart of the hour that a clock shows twice. Readers give the first, and note the rows near it.

import { HOUR_MS } from '../../shared/time-units.ts';
import type { Batch, NearChange } from '../model/batch.ts';
import { MINUTE_MS } from './zones.ts';

/** A reading may be this late without being taken for one of the second pass. */
const LATENESS_MS = 5 * MINUTE_MS;
/** The readings that decide on a time's pass lie no further before it. */
export const RUN_UP_MS = 4 * HOUR_MS;
const MAX_SERIES = 500_000;
/** Rows that share a position are placed between it and the next. */
const ROW_SHARE = 2 ** -16;
const BEFORE_ALL = -1;

/** Names a key's series. No clock goes back twice in a month. */
const nameOf = (batch: Batch, { row, time }: NearChange) =>
  `${new Date(time).toJSON().slice(0, 7)} ${batch.keyOf(row)}`;

/** What one key's readings have shown around one change of the clock. */
interface Series {
  /** The furthest that its clock has gone, in the direction of the rows. */
  latest: number;
  /** Where the last reading lay. */
  place: number;
  /** Whether each time so far has had one reading, and came a whole repeated hour after the last. */
  isHourly: boolean | undefined;
  /** Where the other pass begins. */
  turn: number;
}

/** A reader may have taken a row back after it was noted. */
const nearChangeIn = ({ nearChange, length, time }: Batch): NearChange[] =>
  [...nearChange.values()].filter((near) => near.row < length && time[near.row] === near.time);

/** By how much a broker's stamp moves a row, if it agrees with one pass. */
function shiftByStamp(batch: Batch, { row, time, setBack }: NearChange): number | undefined {
  const delay = batch.messages.timestamp[batch.message[row]!]! - time;
  return [0, setBack].find((shift) => Math.abs(delay - shift) <= LATENESS_MS);
}

/** The rows whose pass only the readings before them can tell. */
export const undecidedIn = (batch: Batch): NearChange[] =>
  nearChangeIn(batch).filter((near) => near.side === 0 && shiftByStamp(batch, near) === undefined);

/**
 * Follows one partition, which it must be given without a gap from before the hour. Goes by places in the source, so
 * that rows which are read again get the same times.
 */
export class RepeatedHour {
  private readonly series = new Map<string, Series>();
  private readonly direction: number;

  constructor(private readonly isNewestFirst = false) {
    this.direction = isNewestFirst ? -1 : 1;
  }

  /** Moves the rows that belong to the second pass there. */
  place(batch: Batch): void {
    let [position, sharing] = [BEFORE_ALL, 0];
    for (const near of nearChangeIn(batch)) {
      sharing = batch.positionOf(near.row) === position ? sharing + 1 : 0;
      position = batch.positionOf(near.row);
      if (near.side === this.direction) continue;
      const hasTurned = this.follow(nameOf(batch, near), near, position + sharing * ROW_SHARE);
      if (near.side !== 0) continue;
      batch.time[near.row]! += shiftByStamp(batch, near) ?? (hasTurned === this.isNewestFirst ? 0 : near.setBack);
    }
  }

  /** For the top of a file that begins within the hour: a key that leaves it without a turn has turned before. */
  lookAhead(top: Batch): void {
    const ahead = new RepeatedHour(this.isNewestFirst);
    for (const near of nearChangeIn(top)) {
      const name = nameOf(top, near);
      const series = ahead.series.get(name);
      if (near.side !== this.direction) ahead.follow(name, near, near.row);
      else if (series && series.turn > near.row) this.series.set(name, { ...series, turn: BEFORE_ALL });
    }
  }

  /** Goes on in a file whose positions begin again. */
  rotate(): void {
    for (const series of this.series.values()) {
      series.place = BEFORE_ALL;
      if (Number.isFinite(series.turn)) series.turn = BEFORE_ALL;
    }
  }

  /** Tells whether the key's clock has turned by this row. */
  private follow(name: string, { time, setBack, side }: NearChange, place: number): boolean {
    const clock = this.direction * (side > 0 ? time - setBack : time);
    const series = this.series.get(name);
    if (!series) {
      if (this.series.size === MAX_SERIES) this.series.clear();
      this.series.set(name, { latest: clock, place, isHourly: undefined, turn: Number.POSITIVE_INFINITY });
      return false;
    }
    if (place > series.place && place < series.turn) {
      const step = clock - series.latest;
      if (side === 0 && (step < -LATENESS_MS || (step <= 0 && series.isHourly))) series.turn = place;
      series.isHourly = series.isHourly !== false && step >= setBack - LATENESS_MS;
      series.latest = Math.max(clock, series.latest);
      series.place = place;
    }
    return place >= series.turn;
  }
}
