// Gives a partition's rows their pass of the hour that a clock shows twice, wherever reading begins.

import { HOUR_MS } from '../../../shared/time-units.ts';
import type { Batch } from '../../model/batch.ts';
import { firstTimeIn, RepeatedHour, RUN_UP_MS, type Surroundings, undecidedIn } from '../../read/repeated-hour.ts';

export interface PartitionPast {
  /** The first record that is stamped no earlier. For 0, the partition's first. */
  offsetAt(time: number): Promise<number>;
  batchesOf(from: number, until: number): AsyncIterable<Batch>;
}

export class PartitionHours {
  private hour = new RepeatedHour();
  /** All records that are stamped later are known to have been followed. */
  private since = Number.POSITIVE_INFINITY;
  private firstTime: number | undefined;

  constructor(
    /** All records from this offset on have been followed. */
    private from: number,
    private readonly past: PartitionPast,
  ) {}

  /** Earlier records are read only once a time depends on them, which it does not where its stamp agrees with it. */
  async place(batch: Batch): Promise<void> {
    const since = undecidedIn(batch).reduce((least, { row, time }) => {
      // A reading is stamped after it was taken. Where stamps say otherwise, they cannot be searched.
      const isSound = batch.messages.timestamp[batch.message[row]!]! > time - HOUR_MS;
      return Math.min(least, isSound ? time - RUN_UP_MS : 0);
    }, this.since);
    // Twice as far, so that the other times of this hour need no further search.
    if (since < this.since) await this.reachBack(Math.max(0, since - RUN_UP_MS), batch.messages.position[0]!);
    await this.hour.place(batch, this.around(batch));
  }

  private around({ sourceEnd }: Batch): Surroundings {
    return {
      after: ({ next }) => (next < sourceEnd ? this.past.batchesOf(next, sourceEnd) : []),
      firstTime: async () => (this.firstTime ??= await this.findFirstTime(sourceEnd)),
    };
  }

  private async findFirstTime(end: number): Promise<number | undefined> {
    for await (const batch of this.past.batchesOf(await this.past.offsetAt(0), end)) {
      const time = firstTimeIn(batch);
      if (time !== undefined) return time;
    }
    return undefined;
  }

  private async reachBack(since: number, until: number): Promise<void> {
    const from = await this.past.offsetAt(since);
    this.since = since;
    if (from >= this.from) return;
    [this.from, this.hour] = [from, new RepeatedHour()];
    for await (const batch of this.past.batchesOf(from, until)) await this.hour.place(batch, this.around(batch));
  }
}
