// The watch `silent`. Each record closes its key's episode and opens the next, which the partition's clock ripens.

import type { CloseReason } from '../../../shared/episode-event.ts';
import { HOUR_MS, YEAR_MS } from '../../../shared/time-units.ts';
import { REJECTED } from '../batch.ts';
import { FAR_BEHIND_MS, isBootTime, ODD } from '../clocks.ts';
import { type EpisodeTable, NONE, type NumberColumn } from './table.ts';
import { holds, type Test, VERDICTS, type WatchedReadings } from './test.ts';

const { INSIDE, OUTSIDE } = VERDICTS;
/** In place of a neighbour: the slot is not in the queue. */
const UNLISTED = -2;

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
  private newest = Number.NaN;
  private idleMs = 0;
  private hasMoved = false;
  /** Of the rejected record that has just closed an episode, and opens the next. */
  private isRejectedTimeSound = false;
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

  judge({ unless, band }: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    verdicts.fill(INSIDE, from, to);
    for (let row = from; unless && row < to; row++)
      if (band[row] !== REJECTED && holds(unless[row]!, band[row]!)) verdicts[row] = OUTSIDE;
  }

  /** Moves the clock on by a reading whose time is sound. */
  hear({ time, tested: early }: WatchedReadings, row: number): void {
    const at = time[row]! - early[row]!;
    if (!(at > this.newest) && !(Number.isNaN(this.newest) && !Number.isNaN(at))) return;
    // The setting of a clock is no time that has passed.
    if (Number.isNaN(this.newest) || (isBootTime(this.newest) && at > YEAR_MS)) this.setWaiting(at);
    this.newest = at;
    this.idleMs = 0;
    this.hasMoved = true;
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

  begin({ time, step, band, value, tested: early }: WatchedReadings, row: number, table: EpisodeTable, slot: number) {
    const isRejected = band[row] === REJECTED;
    const own = (isRejected ? this.isRejectedTimeSound : step[row] !== ODD) ? time[row]! : Number.NaN;
    // The time of a rejected record does not move the clock, since its key's clock has not tested it.
    table.heardAt[slot] = Math.max(this.now, Number.isNaN(own) ? this.now : own - early[row]!);
    table.start[slot] = Number.isNaN(own) ? this.newest + this.idleMs : own;
    if (!isRejected) table.value[slot] = value[row]!;
    this.append(slot);
  }

  follow(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason {
    const { time, step, band, value, tested: early } = readings;
    const isRejected = band[row] === REJECTED;
    const elapsed = time[row]! - table.start[slot]!;
    if (isRejected) {
      const mayBeAstray = time[row]! < this.newest - FAR_BEHIND_MS && this.now > table.heardAt[slot]!;
      this.isRejectedTimeSound = elapsed >= 0 && Math.min(elapsed, early[row]!) <= HOUR_MS && !mayBeAstray;
    }
    const gap = (isRejected ? this.isRejectedTimeSound : step[row] !== ODD) ? elapsed : Number.NaN;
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

  private setWaiting(heardAt: number): void {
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
