// The clocks of a partition's keys together. Where one is bad, the partition's own stands in for it.

import { DAY_MS, MINUTE_MS, YEAR_MS } from '../../shared/time-units.ts';
import { grown } from '../base/typed-arrays.ts';
import { REJECTED } from './batch.ts';
import { Clocks, DOUBTS, ODD } from './clocks.ts';

/** A clock that is so far behind the others of its partition was never set, or is no clock. */
export const FAR_BEHIND_MS = 10 * YEAR_MS;
/** If it shows the 1970s, or runs so many times as fast as theirs, it is astray. */
const ASTRAY_SPEED = 10;
/** Allows for times in whole minutes. */
export const STILL_MS = 2 * MINUTE_MS;

/**
 * The states of a clock. Those between `GOOD` and `STILL` count the readings in a row that have not moved it. One move
 * does not make a still clock good, or one that counts whole hours would change over all the time.
 */
const [GOOD, STILL, MOVED_ONCE, ASTRAY] = [0, 5, 6, 7];

export interface ClockedReadings {
  length: number;
  key: Int32Array;
  band: Uint8Array;
  time: Float64Array;
  doubt: Uint8Array;
  /** In whole seconds, which pack well. 0 where the source has none. */
  stamp: Float64Array;
}

const wholeSeconds = (ms: number) => Math.floor(ms / 1000) * 1000;

export interface NamedKeys {
  count: number;
  /** A few of them. */
  keys: string[];
}

export class PartitionClocks {
  /** The newest time that is not in doubt, and the stamp of its record. */
  latest = Number.NEGATIVE_INFINITY;
  latestStamp = Number.NaN;
  /** By row: 1 where `step` has replaced the time. */
  standsIn = new Uint8Array(0);
  /** The keys whose times have been replaced. */
  readonly bad = new Set<number>();
  private states = new Uint8Array(0);
  /** The partition's time at a key's last reading, or at the first that did not move its clock. NaN for a good one. */
  private since = new Float64Array(0);
  private partition = 0;
  private now = Number.NaN;
  private prunedAt = Number.NaN;

  constructor(readonly own = new Clocks()) {}

  /** For readings that come one partition after another. */
  enter(partition: number): void {
    if (partition === this.partition) return;
    [this.partition, this.latest, this.latestStamp] = [partition, Number.NEGATIVE_INFINITY, Number.NaN];
  }

  /** Must precede `step` for these rows. */
  reserve(keys: number, from: number, to: number): void {
    const { length } = this.states;
    this.own.reserve(keys);
    if (keys > length) {
      this.states = grown(this.states, keys * 2);
      this.since = grown(this.since, keys * 2).fill(Number.NaN, length);
    }
    if (to > this.standsIn.length) this.standsIn = grown(this.standsIn, to * 2);
    this.standsIn.fill(0, from, to);
  }

  /** Fills `step` for all rows, whose key ids are below `keys`. */
  advance({ length, key, band, time, doubt, stamp }: ClockedReadings, keys: number, step: Float64Array): void {
    this.reserve(keys, 0, length);
    for (let row = 0; row < length; row++)
      step[row] =
        band[row] === REJECTED ? ODD : this.step(key[row]!, time, row, doubt[row]!, stamp[row]! * 1000 || Number.NaN);
  }

  /** As `Clocks.step`. Where the key's clock is bad, it goes by the partition's, and puts that time into the column. */
  step(key: number, times: Float64Array, row: number, doubt: number, stamp: number): number {
    const time = times[row]!;
    const own = this.own.step(key, time, doubt);
    if (time > this.latest && doubt === DOUBTS.NONE) {
      this.latest = time;
      this.latestStamp = stamp;
    }
    if (own > 0 && this.states[key] === GOOD && time >= this.latest - FAR_BEHIND_MS) return own;
    return this.stepOfSuspect(key, times, row, doubt, own, wholeSeconds(stamp));
  }

  /** What must be saved of a key, if anything. */
  savedOf(key: number): [state: number, since: number] | undefined {
    return key < this.since.length && !Number.isNaN(this.since[key])
      ? [this.states[key]!, this.since[key]!]
      : undefined;
  }

  restore(key: number, state = GOOD, since = Number.NaN): void {
    this.reserve(key + 1, 0, 0);
    [this.states[key], this.since[key]] = [state, since];
    if (state >= STILL) this.bad.add(key);
    else this.bad.delete(key);
  }

  /** Takes from `bad` the keys that have sent nothing for a day. The cost does not grow with the number of calls. */
  prune(): void {
    const now = Math.max(this.latest, this.now || this.latest);
    if (Math.abs(now - this.prunedAt) < MINUTE_MS) return;
    this.prunedAt = now;
    for (const key of this.bad) if (this.states[key]! < STILL || now - this.since[key]! > DAY_MS) this.bad.delete(key);
  }

  private stepOfSuspect(
    key: number,
    times: Float64Array,
    row: number,
    doubt: number,
    own: number,
    stamp: number,
  ): number {
    const { states, since, latest } = this;
    // A window fills in missing times.
    const time = doubt === DOUBTS.UNREADABLE ? Number.NaN : times[row]!;
    const before = states[key]!;
    if (own === ODD && before < STILL && !Number.isNaN(time)) return ODD;
    if (Number.isNaN(this.latestStamp)) this.latestStamp = stamp;
    // The stamps carry the partition's clock on while no good one does.
    const waited = stamp - wholeSeconds(this.latestStamp);
    const isCarried = waited >= STILL_MS;
    const now = Number.isFinite(latest) ? latest + (isCarried ? waited : 0) : stamp;
    const isFarBehind = time < latest - FAR_BEHIND_MS;
    const state = isFarBehind && this.isAstray(key, time, own) ? ASTRAY : this.stateOf(key, time, own, now);
    const passed = before < STILL ? 0 : now - since[key]!;
    states[key] = state;
    if (state === GOOD) since[key] = isFarBehind ? latest : Number.NaN;
    else if (state === 1 || state >= STILL || now < since[key]!) since[key] = now;
    if (state < STILL && before < STILL) return own;

    if (state < STILL) {
      this.bad.delete(key);
    } else {
      times[row] = isCarried ? stamp : now;
      this.standsIn[row] = 1;
      if (own === ODD) this.own.oddTimes--;
      this.bad.add(key);
      this.now = now;
    }
    this.own.hasJumped = true;
    return passed > 0 && passed < YEAR_MS ? passed : 0;
  }

  /** Where readings are grouped by key, the partition's clock stands still meanwhile, and so no key goes astray. */
  private isAstray(key: number, time: number, own: number): boolean {
    const passed = this.latest - this.since[key]!;
    return this.states[key]! >= STILL || (passed > 0 && (time < FAR_BEHIND_MS || own > passed * ASTRAY_SPEED));
  }

  private stateOf(key: number, time: number, own: number, now: number): number {
    const state = this.states[key]!;
    const isStalled = own === 0 || Number.isNaN(time);
    if (state === ASTRAY) return Number.isNaN(time) || own === ODD ? ASTRAY : GOOD;
    if (state >= STILL) return isStalled || own === ODD ? STILL : state === STILL ? MOVED_ONCE : GOOD;
    if (!isStalled || Number.isNaN(now)) return GOOD;
    return state + 1 < STILL || now - this.since[key]! >= STILL_MS ? state + 1 : state;
  }
}
