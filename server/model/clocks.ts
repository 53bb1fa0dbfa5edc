// Tells sound times from odd ones, by each key's own clock.

import { DAY_MS, HOUR_MS, YEAR_MS } from '../../shared/time-units.ts';
import { grown } from '../base/typed-arrays.ts';
import type { Batch } from './batch.ts';

/**
 * What a reading's time is suspected of, before its key's clock is asked. `AHEAD` is over an hour past its stamp. `FAST` is
 * less, which is sound, but does not show what time it is. `SUDDEN` is `FAST` after a leap, and is tested as `AHEAD` is.
 */
export const DOUBTS = { NONE: 0, UNREADABLE: 1, AHEAD: 2, FAST: 3, SUDDEN: 4 };
const { NONE, UNREADABLE, AHEAD, FAST, SUDDEN } = DOUBTS;
/** Allows for times that are rounded to seconds. */
const FAST_MS = 2000;

/** In place of a step: the reading's time is odd. */
export const ODD = -1;

/** 1 January 1970, which a clock shows when it has just booted. */
export const isBootTime = (time: number): boolean => time >= 0 && time < DAY_MS;

/** With `??`, V8 would box every stamp. */
export const stampOf = ({ message, messages, writtenAt }: Batch, row: number) =>
  writtenAt === undefined ? messages.timestamp[message[row]!]! : +writtenAt;

/** `stampOf` for some rows, in `out` from `at` on. */
export function fillStamps(batch: Batch, from: number, to: number, out: Float64Array, at = from): void {
  const {
    message,
    messages: { timestamp },
    writtenAt,
  } = batch;
  if (writtenAt !== undefined) out.fill(writtenAt, at, at + to - from);
  else for (let row = from; row < to; row++) out[at + row - from] = timestamp[message[row]!]!;
}

export const doubtOf = (batch: Batch, row: number, time: number): number => doubtAt(time, stampOf(batch, row));

export function doubtAt(time: number, stamp: number): number {
  if (Number.isNaN(time)) return UNREADABLE;
  const lead = time - stamp;
  return lead > FAST_MS ? (lead > HOUR_MS ? AHEAD : FAST) : NONE;
}

/** What a good clock's time and its record's stamp usually differ by at most. */
export const ON_TIME_MS = 10_000;

/** In place of how early a reading is: its time lies well before its stamp, or it has none. */
const NOT_ON_TIME = -1;

/** How far a reading's time lies ahead of its stamp, beyond what clocks usually differ by. Otherwise 0 or `NOT_ON_TIME`. */
export function earlyMsOf(time: number, stamp: number): number {
  const lead = time - stamp;
  if (lead > ON_TIME_MS) return Math.ceil(lead - ON_TIME_MS);
  return lead >= -ON_TIME_MS || Number.isNaN(time) ? 0 : NOT_ON_TIME;
}

/** The numbers of one clock, each NaN until it is known. */
const NEWEST = 0;
/** The time of the key's last reading, if that was odd. */
const DOUBTED = 1;
/** The newest time before the clock jumped back. */
const FORMER = 2;
/** 1 while the clock is followed although it is ahead of the stamps, as in a forecast. */
const RUNS_AHEAD = 3;
export const CLOCK_SIZE = 4;

export class Clocks {
  /** `CLOCK_SIZE` numbers for each key id. */
  times = new Float64Array(0);
  /** Whether any step so far was other than the plain difference from the key's newest. */
  hasJumped = false;
  oddTimes = 0;

  reserve(keys: number): void {
    const { length } = this.times;
    if (keys * CLOCK_SIZE > length) this.times = grown(this.times, keys * CLOCK_SIZE * 2).fill(Number.NaN, length);
  }

  newestOf(key: number): number {
    return this.times[key * CLOCK_SIZE + NEWEST]!;
  }

  /** Without a test, as for a source whose stamps are its times. NaN makes the key's next time its first. */
  set(key: number, time: number): void {
    this.times[key * CLOCK_SIZE + NEWEST] = time;
  }

  /** How far a reading moves its key's clock: `ODD`, or NaN for the key's first sound time. */
  step(key: number, time: number, doubt: number): number {
    const { times } = this;
    const at = key * CLOCK_SIZE;
    const plain = time - times[at + NEWEST]!;
    let elapsed = doubt === UNREADABLE ? ODD : plain;
    if (doubt !== UNREADABLE && !(plain >= 0 && plain <= HOUR_MS && doubt !== SUDDEN)) {
      elapsed = this.stepOfLeap(at, time, doubt === AHEAD || doubt === SUDDEN);
      this.hasJumped ||= elapsed !== ODD && !Object.is(elapsed, plain);
    }
    if (elapsed === ODD) {
      this.oddTimes++;
    } else {
      times[at + NEWEST] = time;
      times[at + DOUBTED] = Number.NaN;
    }
    return elapsed;
  }

  /** Takes back a key's last step, whose time has turned out to be odd. */
  undo(key: number, newest: number): number {
    this.set(key, newest);
    this.oddTimes++;
    return ODD;
  }

  /** Not where a clock that ran ahead of the stamps comes back, or all of the key's later readings would be late. */
  isLate(key: number, time: number, doubt: number, lateMs: number): boolean {
    const age = this.newestOf(key) - time;
    return age > 0 && age >= lateMs && (doubt === AHEAD || this.times[key * CLOCK_SIZE + RUNS_AHEAD] !== 1);
  }

  /** For a key's first time, and one that lies before its newest, over an hour past it, or is `SUDDEN`. */
  private stepOfLeap(at: number, time: number, isAhead: boolean): number {
    const { times } = this;
    const [newest, doubted, former] = [times[at + NEWEST]!, times[at + DOUBTED]!, times[at + FORMER]!];
    const goesOnAhead = times[at + RUNS_AHEAD] === 1 && time - newest < YEAR_MS;
    if (time < newest || (isAhead && !goesOnAhead) || (isBootTime(time) && !isBootTime(newest))) {
      const agrees = time >= doubted && time - doubted < (Math.abs(time - newest) || YEAR_MS);
      times[at + DOUBTED] = time;
      if (!agrees) return ODD;
      if (time < newest && !(former > newest)) times[at + FORMER] = newest;
      times[at + RUNS_AHEAD] = +isAhead;
      // A series with long steps that passes the present has not jumped.
      return doubted > newest && doubted - newest <= 2 * (time - doubted) ? time - newest : time - doubted;
    }
    times[at + RUNS_AHEAD] = +isAhead;
    // Neither a return from old readings nor the setting of a clock is time that has passed.
    if (time >= former) {
      times[at + FORMER] = Number.NaN;
      return time - former;
    }
    return isBootTime(newest) && time > YEAR_MS ? 0 : time - newest;
  }
}
