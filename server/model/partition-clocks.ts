// The clocks of a partition's keys together. Where one is bad, the partition's own stands in for it.

import { DAY_MS, HOUR_MS, MINUTE_MS, YEAR_MS } from '../../shared/time-units.ts';
import { grown, roomFor } from '../base/typed-arrays.ts';
import { REJECTED } from './batch.ts';
import { Clocks, DOUBTS, ODD, ON_TIME_MS } from './clocks.ts';
import { ASKED_ROWS, dissentAfter, LEAP_MS, MANY_KEYS } from './leap.ts';

/** A clock that is so far behind the others of its partition was never set, or is no clock. */
export const FAR_BEHIND_MS = 10 * YEAR_MS;
/** If it shows the 1970s, or runs so many times as fast as theirs, it is astray. */
const ASTRAY_SPEED = 10;
/** An uptime of up to eleven days in milliseconds, which is read as seconds, lies before this. */
export const UPTIMES_END = 1e12;
/** A partition is live once its times have agreed with their stamps for so long. A replay that passes the present is not. */
const LIVE_MS = 5000;
/** A clock stands still once it has not moved for so long, and for so many readings. */
export const STILL = { ms: 10_000, repeats: 2, missing: 5 };

/**
 * The states of a clock. Those between `GOOD` and `LIKE_UPTIME` count the readings in a row that have not moved it. From
 * `STOPPED` on it is bad. One move does not make it good, or one that counts whole hours would change over all the time.
 */
const [GOOD, LIKE_UPTIME, STOPPED, MOVED_ONCE, ASTRAY] = [0, 6, 7, 8, 9];

/** What a time was replaced by. A file's stamp is when it was last written, which is too late for rows that have waited. */
export const STAND_INS = { NONE: 0, TIME: 1, FILE_STAMP: 2 };

interface Rows {
  key: Int32Array;
  band: Uint8Array;
  time: Float64Array;
  /** Needed where missing times are filled in. */
  doubt?: Uint8Array;
}

export interface ClockedReadings extends Required<Rows> {
  length: number;
  /** 0 where the source has none. */
  stamp: Float64Array;
}

export const NAMED_KEYS = 3;

export interface NamedKeys {
  count: number;
  /** Up to `NAMED_KEYS` of them. */
  keys: string[];
}

/** All that is known of the partition apart from its keys. */
export interface PartitionTime {
  /** The newest time of a clock that runs and is not fast, and the stamp of its record. */
  latest: number;
  latestStamp: number;
  /** Since this stamp, `latest` has agreed with its stamps. */
  onTimeFrom: number;
  /** The newest that is not in doubt. */
  highest: number;
  /** The length of the last gap, and where it ended. */
  gapMs: number;
  gapEnd: number;
  /** Of leaps that are not explained yet: where `latest` stood, and the time that most led to. */
  doubtedFrom: number;
  doubtedTo: number;
}

const unknownTime = (): PartitionTime => ({
  latest: Number.NEGATIVE_INFINITY,
  latestStamp: Number.NaN,
  onTimeFrom: Number.NaN,
  highest: Number.NEGATIVE_INFINITY,
  gapMs: 0,
  gapEnd: Number.NaN,
  doubtedFrom: Number.NaN,
  doubtedTo: Number.NaN,
});

export class PartitionClocks {
  isFile = false;
  /** Whether rejected rows have their own times, and their keys or else -1. */
  knowsRejected = false;
  /** By row: see `STAND_INS`. */
  standsIn = new Uint8Array(0);
  /** The keys whose times have been replaced by ones that are not near them. */
  readonly bad = new Set<number>();
  private states = new Uint8Array(0);
  /** The partition's time at a key's last reading, or at the first that did not move its clock. NaN for most good ones. */
  private since = new Float64Array(0);
  /** By key: how far a fast clock is ahead. */
  readonly leads = new Map<number, number>();
  private rows!: Rows;
  private keys = 0;
  private end = 0;
  private partition = 0;
  private now = Number.NaN;
  /** How many more leaps led to `doubtedTo` than elsewhere. It is not saved, or every reading would change the header. */
  private support = 0;
  private prunedAt = Number.NaN;

  constructor(
    readonly own = new Clocks(),
    public time = unknownTime(),
  ) {}

  /** For readings that come one partition after another. */
  enter(partition: number): void {
    if (partition !== this.partition) [this.partition, this.time] = [partition, unknownTime()];
  }

  /** Must precede `step` for these rows, whose key ids are below `keys`. */
  use(rows: Rows, keys: number, from: number, to: number): void {
    this.reserve(keys);
    [this.rows, this.keys, this.end] = [rows, keys, to];
    if (to > this.standsIn.length) this.standsIn = grown(this.standsIn, roomFor(to));
    this.standsIn.fill(STAND_INS.NONE, from, to);
  }

  /** Fills `step`, and returns for how many rows. That is all, unless it `mayWait` at a leap for more. */
  advance(readings: ClockedReadings, keys: number, step: Float64Array, mayWait = false): number {
    const { length, key, band, time, doubt, stamp } = readings;
    this.use(readings, keys, 0, length);
    for (let row = 0; row < length; row++) {
      if (mayWait && this.waitsAt(row, stamp[row]! || Number.NaN)) return row;
      if (band[row] === REJECTED) step[row] = this.stepOfRejected(row, stamp[row]! || Number.NaN);
      else step[row] = this.step(row, key[row]!, time[row]!, doubt[row]!, stamp[row]! || Number.NaN);
    }
    return length;
  }

  /** Asked before `step`: whether a row's step depends on rows that have not come yet. */
  waitsAt(row: number, stamp: number): boolean {
    return row + ASKED_ROWS > this.end && this.mayBeFalse(row, stamp) && this.isUnexplained(row, stamp);
  }

  /** As `Clocks.step`. Where the key's clock is bad, it goes by the partition's, and puts that time into the row. */
  step(row: number, key: number, time: number, doubt: number, stamp: number): number {
    const own = doubt === DOUBTS.FAST ? this.stepOfFast(key, time, stamp) : this.own.step(key, time, doubt);
    const known = this.time;
    if (time > known.highest && doubt === DOUBTS.NONE) known.highest = time;
    const isPlain =
      own > 0 && this.states[key] === GOOD && time >= known.highest - FAR_BEHIND_MS && time >= UPTIMES_END;
    if (!isPlain)
      return this.stepOfSuspect(row, key, doubt === DOUBTS.UNREADABLE ? Number.NaN : time, doubt, own, stamp);
    return time > known.latest ? this.moveOn(row, key, time, doubt, own, stamp) : own;
  }

  /** It moves no clock, but ends a silence. So a time that is shown to be false is taken from the row. */
  stepOfRejected(row: number, stamp: number): number {
    const { key, time } = this.rows;
    if (!this.mayBeFalse(row, stamp)) return ODD;
    const { keys, wasWrong } = this.dissentAfter(row, this.own.newestOf(key[row]!));
    if (keys > 0 || wasWrong || this.isSudden(key[row]!, time[row]!, stamp)) time[row] = Number.NaN;
    return ODD;
  }

  /** What must be saved of a key, if anything. */
  savedOf(key: number): [state: number, since: number, lead: number] | undefined {
    const lead = (this.leads.size > 0 && this.leads.get(key)) || 0;
    const since = this.since[key] ?? Number.NaN;
    return lead === 0 && Number.isNaN(since) ? undefined : [this.states[key]!, since, lead];
  }

  /** After the key's own clock. */
  restore(key: number, state = GOOD, since = Number.NaN, lead = 0): void {
    this.reserve(key + 1);
    [this.states[key], this.since[key]] = [state, since];
    if (lead > 0) this.leads.set(key, lead);
    else this.leads.delete(key);
    if (state >= STOPPED && this.isOff(key)) this.bad.add(key);
    else this.bad.delete(key);
  }

  /** Takes from `bad` the keys that have sent nothing for a day. The cost does not grow with the number of calls. */
  prune(): void {
    const now = Math.max(this.time.latest, this.now || this.time.latest);
    if (Math.abs(now - this.prunedAt) < MINUTE_MS) return;
    this.prunedAt = now;
    for (const key of this.bad) if (now - this.since[key]! > DAY_MS) this.bad.delete(key);
  }

  private reserve(keys: number): void {
    const { length } = this.states;
    this.own.reserve(keys);
    if (keys <= length) return;
    this.states = grown(this.states, keys * 2);
    this.since = grown(this.since, keys * 2).fill(Number.NaN, length);
  }

  private isOff(key: number): boolean {
    return !(Math.abs(this.since[key]! - this.own.newestOf(key)) <= LEAP_MS);
  }

  /** For a time past the partition's. Gives the key's step, less what its clock was set forward by. */
  private moveOn(row: number, key: number, time: number, doubt: number, own: number, stamp: number): number {
    const known = this.time;
    if (time - known.latest > LEAP_MS) return this.leap(row, key, time, doubt, own, stamp);
    if (doubt !== DOUBTS.NONE) return own;
    if (this.leads.size > 0) this.leads.delete(key);
    this.moveTo(time, stamp);
    return own;
  }

  private moveTo(time: number, stamp: number): void {
    const known = this.time;
    if (!(stamp - time <= ON_TIME_MS && stamp >= known.onTimeFrom)) known.onTimeFrom = stamp;
    known.latest = time;
    known.latestStamp = stamp;
  }

  /** `moveOn` for a time far past the partition's. It is a method of its own so that V8 inlines the usual case. */
  private leap(row: number, key: number, time: number, doubt: number, own: number, stamp: number): number {
    const known = this.time;
    if (doubt !== DOUBTS.NONE && own <= LEAP_MS) return own;
    const lead = Math.min(this.leads.get(key) ?? 0, time - known.latest);
    if (lead > 0) this.leads.set(key, lead);
    const at = time - lead;
    const isDoubted = this.isDoubted(time, lead, stamp);
    const dissent = isDoubted ? this.dissentAfter(row, time - own) : undefined;
    if (dissent?.wasWrong && !this.isUsual(own)) return this.own.undo(key, time - own);
    if (!dissent?.keys) {
      const mayBeSlow = isDoubted && known.latest === Number.NEGATIVE_INFINITY && known.highest - at > LEAP_MS;
      if (doubt !== DOUBTS.NONE || ((dissent?.isCutShort || mayBeSlow) && this.staysInDoubt(key, time, at, own)))
        return own;
      if (at - known.latest > LEAP_MS) [known.gapMs, known.gapEnd] = [at - known.latest, at];
      this.moveTo(at, stamp);
      return own;
    }
    const isSure = dissent.isInterleaved && (dissent.keys > 1 || dissent.time - known.latest <= LEAP_MS);
    if (!isSure && dissent.keys < MANY_KEYS) return own;
    const now = Math.max(known.latest, dissent.time);
    this.leads.set(key, time - now);
    this.own.hasJumped = true;
    return own > LEAP_MS && !this.isUsual(own) ? Math.max(0, own - (at - now)) : own;
  }

  private stepOfFast(key: number, time: number, stamp: number): number {
    const isSudden = this.isSudden(key, time, stamp);
    const step = this.own.step(key, time, isSudden ? DOUBTS.SUDDEN : DOUBTS.FAST);
    if (isSudden ? step !== ODD : Number.isNaN(step) && time - stamp > LEAP_MS) this.leads.set(key, time - stamp);
    return step;
  }

  /** Whether a clock leaps ahead of stamps that have been telling the time. */
  private isSudden(key: number, time: number, stamp: number): boolean {
    const { latestStamp, onTimeFrom } = this.time;
    const leaps = time - stamp > LEAP_MS && time - this.own.newestOf(key) > LEAP_MS;
    return leaps && latestStamp - onTimeFrom >= LIVE_MS && !this.leads.has(key);
  }

  private isDoubted(time: number, lead: number, stamp: number): boolean {
    return time - lead - this.time.latest > LEAP_MS && !(Math.abs(stamp - time) <= ON_TIME_MS);
  }

  /** Whether a key's step is like the gap that has just been, as in a series with long steps. */
  private isUsual(own: number): boolean {
    const { latest, gapMs, gapEnd } = this.time;
    return latest - gapEnd <= LEAP_MS && Math.abs(own - gapMs) <= LEAP_MS;
  }

  /** Whether a row leaps past both its partition's time and its key's, in a way that neither its stamp nor a habit explains. */
  private mayBeFalse(row: number, stamp: number): boolean {
    const { latest, highest } = this.time;
    const time = this.rows.time[row]!;
    if (!(time - (latest === Number.NEGATIVE_INFINITY ? highest : latest) > LEAP_MS)) return false;
    const key = this.rows.key[row]!;
    if (this.rows.band[row] === REJECTED && !(this.knowsRejected && key >= 0)) return false;
    const own = time - this.own.newestOf(key);
    const isGood = this.states[key]! < STOPPED;
    return own > LEAP_MS && isGood && !this.isUsual(own) && this.isDoubted(time, this.leads.get(key) ?? 0, stamp);
  }

  private isUnexplained(row: number, stamp: number): boolean {
    const [key, time] = [this.rows.key[row]!, this.rows.time[row]!];
    const before = this.own.newestOf(key);
    // Only other keys can show a short leap to be false, and a long one past its stamp is odd.
    const isOpen = time - before > HOUR_MS ? !(time - stamp > HOUR_MS) : this.keys > 1;
    return isOpen && !this.isSudden(key, time, stamp) && this.dissentAfter(row, before).isCutShort;
  }

  /** For a leap that the rows at hand do not explain. It is a gap if it is like the last, or once its key has gone on alone. */
  private staysInDoubt(key: number, time: number, at: number, own: number): boolean {
    const known = this.time;
    if (Number.isFinite(known.gapMs) && at - known.gapEnd <= 2 * known.gapMs) return false;
    const from = Math.max(0, known.latest);
    if (known.doubtedFrom !== from || this.support < 0)
      [known.doubtedFrom, known.doubtedTo, this.support] = [from, at, 0];
    const [before, after] = [at - own - known.doubtedTo, at - known.doubtedTo];
    if (before >= 0 && before <= LEAP_MS && after >= LEAP_MS / 2) return false;
    // It was ahead already when another key last moved the partition's clock.
    if (before < 0 && from > 0 && at - own - from > LEAP_MS) this.leads.set(key, time - from);
    this.support += Math.abs(after) <= LEAP_MS ? 1 : -1;
    return true;
  }

  /** Only keys whose clocks have run so far, and not ahead, are asked. */
  private dissentAfter(from: number, before: number) {
    const { key, band, time, doubt } = this.rows;
    const isAsked = (row: number) =>
      band[row] !== REJECTED &&
      doubt?.[row] !== DOUBTS.UNREADABLE &&
      time[row]! >= Math.max(this.time.latest, this.time.highest - FAR_BEHIND_MS) &&
      time[row]! > this.own.newestOf(key[row]!) &&
      this.states[key[row]!] === GOOD &&
      !this.leads.has(key[row]!);
    return dissentAfter(this.rows, [from, this.end], before, isAsked);
  }

  private stepOfSuspect(row: number, key: number, time: number, doubt: number, given: number, stamp: number): number {
    const { states, since } = this;
    const before = states[key]!;
    if (given === ODD && before < STOPPED && !Number.isNaN(time)) return ODD;
    const isFarBehind = time < this.time.highest - FAR_BEHIND_MS;
    const mayBeAstray = isFarBehind || (time < UPTIMES_END && time < stamp - FAR_BEHIND_MS && !this.isFile);
    const like = mayBeAstray ? this.uptimeStateOf(key, time, given, stamp) : GOOD;
    // A coarse clock that turns during a gap shows only a part of it.
    const isCoarse = before >= STOPPED && time - given < this.time.latest && time - this.time.latest > ON_TIME_MS;
    const runs = given > 0 && like === GOOD && time > this.time.latest && !isCoarse;
    const own = runs ? this.moveOn(row, key, time, doubt, given, stamp) : given;
    const now = this.nowAt(stamp);
    const state = like === GOOD ? this.stateOf(key, time, own, now, stamp) : like;
    const passed = now - since[key]!;
    states[key] = state;
    if (state === GOOD || state === LIKE_UPTIME)
      since[key] = mayBeAstray ? this.markOf(isFarBehind, stamp) : Number.NaN;
    else if (state === 1 || state >= STOPPED || now < since[key]!) since[key] = now;
    if (state < STOPPED && before < STOPPED) return state === LIKE_UPTIME ? ODD : own;

    if (state < STOPPED) this.bad.delete(key);
    else this.standIn(row, key, now, own);
    this.own.hasJumped = true;
    return passed > 0 && passed < YEAR_MS && (before >= STOPPED || state === STOPPED) ? passed : 0;
  }

  private standIn(row: number, key: number, now: number, own: number): void {
    this.rows.time[row] = this.now = now;
    this.standsIn[row] = this.isFile && now !== this.time.latest ? STAND_INS.FILE_STAMP : STAND_INS.TIME;
    if (own === ODD) this.own.oddTimes--;
    if (this.isOff(key)) this.bad.add(key);
  }

  /** The stamps carry the partition's clock on while no key's does. A view of a file has none, so there they are a last resort. */
  private nowAt(stamp: number): number {
    const { latest, latestStamp } = this.time;
    if (latest === Number.NEGATIVE_INFINITY) return Math.floor(stamp);
    const waited = Math.floor(stamp - latestStamp);
    if (!(waited >= (this.isFile ? LEAP_MS : STILL.ms))) return latest;
    return latest < UPTIMES_END ? Math.floor(stamp) : latest + waited;
  }

  /** What the next step of a clock that may be an uptime is measured against: the other keys' time, or else the stamp. */
  private markOf(isFarBehind: boolean, stamp: number): number {
    return isFarBehind ? this.nowAt(stamp) : stamp;
  }

  /** For a time that is far behind the other keys' or its stamp. */
  private uptimeStateOf(key: number, time: number, own: number, stamp: number): number {
    const { highest, latest } = this.time;
    const [state, since] = [this.states[key]!, this.since[key]!];
    if (state >= STOPPED) return ASTRAY;
    if (!(own > 0)) return GOOD;
    const isFarBehind = time < highest - FAR_BEHIND_MS;
    // Where readings are grouped by key, the partition's clock stands still meanwhile, and so no key goes astray.
    const othersMs = time < latest - FAR_BEHIND_MS ? latest - since : 0;
    if (othersMs > 0 && (time < FAR_BEHIND_MS || own > othersMs * ASTRAY_SPEED)) return ASTRAY;
    // Old readings that are replayed run faster than their stamps too, so the pace must be that of seconds or milliseconds.
    const passed = this.markOf(isFarBehind, stamp) - since;
    const hasPace = (pace: number) => passed >= 500 && Math.abs(own / pace - passed) <= passed / 10;
    if (hasPace(1000) || (time < FAR_BEHIND_MS && hasPace(1))) return state === LIKE_UPTIME ? ASTRAY : LIKE_UPTIME;
    const isUntested = !(passed >= 0) || (latest === Number.NEGATIVE_INFINITY && state !== LIKE_UPTIME);
    return isFarBehind && isUntested && own > LEAP_MS ? LIKE_UPTIME : GOOD;
  }

  private stateOf(key: number, time: number, own: number, now: number, stamp: number): number {
    const state = this.states[key]!;
    const isMissing = Number.isNaN(time);
    const isStalled = own === 0 || isMissing;
    if (state === ASTRAY) return isMissing || own === ODD ? ASTRAY : GOOD;
    if (state >= STOPPED) return isStalled || own === ODD ? STOPPED : state === STOPPED ? MOVED_ONCE : GOOD;
    if (Number.isNaN(now)) return GOOD;
    if (!isStalled) return time % MINUTE_MS === 0 && !this.isFile ? this.stateAtMinute(key, time, own, stamp) : GOOD;
    const count = state === LIKE_UPTIME ? 1 : Math.min(state + 1, STILL.missing);
    const isLong = count >= (isMissing ? STILL.missing : STILL.repeats) && now - this.since[key]! >= STILL.ms;
    return isLong ? STOPPED : count;
  }

  /** A clock in whole minutes or hours may turn before it is seen to stand still, and then outruns its stamps. */
  private stateAtMinute(key: number, time: number, own: number, stamp: number): number {
    if (Number.isNaN(own)) return stamp - time > ON_TIME_MS && stamp - time < HOUR_MS ? 1 : GOOD;
    const since = this.since[key]!;
    const outruns = since > time - own && since <= time && stamp >= time && own - (stamp - since) > ON_TIME_MS;
    return outruns && own % MINUTE_MS === 0 ? STOPPED : GOOD;
  }
}
