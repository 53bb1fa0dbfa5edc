/** One reading. It is valid only during the call that it is given to. */
export interface Reading {
  /** Empty if the pipeline reads no key. */
  readonly key: string;
  /** Epoch milliseconds: the reading's own time, or else the source's stamp, or else NaN. */
  readonly time: number;
  /** NaN only in a pipeline that has no rule and reads no value. */
  readonly value: number;
  /** The time field as the source wrote it, trimmed. */
  readonly timeText: string;
  /** The whole record as the source wrote it. */
  readonly text: string;
  /** Any field of the record, by column name, column number from 1, or dotted path. Undefined if it has none such. */
  field(name: string | number): unknown;
}

/** Names an output of the pipeline, and fixes the type of what is sent there. */
export interface OutputTag<T> {
  readonly name: string;
  readonly format: ((value: T) => string | Uint8Array) | undefined;
}

export interface Context<Main = unknown> {
  /** The band that the reading was routed to. */
  readonly band: string;
  /** The thresholds in force for the reading's key, lowest first. */
  readonly thresholds: number[];
  /** The one of them at the foot of the reading's band, or the first in the lowest band. NaN without a rule. */
  readonly threshold: number;
  /** Sends a value to the main output. */
  emit(value: Main): void;
  /** Sends a value to the output that the tag names. */
  output<T>(tag: OutputTag<T>, value: NoInfer<T>): void;
}

/**
 * Called once for each reading that was routed, and again if a crash undoes its commit, so it must keep no state. A
 * throw discards what it emitted for the reading, and rejects the reading.
 */
// biome-ignore lint/suspicious/noConfusingVoidType: `void` alone would let an async function compile.
export type ProcessFunction<Main = unknown> = (reading: Reading, context: Context<Main>) => void | undefined;

/**
 * Without a `format`, text and bytes are written as they are, the reading itself is forwarded untouched, and anything
 * else becomes JSON.
 */
export function outputTag<T>(name: string, format?: (value: T) => string | Uint8Array): OutputTag<T> {
  return { name, format };
}
