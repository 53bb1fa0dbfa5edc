import type { Progress } from './checkpoint.ts';

/** A worker's partitions, with what was last committed for them. It lasts until a rebalance or any error. */
export interface Assignment<Transaction> {
  partitions: number[];
  /** How many partitions were shared out, and among which workers. */
  total: number;
  members: string[];
  saved: Progress;
  /** Aborts, with the cause, when the partitions must be handed back. One more commit may be tried. */
  ended?: AbortSignal;
  /** What sinks write through to be part of the commit, where that is a transaction. */
  transaction?: Transaction;
  /** Covers exactly what was written before the call, even though `changes` may come later. */
  commit(changes: Promise<Progress>): Promise<void>;
  close(): void;
}

/** A pipeline's commit point, as one worker uses it. */
export interface Store<Transaction = never> {
  join(signal: AbortSignal): Promise<Assignment<Transaction>>;
  /** After the last assignment. */
  leave(): Promise<void>;
}
