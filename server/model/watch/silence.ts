// The watch `silent`. Each record closes its key's episode and opens the next, which the partition's clock ripens.

import type { CloseReason } from '../../../shared/episode-event.ts';
import { HOUR_MS } from '../../../shared/time-units.ts';
import { holdMsOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { roomFor } from '../../base/typed-arrays.ts';
import { REJECTED } from '../batch.ts';
import { ODD, ON_TIME_MS } from '../clocks.ts';
import { FAR_BEHIND_MS, STAND_INS } from '../partition-clocks.ts';
import { nextRowsOf } from './next-rows.ts';
import { SilenceClock } from './silence-clock.ts';
import { SilenceQueue } from './silence-queue.ts';
import { type EpisodeTable, NONE, type NumberColumn } from './table.ts';
import { holds, type Test, VERDICTS, type WatchedReadings } from './test.ts';

const { INSIDE, OUTSIDE } = VERDICTS;

/** By row: where the partition's clock will stand. */
let clockAt = new Float64Array(0);

/** Silence is measured on the partition's clock, so that a key whose own clock is slow is not taken for silent. */
export class SilenceTest implements Test {
  readonly saved: NumberColumn[] = ['heardAt'];
  readonly countsAtClose = true;
  readonly clock: SilenceClock;
  readonly queue: SilenceQueue;
  /** Where the rows end that `clockAt` is filled for. */
  private plainEnd = 0;
  /** Of the record that was heard last: what its time is on the partition's clock, or NaN if it is not sound. */
  private at = Number.NaN;

  constructor(private readonly table: EpisodeTable) {
    this.queue = new SilenceQueue(table);
    this.clock = new SilenceClock(table, this.queue);
  }

  /** For a table that has been filled with saved episodes. */
  resume(saved = this.clock.save()): void {
    const { table } = this;
    this.restart();
    this.clock.restore(saved);
    const waiting: number[] = [];
    table.forEachOpen((slot) => table.counts[slot] || waiting.push(slot));
    this.queue.fill(waiting);
  }

  /** For the readings of another partition, which say nothing of the keys so far. */
  restart(): void {
    this.clock.restore({ newest: null, idleMs: 0 });
    this.queue.clear();
  }

  use(watch: Watch): void {
    this.clock.leapMs = holdMsOf(watch) / 2;
  }

  judge(readings: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    const { unless, band } = readings;
    verdicts.fill(INSIDE, from, to);
    this.leaveOutShort(readings, from, to, verdicts);
    for (let row = from; unless && row < to; row++)
      if (band[row] !== REJECTED && holds(unless[row]!, band[row]!)) verdicts[row] = OUTSIDE;
  }

  /** Must precede `follow` and `begin`. `slot` is that of the key's episode, or `NONE`. */
  hear(readings: WatchedReadings, row: number, slot: number): void {
    const { time, step, band, standsIn, tested: early } = readings;
    const isRejected = band[row] === REJECTED;
    const isSound = isRejected
      ? slot !== NONE && this.isSoundThoughRejected(readings, row, slot)
      : step[row] !== ODD && standsIn[row] !== STAND_INS.FILE_STAMP;
    const at = isSound
      ? time[row]! - (early[row]! > 0 && standsIn[row] === 0 ? early[row]! + ON_TIME_MS : 0)
      : Number.NaN;
    if (Number.isNaN(at)) this.at = at;
    // The time of a rejected record does not move the clock, since its key's clock has not tested it.
    else if (isRejected) this.at = this.clock.withoutLead(slot, time[row]!, at);
    else this.at = this.clock.hear(readings, row, slot, at);
  }

  /** Passes over rows that neither open nor close an episode, if no silence falls due in them. Says whether it did. */
  passUpTo(to: number, holdMs: number): boolean {
    if (to > this.plainEnd) return false;
    const at = clockAt[to - 1]!;
    if (at > this.clock.newest && this.isDueAt(Math.max(at, this.clock.now), holdMs)) return false;
    this.clock.moveTo(at);
    return true;
  }

  /** Takes from the queue an episode that has lasted so long, if there is one. */
  takeDue(holdMs: number): number {
    if (!this.isDueAt(this.clock.now, holdMs)) return NONE;
    const slot = this.queue.first;
    this.queue.remove(slot);
    this.measure(slot);
    return slot;
  }

  /** Brings an episode's duration up to the clock. */
  measure(slot: number): void {
    this.table.durationMs[slot] = Math.max(0, Math.round(this.clock.now - this.table.heardAt[slot]!));
  }

  begin({ time, band, value, standsIn }: WatchedReadings, row: number, table: EpisodeTable, slot: number) {
    const isRejected = band[row] === REJECTED;
    const { at, clock } = this;
    table.heardAt[slot] = Number.isNaN(at) ? clock.hearsFrom : Math.max(at, clock.hearsFrom);
    table.start[slot] = Number.isNaN(at) && !standsIn[row] ? Math.round(clock.newest + clock.idleMs) : time[row]!;
    // A stand-in may be from before a gap that this clock has passed.
    if (standsIn[row]! > 0) table.start[slot] = Math.max(table.start[slot]!, clock.newest || 0);
    if (!isRejected) table.value[slot] = value[row]!;
    this.queue.append(slot);
  }

  follow({ time, step, band, value }: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason {
    const isRejected = band[row] === REJECTED;
    const gap = Number.isNaN(this.at) ? Number.NaN : time[row]! - table.start[slot]!;
    const own = step[row]! >= 0 ? Math.min(gap, step[row]!) : gap;
    this.measure(slot);
    const measured = table.durationMs[slot]!;
    if (own >= 0 && (table.counts[slot] === 0 || own > measured)) table.durationMs[slot] = own;
    if (!isRejected) table.value[slot] = value[row]!;
    this.queue.remove(slot);
    return 'recovered';
  }

  private isDueAt(time: number, holdMs: number): boolean {
    const { first } = this.queue;
    return first !== NONE && time - this.table.heardAt[first]! >= holdMs;
  }

  /** Up to the first row with anything unusual about its time, a silence that is seen to be short is not opened. */
  private leaveOutShort(readings: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    const { subject, time, step, band, standsIn, tested: early } = readings;
    const { leapMs, newest, doubt, beginning } = this.clock;
    if (clockAt.length < to) clockAt = new Float64Array(roomFor(to));
    const clocks = clockAt;
    let end = from;
    let clock = doubt ? Number.NaN : newest;
    for (; end < to && time[end]! - clock <= leapMs && early[end]! <= 0 && standsIn[end] === 0; end++) {
      if (beginning && Number.isNaN(step[end])) break;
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
    const mayBeAstray = time[row]! < this.clock.newest - FAR_BEHIND_MS && this.clock.now > this.table.heardAt[slot]!;
    return elapsed >= 0 && Math.min(elapsed, early[row]!) <= HOUR_MS && !mayBeAstray;
  }
}
