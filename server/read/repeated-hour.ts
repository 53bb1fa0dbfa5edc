// Tells the two passes apart of the hour that a clock shows twice. Readers give the first, and note the rows near it.

import { HOUR_MS, MINUTE_MS } from '../../shared/time-units.ts';
import { type Batch, type NearChange, REJECTED } from '../model/batch.ts';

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
  /** Nothing has shown which pass it began in, so its times are unknown until it turns. */
  isUnclear: boolean;
}

/** Where readings enter the hour: before the turn, also as an hourly series that repeats its time, or after it. */
type Entry = 'before' | 'hourly' | 'after' | 'unclear';

/** What a source can tell beyond one batch. */
export interface Surroundings {
  /** All that follows the batch so far, with times in their first pass. A file's batches have `writtenAt`. */
  after(batch: Batch): AsyncIterable<Batch> | Batch[];
  /** The time of its first reading, in the first pass. */
  firstTime(): Promise<number | undefined> | number | undefined;
}

export const firstTimeIn = ({ time, length }: Batch): number | undefined =>
  time.subarray(0, length).find(Number.isFinite);

/** What the clock showed, rising in the direction of the rows. */
const clockOf = ({ time, setBack, side }: NearChange, direction: number) =>
  direction * (side > 0 ? time - setBack : time);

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

const stampOf = (batch: Batch, { row }: NearChange) => batch.messages.timestamp[batch.message[row]!]!;

/** By how much a broker's stamp moves a row, if it agrees with one pass. */
function shiftByStamp(batch: Batch, near: NearChange): number | undefined {
  const delay = stampOf(batch, near) - near.time;
  return [0, near.setBack].find((shift) => Math.abs(delay - shift) <= LATENESS_MS);
}

/** Whether a row is of the second pass, if the time of its writing tells. No reading is written before it is taken. */
function isSecondBy(writtenAt: number, { time, setBack }: NearChange): boolean | undefined {
  const delay = writtenAt - time;
  return delay >= -LATENESS_MS && delay <= setBack + LATENESS_MS ? delay >= setBack - LATENESS_MS : undefined;
}

function leaveUntimed(batch: Batch, { row }: NearChange): void {
  batch.time[row] = Number.NaN;
  if (batch.band[row] === REJECTED) return;
  batch.untimed++;
  batch.unclearTime ??= batch.data.bytes.toString('utf8', batch.timeStart[row], batch.timeEnd[row]);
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
  /** By change, for the keys that first report within its hour. */
  private readonly entries = new Map<string, Entry>();
  private readonly direction: number;

  constructor(private readonly isNewestFirst = false) {
    this.direction = isNewestFirst ? -1 : 1;
  }

  /** Moves the rows that belong to the second pass there, and takes the time of those whose pass nothing shows. */
  async place(batch: Batch, source: Surroundings): Promise<void> {
    const { entries } = this;
    const nears = nearChangeIn(batch);
    let [position, sharing] = [BEFORE_ALL, 0];
    for (const [at, near] of nears.entries()) {
      sharing = batch.positionOf(near.row) === position ? sharing + 1 : 0;
      position = batch.positionOf(near.row);
      if (near.side === this.direction) {
        for (const clock of this.shared.values()) clock.leave();
        entries.clear();
        continue;
      }
      const names = namesOf(batch, near);
      if (!entries.has(names.change) && !this.series.has(names.series))
        entries.set(names.change, near.side === 0 ? await this.entryAt(batch, nears, at, source) : 'before');
      const hasTurned = this.follow(names, near, position + sharing * ROW_SHARE);
      if (near.side !== 0) continue;
      const shift = shiftByStamp(batch, near);
      if (shift === undefined && !hasTurned && this.series.get(names.series)!.isUnclear) leaveUntimed(batch, near);
      else batch.time[near.row]! += shift ?? (hasTurned === this.isNewestFirst ? 0 : near.setBack);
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
    const { setBack, side } = near;
    const clock = clockOf(near, this.direction);
    let series = this.series.get(names.series);
    if (series && place <= series.place) return place >= series.turn;
    if (!series) {
      if (this.series.size === MAX_SERIES) this.series.clear();
      const entry = side === 0 ? this.entries.get(names.change) : undefined;
      const turn = entry === 'after' ? BEFORE_ALL : Number.POSITIVE_INFINITY;
      series = {
        latest: clock,
        place,
        isHourly: entry === 'hourly' || undefined,
        turn,
        isUnclear: entry === 'unclear',
      };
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

  /** For rows that begin within the hour. Only at the top of a source can that be left unclear. */
  private async entryAt(batch: Batch, nears: NearChange[], at: number, source: Surroundings): Promise<Entry> {
    const { time, statedPass } = nears[at]!;
    const isTop = (await source.firstTime()) === time;
    const entry = await this.lookAhead(batch, nears, at, source, isTop);
    if (entry || !isTop) return entry ?? 'before';
    return statedPass ? this.entryIn(statedPass === 'second') : 'unclear';
  }

  private entryIn(isSecond: boolean): Entry {
    return isSecond === this.isNewestFirst ? 'before' : 'after';
  }

  /** Rows that step back began before the turn, and rows that run on out of the hour began after it. */
  private async lookAhead(batch: Batch, nears: NearChange[], at: number, source: Surroundings, isTop: boolean) {
    const { direction } = this;
    const trial = new RepeatedHour(this.isNewestFirst);
    let last = nears[at]!;
    const { change } = namesOf(batch, last);
    let [place, hasRepeat, writtenAt] = [0, false, Number.NaN];

    /** Null where nothing that follows can tell. */
    const entryBy = (rows: Batch, near: NearChange): Entry | null | undefined => {
      const names = namesOf(rows, near);
      if (names.change !== change) return null;
      const series = trial.series.get(names.series);
      if (near.side === direction) {
        const step = clockOf(near, direction) - clockOf(last, direction);
        // A longer step may hide the other pass, and another key's rows may just be ahead.
        if (step > near.setBack + LATENESS_MS || !(series || isTop)) return null;
        return hasRepeat && step >= near.setBack - LATENESS_MS ? 'hourly' : 'after';
      }
      hasRepeat ||= series?.latest === clockOf(near, direction);
      if (near.side !== 0 || trial.follow(names, near, place++)) return 'before';
      last = near;
      const isSecond = isSecondBy(stampOf(rows, near), near);
      return isSecond === undefined ? undefined : this.entryIn(isSecond);
    };
    const entryAmong = (rows: Batch, all: NearChange[], from: number) => {
      let entry: Entry | null | undefined;
      for (let index = from; index < all.length && entry === undefined; index++) entry = entryBy(rows, all[index]!);
      return entry;
    };

    let entry = entryAmong(batch, nears, at);
    if (entry !== undefined) return entry;
    for await (const later of source.after(batch)) {
      if (later.nearChange.size === 0 && firstTimeIn(later) !== undefined) return null;
      entry = entryAmong(later, nearChangeIn(later), 0);
      if (entry !== undefined) return entry;
      writtenAt = later.writtenAt ?? Number.NaN;
    }
    const isSecond = this.isNewestFirst ? undefined : isSecondBy(writtenAt, last);
    return isSecond === undefined ? null : this.entryIn(isSecond);
  }
}
