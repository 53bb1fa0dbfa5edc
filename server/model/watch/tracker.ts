// The one episode machine, for all kinds of watch, live and in windows.

import type { CloseReason } from '../../../shared/episode-event.ts';
import { holdMsOf, kindOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { PREFETCHED_ROWS } from '../../base/typed-arrays.ts';
import { REJECTED } from '../batch.ts';
import { ODD } from '../clocks.ts';
import type { CompiledRule } from '../route.ts';
import { RangeTest } from './range.ts';
import { SilenceTest } from './silence.ts';
import { EpisodeTable, NONE } from './table.ts';
import { holds, StuckTest, type Test, VERDICTS, type WatchedReadings, WhenTest } from './test.ts';

const { INSIDE, SKIPPED } = VERDICTS;
const TESTS = {
  band: RangeTest,
  above: RangeTest,
  below: RangeTest,
  when: WhenTest,
  stuck: StuckTest,
  silent: SilenceTest,
};

/** Hears of episodes by their slot, and by the row of the reading that is the cause, or `NONE`. */
export interface EpisodeListener {
  /** Fills the slot's `position` and `part`. */
  opened(table: EpisodeTable, slot: number, row: number): void;
  /** It has lasted long enough to count. */
  counts(tracker: Tracker, slot: number, row: number): void;
  /** Called only for an episode that counts, just before its slot is freed. */
  closed(tracker: Tracker, slot: number, row: number, reason: CloseReason): void;
}

let verdicts = new Uint8Array(0);

/** Follows the episodes of one watch. */
export class Tracker {
  readonly table = new EpisodeTable();
  readonly test: Test;
  readonly silence: SilenceTest | undefined;
  /** While keys may have gone on in another partition, the clock ripens no silence. */
  isPaused = false;
  private holdMs = 0;

  constructor(
    public watch: Watch,
    private readonly listener: EpisodeListener,
  ) {
    this.test = new TESTS[kindOf(watch)](this.table);
    this.silence = this.test instanceof SilenceTest ? this.test : undefined;
  }

  /** Must precede `track`. The watch may differ from the one before in all but its kind and what it tests. */
  use(watch: Watch, rule: CompiledRule): void {
    this.watch = watch;
    this.holdMs = holdMsOf(watch);
    this.test.use?.(watch, rule);
  }

  /** Carries the episodes on through some rows. A reading that is rejected or has an odd time is passed over. */
  track(readings: WatchedReadings, from = 0, to = readings.length): void {
    const { table } = this;
    const { subject, band, step, unless } = readings;
    if (verdicts.length < to) verdicts = new Uint8Array(to * 2);
    const judged = verdicts;
    this.test.judge(readings, from, to, judged);
    if (this.silence) return this.trackSilence(this.silence, readings, from, to);
    for (let row = from; unless && row < to; row++) if (holds(unless[row]!, band[row]!)) judged[row] = SKIPPED;
    for (let row = from; row < to; row++) {
      if (row % PREFETCHED_ROWS === 0) table.prefetch(subject, row, Math.min(to, row + PREFETCHED_ROWS));
      if (band[row] === REJECTED || step[row] === ODD) continue;
      const slot = table.slotOf(subject[row]!);
      if (slot !== NONE || judged[row] === INSIDE) this.take(readings, row, slot, judged[row]!);
    }
  }

  /** Time has passed with nothing to read. */
  wait(ms: number): void {
    this.silence?.wait(ms);
    if (this.silence) this.ripenSilences(this.silence, NONE);
  }

  /** Closes an episode for a reason that is no reading. */
  close(slot: number, reason: CloseReason, row = NONE): void {
    this.silence?.measure(slot);
    this.silence?.unlist(slot);
    if (this.table.counts[slot]) this.listener.closed(this, slot, row, reason);
    this.table.remove(slot);
  }

  /** Visits the open episodes that count. */
  forEachAlarm(visit: (slot: number) => void): void {
    this.table.forEachCounting((slot) => {
      this.silence?.measure(slot);
      visit(slot);
    });
  }

  /** A rejected record is a sign of life too, though only of a key that has had a reading. */
  private trackSilence(silence: SilenceTest, readings: WatchedReadings, from: number, to: number): void {
    const { subject, band, step } = readings;
    for (let row = from; row < to; row++) {
      const isRejected = band[row] === REJECTED;
      if (!isRejected && step[row] !== ODD) silence.hear(readings, row);
      const slot = subject[row] === NONE ? NONE : this.table.slotOf(subject[row]!);
      if (slot !== NONE || (!isRejected && verdicts[row] === INSIDE)) this.take(readings, row, slot, verdicts[row]!);
      this.ripenSilences(silence, row);
    }
  }

  private ripenSilences(silence: SilenceTest, row: number): void {
    if (this.isPaused) return;
    for (let slot = silence.takeDue(this.holdMs); slot !== NONE; slot = silence.takeDue(this.holdMs))
      this.ripen(slot, row);
  }

  private take(readings: WatchedReadings, row: number, slot: number, verdict: number): void {
    const { table, test } = this;
    if (slot === NONE) {
      slot = table.add(readings.subject[row]!);
    } else if (verdict === SKIPPED) {
      if (readings.step[row]! > 0) table.skippedMs[slot]! += readings.step[row]!;
      return;
    } else {
      this.lengthen(readings, row, slot);
      const reason = test.follow(readings, row, table, slot);
      if (!reason || test.countsAtClose) this.ripen(slot, row);
      if (!reason) return;
      if (table.counts[slot]) this.listener.closed(this, slot, row, reason);
      if (verdict !== INSIDE) return table.remove(slot);
    }
    table.start[slot] = readings.time[row]!;
    table.durationMs[slot] = table.skippedMs[slot] = table.counts[slot] = 0;
    if (readings.band[row] !== REJECTED) table.group[slot] = readings.group[row]!;
    test.begin(readings, row, table, slot);
    this.listener.opened(table, slot, row);
    this.ripen(slot, row);
  }

  /**
   * Where there is no step, the duration runs from the start: a reading without a time leaves it as it is, and a stamp
   * that steps back shortens it, though an episode goes on counting.
   */
  private lengthen({ time, step }: WatchedReadings, row: number, slot: number): void {
    const { start, durationMs, skippedMs } = this.table;
    const elapsed = time[row]! - start[slot]!;
    if (step[row]! >= 0) durationMs[slot]! += step[row]! + skippedMs[slot]!;
    else if (!Number.isNaN(elapsed)) durationMs[slot] = Math.max(elapsed, 0);
    else if (Number.isNaN(start[slot])) start[slot] = time[row]!;
    skippedMs[slot] = 0;
  }

  private ripen(slot: number, row: number): void {
    const { table } = this;
    if (table.counts[slot] !== 0 || !(table.durationMs[slot]! >= this.holdMs)) return;
    table.counts[slot] = 1;
    this.listener.counts(this, slot, row);
  }
}
