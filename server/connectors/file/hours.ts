// Gives a file's rows their pass of the hour that a clock shows twice, wherever reading begins.

import type { Batch } from '../../model/batch.ts';
import { OrderSurvey } from '../../model/time-order.ts';
import { RepeatedHour, RUN_UP_MS, undecidedIn } from '../../read/repeated-hour.ts';
import type { Text } from './text.ts';

/** Opens the files that a followed one was rotated to since a time, oldest first. */
export type TextsBefore = (text: Text, since: number) => AsyncIterable<Text>;

export class FileHours {
  /** Undefined until there is a row. */
  private hour: RepeatedHour | undefined;

  constructor(
    /** All rows before this position have been followed. */
    private known: number,
    private readonly batchesOf: (text: Text, from: number, until: number) => AsyncIterable<Batch>,
    private readonly mayGrow: boolean,
    private readonly textsBefore: TextsBefore | undefined,
  ) {}

  /** Rows that reading has jumped over are read only once a time depends on them. */
  async place(batch: Batch, text: Text, from: number): Promise<void> {
    if (from > this.known) {
      if (undecidedIn(batch).length === 0) return;
      for await (const skipped of this.batchesOf(text, this.known, from)) await this.follow(skipped, text);
    }
    await this.follow(batch, text);
  }

  private async follow(batch: Batch, text: Text): Promise<void> {
    if (batch.length > 0) this.hour ??= await this.begin(batch, text);
    this.hour?.place(batch);
    this.known = Math.max(this.known, batch.next);
  }

  private async begin(top: Batch, text: Text): Promise<RepeatedHour> {
    const survey = new OrderSurvey();
    if (!this.mayGrow) survey.add(top);
    const hour = new RepeatedHour(survey.order === 'newest-first');
    const first = top.nearChange.get(top.time.subarray(0, top.length).findIndex(Number.isFinite));
    if (first?.side === 0 && !this.mayGrow) hour.lookAhead(top);
    if (!first || !this.textsBefore) return hour;
    for await (const earlier of this.textsBefore(text, first.time - RUN_UP_MS)) {
      for await (const batch of this.batchesOf(earlier, 0, earlier.size())) hour.place(batch);
      hour.rotate();
    }
    return hour;
  }
}
