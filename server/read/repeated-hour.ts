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

/** Names a change of the clock, and a key's series around it. No clock goes back twice in a month. */
function namesOf(batch: Batch, { row, time }: NearChange): Names {
  const change = new Date(time).toJSON().slice(0, 7);
  return { change, series: `${change} ${batch.keyOf(row)}` };
}

interface Names {
  change: string;
  series: string;
}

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

/**
 * The clock of all keys together. Where the rows are in time order, it tells the pass of a key that reports too seldom
 * to show the turn itself.
 */
class SharedClock {
  private latest = Number.NEGATIVE_INFINITY;
  private hasTurned = false;
  private isInOrder = true;

  /** A row past the hour has come, so any more within it are out of order, as in a file that is grouped by key. */
  leave(): void {
    this.isInOrder = false;
  }

  /** Takes each row once, and tells whether it comes after the turn. */
  follow(clock: number, { setBack, side }: NearChange, hasKeyTurned: boolean): boolean {
    const step = clock - this.latest;
    // A shorter step back may be one key's late reading, and such a step forward after the turn is one.
    const isFar = Math.abs(step) >= setBack / 2;
    if (this.hasTurned && isFar && step > 0) return false;
    if (!this.hasTurned && side === 0 && hasKeyTurned && isFar && step < 0)
      [this.hasTurned, this.latest] = [true, clock];
    else if (step < -LATENESS_MS && (side !== 0 || this.hasTurned)) this.isInOrder = false;
    this.latest = Math.max(clock, this.latest);
    return this.hasTurned && this.isInOrder;
  }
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
  private readonly shared = new Map<string, SharedClock>();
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
      if (near.side === this.direction) {
        for (const clock of this.shared.values()) clock.leave();
        continue;
      }
      const hasTurned = this.follow(namesOf(batch, near), near, position + sharing * ROW_SHARE);
      if (near.side !== 0) continue;
      batch.time[near.row]! += shiftByStamp(batch, near) ?? (hasTurned === this.isNewestFirst ? 0 : near.setBack);
    }
  }

  /** For the top of a file that begins within the hour: a key that leaves it without a turn has turned before. */
  lookAhead(top: Batch): void {
    const ahead = new RepeatedHour(this.isNewestFirst);
    for (const near of nearChangeIn(top)) {
      const names = namesOf(top, near);
      const series = ahead.series.get(names.series);
      if (near.side !== this.direction) ahead.follow(names, near, near.row);
      else if (series && series.turn > near.row) this.series.set(names.series, { ...series, turn: BEFORE_ALL });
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
  private follow(names: Names, near: NearChange, place: number): boolean {
    const { time, setBack, side } = near;
    const clock = this.direction * (side > 0 ? time - setBack : time);
    let series = this.series.get(names.series);
    if (series && place <= series.place) return place >= series.turn;
    if (!series) {
      if (this.series.size === MAX_SERIES) this.series.clear();
      series = { latest: clock, place, isHourly: undefined, turn: Number.POSITIVE_INFINITY };
      this.series.set(names.series, series);
    } else if (place < series.turn) {
      const step = clock - series.latest;
      if (side === 0 && (step < -LATENESS_MS || (step <= 0 && series.isHourly))) series.turn = place;
      series.isHourly = series.isHourly !== false && step >= setBack - LATENESS_MS;
      series.latest = Math.max(clock, series.latest);
    }
    series.place = place;
    if (!this.shared.has(names.change)) this.shared.set(names.change, new SharedClock());
    if (this.shared.get(names.change)!.follow(clock, near, place >= series.turn))
      series.turn = Math.min(series.turn, place);
    return place >= series.turn;
  }
}
