// Gives a file's rows their pass of the hour that a clock shows twice, wherever reading begins.

import type { Batch } from '../../model/batch.ts';
import { OrderSurvey } from '../../model/time-order.ts';
import { firstTimeIn, RepeatedHour, RUN_UP_MS, undecidedIn } from '../../read/repeated-hour.ts';
import { FileText, type Text } from './text.ts';

/** Opens the files that a followed one was rotated to since a time, oldest first. */
export type TextsBefore = (text: Text, since: number) => AsyncIterable<Text>;

export class FileHours {
  /** Undefined until there is a row. */
  private hour: RepeatedHour | undefined;
  /** Of the file, or of the earliest rotated one that was read back. */
  private firstTime: number | undefined;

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
    if (this.hour) await this.placeBy(this.hour, batch, () => this.restOf(text, batch.next));
    this.known = Math.max(this.known, batch.next);
  }

  private async begin(top: Batch, text: Text): Promise<RepeatedHour> {
    const survey = new OrderSurvey();
    if (!this.mayGrow) survey.add(top);
    const hour = new RepeatedHour(survey.direction === 'newest-first');
    const first = top.nearChange.get(top.time.subarray(0, top.length).findIndex(Number.isFinite));
    if (!first || !this.textsBefore) return hour;
    const earlier = () => this.textsBefore!(text, first.time - RUN_UP_MS);
    let count = 0;
    for await (const old of earlier()) {
      count++;
      for await (const batch of this.batchesOf(old, 0, old.size()))
        await this.placeBy(hour, batch, () => this.restOfRotated(earlier(), count, batch.next, text));
      hour.rotate();
    }
    return hour;
  }

  private placeBy(hour: RepeatedHour, batch: Batch, after: () => AsyncIterable<Batch>): Promise<void> {
    this.firstTime ??= firstTimeIn(batch);
    return hour.place(batch, { after, firstTime: () => this.firstTime });
  }

  /** Has a batch even where nothing is left, for its `writtenAt`. A pipe cannot be read ahead. */
  private async *restOf(text: Text, from: number): AsyncGenerator<Batch> {
    if (!(text instanceof FileText)) return;
    for await (const batch of this.batchesOf(text, from, Number.POSITIVE_INFINITY))
      yield Object.assign(batch, { writtenAt: text.stat().mtimeMs });
  }

  /** From a position in the `nth` of the rotated files to the end of the newest file. */
  private async *restOfRotated(rotated: AsyncIterable<Text>, nth: number, from: number, newest: Text) {
    for await (const text of rotated) if (--nth <= 0) yield* this.restOf(text, nth === 0 ? from : 0);
    yield* this.restOf(newest, 0);
  }
}
