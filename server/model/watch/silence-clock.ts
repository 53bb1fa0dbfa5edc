// The partition's clock, as `silent` measures on it. In a backfill the stamps do not show a fast clock, so the keys decide.

import { YEAR_MS } from '../../../shared/time-units.ts';
import { isBootTime } from '../clocks.ts';
import { MANY_KEYS } from '../leap.ts';
import { FAR_BEHIND_MS, UPTIMES_END } from '../partition-clocks.ts';
import type { SilenceQueue } from './silence-queue.ts';
import { type EpisodeTable, NONE } from './table.ts';
import type { WatchedReadings } from './test.ts';

/** A leap was a gap if nothing has followed it for so much longer than is usual. */
const DOUBT_MS = 3000;

/** Too short to show in a duration, but not lost when added to a time. */
const INSTANT_MS = 2 ** -8;

/** A leap that may be a gap or a fast clock. The clock has not made it. */
interface Doubt {
  /** Where the clock stood. Keys that are heard meanwhile are heard later than this. */
  since: number;
  to: number;
  /** How many of the keys in the queue have made it. */
  keys: number;
  /** Whether it agrees with its stamp, so that it is rather the other keys' clocks that may be slow. */
  isOnTime?: boolean;
  /** Whether only one new key has made it, among many that have not. That silences nobody. */
  isAlone?: boolean;
}

/** A first time, which may be a fast clock's. */
interface Beginning {
  at: number;
  stamp: number;
  /** How many more keys began near it than behind it. */
  support: number;
}

export interface SavedClock {
  /** The newest sound time, and never ahead of that reading's stamp. Null until there is one. */
  newest: number | null;
  /** The time spent caught up since. */
  idleMs: number;
  /** The last such time that a reading ended. */
  usualIdleMs?: number;
  doubt?: Doubt;
  beginning?: Beginning;
  /** Whether it began with a time that did not agree with its stamp, and so may be a slow clock's. */
  mayBeSlow?: true;
  /** The stamp of the first reading of a slow clock since it reached this time. */
  carried?: { from: number; stamp: number };
}

export class SilenceClock {
  newest = Number.NaN;
  idleMs = 0;
  doubt: Doubt | undefined = undefined;
  beginning: Beginning | undefined = undefined;
  /** A move by more than this might make keys silent. */
  leapMs = 0;
  /** Set when episodes have changed with no reading of their keys, so that all must be saved again. */
  hasChangedAll = false;
  private usualIdleMs = 0;
  private mayBeSlow: SavedClock['mayBeSlow'] = undefined;
  private carried: SavedClock['carried'] = undefined;
  private hasMoved = false;

  constructor(
    private readonly table: EpisodeTable,
    private readonly queue: SilenceQueue,
  ) {}

  get now(): number {
    return (this.newest || 0) + this.idleMs;
  }

  /** The earliest time at which a key can be heard. */
  get hearsFrom(): number {
    return this.doubt === undefined ? this.now : Math.max(this.now, this.doubt.since + INSTANT_MS);
  }

  save(): SavedClock {
    const { newest, idleMs, usualIdleMs, doubt, beginning, mayBeSlow, carried } = this;
    return { newest: Number.isNaN(newest) ? null : newest, idleMs, usualIdleMs, doubt, beginning, mayBeSlow, carried };
  }

  restore({ newest, idleMs, usualIdleMs = 0, doubt, beginning, mayBeSlow, carried }: SavedClock): void {
    [this.newest, this.idleMs, this.usualIdleMs] = [newest ?? Number.NaN, idleMs, usualIdleMs];
    [this.doubt, this.beginning, this.mayBeSlow, this.carried] = [doubt, beginning, mayBeSlow, carried];
  }

  /** Takes a reading's sound time, and gives what that is on this clock. `slot` is that of its key's episode, or `NONE`. */
  hear(readings: WatchedReadings, row: number, slot: number, given: number): number {
    let at = given;
    if (given - this.now > this.leapMs) at = this.hearAhead(readings, row, slot, given);
    else if (this.doubt !== undefined || this.beginning !== undefined) this.hearBehind(readings, row, given);
    if (given < this.newest - this.leapMs) this.carry(readings.stamp[row]!);
    this.moveTo(at);
    return at;
  }

  /** A time less what its key's clock is known to be fast by. */
  withoutLead(slot: number, time: number, given: number): number {
    const lead = this.leadOf(slot);
    return lead > this.leapMs && given - this.now > this.leapMs ? Math.min(given, time - lead) : given;
  }

  moveTo(at: number): void {
    if (at <= this.newest) return;
    // The setting of a clock is no time that has passed.
    if (!(at - this.newest <= (isBootTime(this.newest) ? YEAR_MS : FAR_BEHIND_MS))) this.setTo(at);
    if (this.idleMs > 0) this.usualIdleMs = this.idleMs;
    this.newest = at;
    this.idleMs = 0;
    this.hasMoved = true;
  }

  /** A stretch in which a reading has moved the clock is left out, since part of it came before that. */
  wait(ms: number): void {
    if (!this.hasMoved) this.idleMs += ms;
    if (ms > 0) this.hasMoved = false;
    const { doubt } = this;
    if (!doubt) return;
    const quietMs = Math.min(this.idleMs, this.now - doubt.since);
    const isQuiet = !doubt.isOnTime && quietMs >= DOUBT_MS + 2 * this.usualIdleMs;
    if (isQuiet || this.hasLasted(doubt, this.now)) this.endDoubt();
  }

  /** Takes a leap that is still in doubt for a gap. */
  endDoubt(): void {
    if (this.doubt && !this.doubt.isAlone) this.leapTo(this.doubt.to);
  }

  /** For a time that is beyond doubt. */
  leapTo(at: number): void {
    if (!(at <= this.newest)) this.moveTo(this.acceptGap(at));
  }

  private hearAhead(readings: WatchedReadings, row: number, slot: number, given: number): number {
    const { time, step, standsIn, stamp, tested: early } = readings;
    const { table, now, leapMs } = this;
    const at = this.withoutLead(slot, time[row]!, given);
    const isOnTime = early[row] === 0 && !standsIn[row];
    if (Number.isNaN(this.newest) && !isOnTime)
      [this.beginning, this.mayBeSlow] = [{ at, stamp: stamp[row]! || 0, support: 1 }, true];
    if (Number.isNaN(this.newest) || at - now > FAR_BEHIND_MS) return at;
    if (isOnTime && at - now > leapMs && !(this.mayBeSlow && slot === NONE)) return this.acceptGap(at);
    if (this.doubt && at < given && table.heardAt[slot]! > this.doubt.since) {
      if (given - at <= this.doubt.to - this.doubt.since) this.doubt.to = given;
      return this.hasLasted(this.doubt, at) ? this.acceptGap(this.doubt.to) : at;
    }
    if (at - now <= leapMs) return at;
    // A key's first time may be an uptime, and a stand-in may change its source. Neither says that time has passed.
    const isUptime = slot === NONE && at < UPTIMES_END && Number.isNaN(step[row]);
    const isSet = standsIn[row]! > 0 && at - now - step[row]! > leapMs;
    if (isSet && this.doubt?.isOnTime) this.setTo(at);
    if (isUptime || isSet) return this.newest;

    const isAlone = !this.doubt && !isOnTime && slot === NONE && this.queue.size >= MANY_KEYS;
    this.doubt ??= { since: now, to: at, keys: 0 };
    [this.doubt.to, this.doubt.isOnTime, this.doubt.isAlone] = [at, isOnTime, isAlone];
    if (slot !== NONE && !table.counts[slot]) this.doubt.keys++;
    return this.doubt.keys * 2 > this.queue.size ? this.acceptGap(at) : this.newest;
  }

  private hearBehind({ step, standsIn, stamp }: WatchedReadings, row: number, at: number): void {
    const { newest, leapMs, beginning } = this;
    const isNear = at >= newest - leapMs;
    const runs = !standsIn[row] && step[row] !== 0 && at >= newest - FAR_BEHIND_MS;
    if (isNear && this.doubt?.isOnTime) this.setTo(this.doubt.to);
    // The keys that leapt have fast clocks, as their leads now say.
    else if (isNear && runs) this.doubt = undefined;
    if (!beginning || !runs) return;
    if (newest - beginning.at > leapMs) {
      this.beginning = undefined;
      // A slow clock keeps pace with its stamps, and a backfill does not.
      if (stamp[row]! - beginning.stamp < leapMs / 2) this.mayBeSlow = undefined;
    } else if (Number.isNaN(step[row])) beginning.support += isNear ? 1 : -1;
    if (beginning.support >= 0) return;
    this.setTo(at);
    this.beginning = { ...beginning, at, support: 1 };
  }

  /** While only slow clocks are heard, their stamps show what a worker counts as time spent caught up. */
  private carry(stamp: number): void {
    if (!(stamp > 0)) return;
    if (this.carried?.from !== this.newest) this.carried = { from: this.newest, stamp };
    this.idleMs = Math.max(this.idleMs, stamp - this.carried.stamp);
  }

  /** Keys whose clocks may be slow have a whole silence to show that. */
  private hasLasted({ since, isOnTime, isAlone }: Doubt, now: number): boolean {
    return !isAlone && now - since > this.leapMs * (isOnTime ? 2 : 1);
  }

  /** Keys that were heard after the gap, while the clock stood before it, are moved past it. Returns `to`. */
  private acceptGap(to: number): number {
    const { table, queue, now, leapMs } = this;
    const since = this.doubt?.since ?? Number.POSITIVE_INFINITY;
    const { slots } = queue;
    const moved = slots.filter((slot) => {
      const lead = this.leadOf(slot);
      return lead !== 0 && (table.heardAt[slot]! > since || (lead > leapMs && Math.abs(to - now - lead) <= leapMs));
    });
    for (const slot of moved) table.heardAt[slot] = this.leadOf(slot) > leapMs ? Math.min(table.start[slot]!, to) : to;
    if (moved.length > 0) queue.fill(slots);
    this.hasChangedAll ||= moved.length > 0;
    this.doubt = undefined;
    return to;
  }

  /** How far a key's clock was ahead of the partition's when it was last heard. */
  private leadOf(slot: number): number {
    return (slot !== NONE && !Number.isNaN(this.newest) && this.table.start[slot]! - this.table.heardAt[slot]!) || 0;
  }

  /** As if all keys in the queue had just been heard. */
  private setTo(at: number): void {
    for (const slot of this.queue.slots) this.table.heardAt[slot] = at;
    this.hasChangedAll ||= this.queue.size > 0;
    [this.newest, this.idleMs, this.doubt] = [at, 0, undefined];
  }
}
