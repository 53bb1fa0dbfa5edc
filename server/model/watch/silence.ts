// The watch `silent`. Each record closes its key's episode and opens the next, which the partition's clock ripens.

import type { CloseReason } from '../../../shared/episode-event.ts';
import { HOUR_MS, YEAR_MS } from '../../../shared/time-units.ts';
import { holdMsOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { REJECTED } from '../batch.ts';
import { isBootTime, ODD } from '../clocks.ts';
import { dissentAfter } from '../leap.ts';
import { FAR_BEHIND_MS, STAND_INS, UPTIMES_END } from '../partition-clocks.ts';
import { nextRowsOf } from './next-rows.ts';
import { type EpisodeTable, NONE, type NumberColumn } from './table.ts';
import { holds, type Test, VERDICTS, type WatchedReadings } from './test.ts';

const { INSIDE, OUTSIDE } = VERDICTS;
/** In place of a neighbour: the slot is not in the queue. */
const UNLISTED = -2;

/** By row: where the partition's clock will stand. */
let clockAt = new Float64Array(0);

export interface PartitionClock {
  /** The newest sound time, and never ahead of that reading's stamp. Null until there is one. */
  newest: number | null;
  /** The time spent caught up since. */
  idleMs: number;
}

/** Silence is measured on the partition's clock, so that a key whose own clock is slow is not taken for silent. */
export class SilenceTest implements Test {
  readonly saved: NumberColumn[] = ['heardAt'];
  readonly countsAtClose = true;
  /** Set when episodes have changed with no reading of their keys, so that all must be saved again. */
  hasChangedAll = false;
  private newest = Number.NaN;
  private idleMs = 0;
  private hasMoved = false;
  /** A move of the clock by more than this might make keys silent, and so is doubted. */
  private leapMs = 0;
  /** Where the judged rows end, and those that `clockAt` is filled for. */
  private end = 0;
  private plainEnd = 0;
  /** Of the record that was heard last: whether its time is sound, and what that is on the partition's clock, or NaN. */
  private isSound = false;
  private at = Number.NaN;
  /** The ends of the queue of episodes that do not count yet, longest silent first. */
  private first = NONE;
  private last = NONE;

  constructor(private readonly table: EpisodeTable) {}

  get clock(): PartitionClock {
    return { newest: Number.isNaN(this.newest) ? null : this.newest, idleMs: this.idleMs };
  }

  /** For a table that has been filled with saved episodes. */
  resume({ newest, idleMs }: PartitionClock): void {
    const { table } = this;
    this.restart();
    [this.newest, this.idleMs] = [newest ?? Number.NaN, idleMs];
    const waiting: number[] = [];
    table.forEachOpen((slot) => table.counts[slot] || waiting.push(slot));
    waiting.sort((a, b) => table.heardAt[a]! - table.heardAt[b]! || table.position[a]! - table.position[b]!);
    for (const slot of waiting) this.append(slot);
  }

  /** For the readings of another partition, which say nothing of the keys so far. */
  restart(): void {
    [this.newest, this.idleMs, this.first, this.last] = [Number.NaN, 0, NONE, NONE];
    this.table.forEachOpen((slot) => {
      this.table.earlier[slot] = UNLISTED;
    });
  }

  use(watch: Watch): void {
    this.leapMs = holdMsOf(watch) / 2;
  }

  judge(readings: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    const { unless, band } = readings;
    this.end = to;
    verdicts.fill(INSIDE, from, to);
    this.leaveOutShort(readings, from, to, verdicts);
    for (let row = from; unless && row < to; row++)
      if (band[row] !== REJECTED && holds(unless[row]!, band[row]!)) verdicts[row] = OUTSIDE;
  }

  /** Must precede `follow` and `begin`. `slot` is that of the key's episode, or `NONE`. */
  hear(readings: WatchedReadings, row: number, slot: number): void {
    const { time, step, band, standsIn, tested: early } = readings;
    const isRejected = band[row] === REJECTED;
    const isReplaced = standsIn[row]! > 0;
    this.isSound = isRejected
      ? slot !== NONE && this.isSoundThoughRejected(readings, row, slot)
      : step[row] !== ODD && standsIn[row] !== STAND_INS.FILE_STAMP;
    let at = this.isSound ? time[row]! - (early[row]! > 0 && !isReplaced ? early[row]! : 0) : Number.NaN;
    if (at - this.now > this.leapMs) at = this.afterLeap(readings, row, slot, at);
    this.at = at;
    // The time of a rejected record does not move the clock, since its key's clock has not tested it.
    if (isRejected || Number.isNaN(at) || at <= this.newest) return;
    // The setting of a clock is no time that has passed.
    const isSet = isReplaced
      ? at - this.now - step[row]! > this.leapMs
      : at - this.newest > (isBootTime(this.newest) ? YEAR_MS : FAR_BEHIND_MS);
    if (isSet || Number.isNaN(this.newest)) this.setWaiting(at);
    this.newest = at;
    this.idleMs = 0;
    this.hasMoved = true;
  }

  /** Passes over rows that neither open nor close an episode, if no silence falls due in them. Says whether it did. */
  passUpTo(to: number, holdMs: number): boolean {
    if (to > this.plainEnd) return false;
    const clock = clockAt[to - 1]!;
    if (clock === this.newest) return true;
    if (this.first !== NONE && Math.max(clock, this.now) - this.table.heardAt[this.first]! >= holdMs) return false;
    this.newest = clock;
    this.idleMs = 0;
    this.hasMoved = true;
    return true;
  }

  /** Moves the clock on by readings from before the watch began. */
  advanceTo(at: number | null): void {
    if (at === null || at <= this.newest) return;
    if (Number.isNaN(this.newest)) this.setWaiting(at);
    this.newest = at;
    this.idleMs = 0;
  }

  /** A stretch in which a reading has moved the clock is left out, since part of it came before that. */
  wait(ms: number): void {
    if (!this.hasMoved) this.idleMs += ms;
    if (ms > 0) this.hasMoved = false;
  }

  /** Takes from the queue an episode that has lasted so long, if there is one. */
  takeDue(holdMs: number): number {
    const slot = this.first;
    if (slot === NONE || this.now - this.table.heardAt[slot]! < holdMs) return NONE;
    this.unlist(slot);
    this.measure(slot);
    return slot;
  }

  /** Brings an episode's duration up to the clock. */
  measure(slot: number): void {
    this.table.durationMs[slot] = Math.max(0, this.now - this.table.heardAt[slot]!);
  }

  begin({ time, band, value, standsIn }: WatchedReadings, row: number, table: EpisodeTable, slot: number) {
    const isRejected = band[row] === REJECTED;
    const { at, now } = this;
    table.heardAt[slot] = Number.isNaN(at) ? now : Math.max(at, now);
    table.start[slot] = Number.isNaN(at) && !standsIn[row] ? this.newest + this.idleMs : time[row]!;
    if (!isRejected) table.value[slot] = value[row]!;
    this.append(slot);
  }

  follow({ time, step, band, value }: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason {
    const isRejected = band[row] === REJECTED;
    const gap = this.isSound ? time[row]! - table.start[slot]! : Number.NaN;
    const own = step[row]! >= 0 ? Math.min(gap, step[row]!) : gap;
    this.measure(slot);
    if (own >= 0 && (table.counts[slot] === 0 || own > table.durationMs[slot]!)) table.durationMs[slot] = own;
    if (!isRejected) table.value[slot] = value[row]!;
    this.unlist(slot);
    return 'recovered';
  }

  unlist(slot: number): void {
    const { earlier, later } = this.table;
    const before = earlier[slot]!;
    const after = later[slot]!;
    if (before === UNLISTED) return;
    if (before === NONE) this.first = after;
    else later[before] = after;
    if (after === NONE) this.last = before;
    else earlier[after] = before;
    earlier[slot] = UNLISTED;
  }

  private get now(): number {
    return (this.newest || 0) + this.idleMs;
  }

  /** Up to the first row with anything unusual about its time, a silence that is seen to be short is not opened. */
  private leaveOutShort(readings: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    const { subject, time, step, band, standsIn, tested: early } = readings;
    const { leapMs } = this;
    if (clockAt.length < to) clockAt = new Float64Array(to * 2);
    const clocks = clockAt;
    let end = from;
    let clock = this.newest;
    for (; end < to && time[end]! - clock <= leapMs && early[end]! <= 0 && standsIn[end] === 0; end++) {
      if (time[end]! > clock) {
        if (step[end] === ODD || band[end] === REJECTED) break;
        clock = time[end]!;
      }
      clocks[end] = clock;
    }
    this.plainEnd = end;
    const next = nextRowsOf(subject, from, end);
    for (let row = from; row < end; row++) {
      const other = next[row]!;
      if (other !== NONE && clocks[other]! - time[row]! <= leapMs && band[other] !== REJECTED && step[other] !== ODD)
        verdicts[row] = OUTSIDE;
    }
  }

  private isSoundThoughRejected({ time, tested: early }: WatchedReadings, row: number, slot: number): boolean {
    const elapsed = time[row]! - this.table.start[slot]!;
    const mayBeAstray = time[row]! < this.newest - FAR_BEHIND_MS && this.now > this.table.heardAt[slot]!;
    return elapsed >= 0 && Math.min(elapsed, early[row]!) <= HOUR_MS && !mayBeAstray;
  }

  /** The partition's time at a reading that lies well ahead of the clock. */
  private afterLeap(readings: WatchedReadings, row: number, slot: number, given: number): number {
    const { subject, time, step, standsIn, tested: early } = readings;
    const { table, now, leapMs } = this;
    const lead = this.leadOf(slot);
    const at = lead > leapMs && !standsIn[row] ? Math.min(given, time[row]! - lead) : given;
    if (at - now <= leapMs || (early[row] === 0 && !standsIn[row])) return at;
    const isFirst = Number.isNaN(this.newest);
    if (!isFirst && at - now > FAR_BEHIND_MS) return at;
    // A key's first time may be an uptime, which says nothing of the others'.
    if (!isFirst && slot === NONE && at < UPTIMES_END && Number.isNaN(step[row])) return now;
    const isAsked = (other: number) =>
      step[other] !== ODD &&
      this.leadOf(table.slotOf(subject[other]!)) <= leapMs &&
      !standsIn[other] &&
      time[other]! >= (isFirst ? at - FAR_BEHIND_MS : this.newest);
    const dissent = dissentAfter(subject, time, [row, this.end], leapMs, isAsked);
    if (isFirst) return dissent?.isInterleaved ? dissent.time : at;
    return dissent ? now : at;
  }

  /** How far a key's clock was ahead of the partition's when it was last heard. */
  private leadOf(slot: number): number {
    return (slot !== NONE && !Number.isNaN(this.newest) && this.table.start[slot]! - this.table.heardAt[slot]!) || 0;
  }

  private setWaiting(heardAt: number): void {
    this.hasChangedAll ||= this.first !== NONE;
    for (let slot = this.first; slot !== NONE; slot = this.table.later[slot]!) this.table.heardAt[slot] = heardAt;
  }

  private append(slot: number): void {
    const { earlier, later } = this.table;
    earlier[slot] = this.last;
    later[slot] = NONE;
    if (this.last === NONE) this.first = slot;
    else later[this.last] = slot;
    this.last = slot;
  }
}
