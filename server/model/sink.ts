import { growColumns } from '../base/typed-arrays.ts';
import type { Batch } from './batch.ts';

const FIRST_CAPACITY = 256;

/** What the outputs make of a batch, in source order. One row may give any number of records. */
export class Records {
  length = 0;
  /** Readings in a band that gave no record. Counted only in a pipeline with a `where`. */
  noOutput: number | undefined;
  /** The index of the output in the pipeline's `outputs`. */
  output = new Int32Array(FIRST_CAPACITY);
  row = new Int32Array(FIRST_CAPACITY);
  /** A range of the batch's `data`: the row's own where the output has no shape, so `ABSENT` for a tombstone. */
  start = new Int32Array(FIRST_CAPACITY);
  end = new Int32Array(FIRST_CAPACITY);

  add(output: number, row: number, start: number, end: number): void {
    if (this.length === this.row.length) growColumns(this);
    const record = this.length++;
    this.output[record] = output;
    this.row[record] = row;
    this.start[record] = start;
    this.end[record] = end;
  }
}

/** How a sink writes an output: with reasons, a rejected record says why it is, and where it came from. */
export const WriteMode = { SKIP: 0, UNCHANGED: 1, WITH_REASONS: 2 };

/** What sinks need to go on after a crash, such as the lengths of files. Committed with the checkpoints, as JSON. */
export type SinkState = Record<string, unknown>;

/** Writes all outputs that go to one kind of destination. */
export interface Sink {
  /** Writes the records of its own outputs in order, and copies what it needs: the batch is reused. */
  write(batch: Batch, records: Records): void;
  /** Resolves when there is room for another batch, which is how a slow sink holds the source back. */
  ready(): Promise<void>;
  /**
   * Resolves, with the state to commit, once all that was written before the call is durable. Writing may go on
   * meanwhile. Nothing counts as delivered until the commit that follows. `last` marks a clean stop.
   */
  flush(last: boolean): Promise<SinkState>;
  /** Called after the commit that followed a flush. */
  committed?(): void;
  close(): Promise<void>;
}
