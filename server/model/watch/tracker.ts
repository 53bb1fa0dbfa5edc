// The one episode machine, for all kinds of watch, live and in windows.

import type { CloseReason } from '../../../shared/episode-event.ts';
import { holdMsOf, kindOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { PREFETCHED_ROWS, roomFor } from '../../base/typed-arrays.ts';
import { REJECTED } from '../batch.ts';
import { ODD } from '../clocks.ts';
import type { CompiledRule } from '../route.ts';
import { RangeTest } from './range.ts';
import { SilenceTest } from './silence.ts';
import { EpisodeTable, NONE } from './table.ts';
import { holds, NO_ID, StuckTest, type Test, VERDICTS, type WatchedReadings, WhenTest } from './test.ts';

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

  /** Carries the episodes on through some rows. */
  track(readings: WatchedReadings, from = 0, to = readings.length): void {
    const { table, silence } = this;
    const { subject, band, unless } = readings;
    if (verdicts.length < to) verdicts = new Uint8Array(roomFor(to));
    const judged = verdicts;
    this.test.judge(readings, from, to, judged);
    for (let row = from; unless && !silence && row < to; row++)
      if (holds(unless[row]!, band[row]!)) judged[row] = SKIPPED;
    for (let row = from; row < to; row += PREFETCHED_ROWS) {
      const end = Math.min(to, row + PREFETCHED_ROWS);
      table.makeRoom(end - row);
      table.prefetch(subject, row, end);
      this.run(readings, judged, row, end);
    }
  }

  /** Time has passed with nothing to read. */
  wait(ms: number): void {
    this.silence?.clock.wait(ms);
    if (this.silence) this.ripenSilences(this.silence, NONE);
  }

  /** No more readings will come. */
  end(): void {
    this.silence?.clock.endDoubt();
    this.wait(0);
  }

  /** Closes an episode for a reason that is no reading. */
  close(slot: number, reason: CloseReason, row = NONE): void {
    this.silence?.measure(slot);
    this.silence?.queue.remove(slot);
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

  private ripenSilences(silence: SilenceTest, row: number): void {
    if (this.isPaused) return;
    for (let slot = silence.takeDue(this.holdMs); slot !== NONE; slot = silence.takeDue(this.holdMs))
      this.ripen(slot, row);
  }

  /**
   * A reading that is rejected or has an odd time is passed over, but is a sign of life of a key that has had a reading.
   * One long loop, with its columns at hand, is faster than several short methods.
   */
  private run(readings: WatchedReadings, judged: Uint8Array, from: number, to: number): void {
    const { table, test, silence, listener, holdMs } = this;
    const { countsAtClose, noGroup = NO_ID } = test;
    const { subject, band, step, standsIn, time, group } = readings;
    const { start, durationMs, skippedMs, counts, group: groups } = table;
    for (let row = from, mayPassFrom = from; row < to; row++) {
      const isRejected = band[row] === REJECTED;
      const stepMs = step[row]!;
      if (silence === undefined ? isRejected || stepMs === ODD : subject[row] === NONE) continue;

      let slot = table.slotOf(subject[row]!);
      silence?.hear(readings, row, slot);
      let opens = judged[row] === INSIDE;
      if (slot === NONE) {
        opens &&= !isRejected;
        if (opens) slot = table.add(subject[row]!);
        else if (silence === undefined) row = table.nextRow(subject, judged, INSIDE, row + 1, to) - 1;
        else if (row >= mayPassFrom) {
          this.ripenSilences(silence, row);
          mayPassFrom = table.nextRow(subject, judged, INSIDE, row + 1, to);
          if (silence.passUpTo(mayPassFrom, holdMs)) row = mayPassFrom - 1;
        }
      } else if (judged[row] === SKIPPED || (group[row] === noGroup && test.needsGroup!(readings, row, table, slot))) {
        opens = false;
        if (stepMs > 0) skippedMs[slot]! += stepMs;
      } else {
        // Without a step, the duration runs from the start, so a stamp that steps back shortens it.
        const elapsed = time[row]! - start[slot]!;
        if (stepMs >= 0) durationMs[slot]! += stepMs + skippedMs[slot]!;
        else if (elapsed >= 0) durationMs[slot] = elapsed;
        else if (elapsed < 0) durationMs[slot] = 0;
        else if (Number.isNaN(start[slot])) start[slot] = time[row]!;
        skippedMs[slot] = 0;
        // It may have opened before its key's clock was found to be bad.
        if (standsIn[row]! > 0 && counts[slot] === 0 && silence === undefined)
          start[slot] = table.shownStart[slot] = time[row]! - durationMs[slot]!;
        const reason = test.follow(readings, row, table, slot);
        if (counts[slot] === 0 && durationMs[slot]! >= holdMs && (reason === undefined || countsAtClose))
          this.ripen(slot, row);
        if (reason === undefined) opens = false;
        else {
          if (counts[slot] !== 0) listener.closed(this, slot, row, reason);
          if (!opens) table.remove(slot);
        }
      }
      if (opens) {
        start[slot] = time[row]!;
        durationMs[slot] = skippedMs[slot] = counts[slot] = 0;
        if (!isRejected) groups[slot] = group[row]!;
        test.begin(readings, row, table, slot);
        listener.opened(table, slot, row);
        if (holdMs === 0) this.ripen(slot, row);
      }
      if (silence !== undefined) this.ripenSilences(silence, row);
    }
  }

  ripen(slot: number, row: number): void {
    this.table.counts[slot] = 1;
    this.listener.counts(this, slot, row);
  }
}
