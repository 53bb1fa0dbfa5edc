// What a kind of watch tells the episode machine: which readings enter an episode, and which leave it.

import type { CloseReason } from '../../../shared/episode-event.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { REJECTED } from '../batch.ts';
import { ODD } from '../clocks.ts';
import type { CompiledRule, Routable } from '../route.ts';
import { nextRowsOf } from './next-rows.ts';
import { type EpisodeTable, NONE, type NumberColumn } from './table.ts';

/** Routed readings. Groups are ids of the rule's table, or all `NONE`. */
export interface WatchedReadings extends Routable {
  /** The ids that episodes are kept under. `NONE` for a rejected record without a key. */
  subject: Int32Array;
  /** Epoch milliseconds, or NaN. */
  time: Float64Array;
  /** See `PartitionClocks`, for both. Steps are all NaN where the source has no time field. */
  step: Float64Array;
  standsIn: Uint8Array;
  /** Only for `silent`. See `ClockedReadings`. */
  stamp: Float64Array;
  /** The watch's inputs; see `inputsOfWatch`. Without one, `tested` is the value. */
  tested: Float64Array;
  unless: Float64Array | undefined;
}

export const VERDICTS = { OUTSIDE: 0, INSIDE: 1, SKIPPED: 2 };
const { OUTSIDE, INSIDE, SKIPPED } = VERDICTS;

/** No reading has it, not even where all groups are `NONE`. */
export const NO_ID = -2;

export interface Test {
  /** The columns that it needs again after a restart, beside `start`, `position` and `value`. */
  readonly saved: NumberColumn[];
  /** False if only a reading that keeps an episode open can make it count. */
  readonly countsAtClose: boolean;
  /** Where limits depend on the group: the id that a reading without one has. */
  readonly noGroup?: number;
  use?(watch: Watch, rule: CompiledRule): void;
  /** Whether an open episode skips a row that has `noGroup`. */
  needsGroup?(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): boolean;
  judge(readings: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void;
  /** Fills in the episode that a row opens. */
  begin(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): void;
  /** Carries an episode on through a row, and says why that closes it, if it does. */
  follow(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason | undefined;
}

/** Whether an expression's input is true of a row. */
export const holds = (marks: number, band: number): boolean => ((marks >> band) & 1) === 1;

export class WhenTest implements Test {
  readonly saved: NumberColumn[] = ['durationMs', 'skippedMs'];
  readonly countsAtClose = true;

  judge({ tested, band }: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    for (let row = from; row < to; row++) verdicts[row] = tested[row]! < 0 ? SKIPPED : +holds(tested[row]!, band[row]!);
  }

  begin({ value }: WatchedReadings, row: number, table: EpisodeTable, slot: number): void {
    table.value[slot] = value[row]!;
  }

  follow(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason | undefined {
    this.begin(readings, row, table, slot);
    return holds(readings.tested[row]!, readings.band[row]!) ? undefined : 'recovered';
  }
}

/** Each value opens an episode, which the next other value closes. */
export class StuckTest implements Test {
  readonly saved: NumberColumn[] = ['durationMs', 'skippedMs'];
  readonly countsAtClose = false;

  judge(
    { subject, tested, step, band, unless }: WatchedReadings,
    from: number,
    to: number,
    verdicts: Uint8Array,
  ): void {
    const next = nextRowsOf(subject, from, to);
    for (let row = from; row < to; row++) {
      const value = tested[row]!;
      const other = next[row]!;
      const isEnded =
        other !== NONE && Math.abs(tested[other]! - value) > 0 && step[other] !== ODD && band[other] !== REJECTED;
      verdicts[row] = Number.isNaN(value)
        ? SKIPPED
        : isEnded && !(unless && holds(unless[other]!, band[other]!))
          ? OUTSIDE
          : INSIDE;
    }
  }

  begin({ tested }: WatchedReadings, row: number, table: EpisodeTable, slot: number): void {
    table.value[slot] = tested[row]!;
  }

  follow({ tested }: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason | undefined {
    return tested[row] === table.value[slot] ? undefined : 'recovered';
  }
}
