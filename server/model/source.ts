import type { DemoAction } from '../../shared/api.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { Batch } from './batch.ts';

export interface Cursor {
  position: number;
  /**
   * What the source needs beside the position to go on where it was, and to notice that it has been replaced: a
   * topic's id, what was read of a file, a generator's start. Only the source looks inside.
   */
  mark: string;
  /** In a topic: the leader epoch of what was read up to a position. It says nothing once the cursor is elsewhere. */
  epoch?: { number: number; position: number };
}

export interface Extent {
  partition: number;
  first: number;
  /** The position after the last one that can be read now. */
  end: number;
  mark: string;
}

export interface Line {
  position: number;
  /** From 1. */
  number: number;
}

export interface ReadOptions {
  /** Stop each partition here, and read as fast as possible whatever the source's pace. */
  until?: ReadonlyMap<number, number>;
  /**
   * Given when the rows go to a topic or a file, where none may arrive twice: a source that was edited behind the
   * cursor then fails with choices. With `resume`, the user has chosen to go on from the cursor that `read` starts at.
   */
  delivery?: { resume: boolean };
  /** Ends the iteration promptly and without an error. */
  signal: AbortSignal;
}

/** Can be read again from any position that it has given, so it is also the history. */
export interface Source {
  extents(): Promise<Extent[]>;
  /** A position that reading can start from, about `readings` before the cursor and never before the first. */
  before(partition: number, cursor: Cursor, readings: number): Promise<number>;
  /**
   * Yields batches with their rows filled, in order for each partition. A batch is valid until the next is asked for,
   * and may be empty when only its position or the partition's end moved. Waits while there is nothing to read, and
   * ends only when a finite source is done.
   */
  read(from: ReadonlyMap<number, Cursor>, options: ReadOptions): AsyncGenerator<Batch, void>;
  /** Whether it still has all that was read up to a cursor with another mark. Without it, another mark means no. */
  holds?(earlier: Cursor, now: Extent): Promise<boolean>;
  /**
   * For a source whose readings may change or vanish in place, with no sign in its extents: whether all that it had is
   * as it was when it gave the `earlier` version.
   */
  recheck?(earlier: string | undefined): Promise<{ version: string; isIntact: boolean }>;
  /** The numbers of the lines at some rising positions, counted on from one that is known to lie before them. */
  linesAt?(positions: number[], known?: Line): Promise<number[]>;
  /** Takes effect at one of the next readings, and is in the mark from then on. */
  steer?(action: DemoAction): void;
  close(): Promise<void>;
}

/** With the fields that become `Batch.fields`. Where the value is computed from some of them, there is no `value`. */
export interface ReaderSettings extends ReadSettings {
  fields?: { field: Field; isOfValue: boolean }[];
}

/** Gives one field of a row, as the format's library would: a string, a number, a nested value, or undefined. */
export type FieldReader = (batch: Batch, row: number) => unknown;

export interface Reader {
  /**
   * Adds at least one row for every message, rejecting what it cannot read. Fails, with a transient error, only when
   * something that it depends on is away. `signal` ends any wait.
   */
  read(batch: Batch, signal?: AbortSignal): void | Promise<void>;
  /** By column name, column number from 1, or dotted path. */
  field(name: string | number): FieldReader;
}
