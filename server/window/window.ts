import { randomUUID } from 'node:crypto';
import type { Coverage } from '../../shared/window.ts';
import { firstIndex } from '../base/arithmetic.ts';
import type { Column } from '../base/typed-arrays.ts';
import { REJECTED } from '../model/batch.ts';
import type { KeyTable } from '../model/key-table.ts';
import type { Chunk } from './chunk.ts';
import type { Piece, Stretch } from './gather.ts';

function mergeTwo(one: Int32Array, other: Int32Array, clock: Float64Array): Int32Array {
  const merged = new Int32Array(one.length + other.length);
  let left = 0;
  let right = 0;
  while (left < one.length && right < other.length) {
    const takesRight = +(clock[other[right]!]! < clock[one[left]!]!);
    merged[left + right] = takesRight ? other[right]! : one[left]!;
    right += takesRight;
    left += 1 - takesRight;
  }
  merged.set(left < one.length ? one.subarray(left) : other.subarray(right), left + right);
  return merged;
}

/** Merges lists of rows by their time. Each list keeps its order, even where its times step back. */
export function mergeByTime(lists: Int32Array[], clock: Float64Array): Int32Array {
  if (lists.length <= 1) return lists[0] ?? new Int32Array();
  const half = lists.length >> 1;
  return mergeTwo(mergeByTime(lists.slice(0, half), clock), mergeByTime(lists.slice(half), clock), clock);
}

type ColumnType<T> = new (length: number) => T;

/** A piece, and where its rows start when all pieces are laid end to end. */
interface Placed extends Piece {
  at: number;
}

/** Gives a reading without a time the place of the one before it, or at the start that of the first with one. */
function fillGaps(clock: Float64Array): boolean {
  let previous = clock.find((time) => !Number.isNaN(time));
  if (previous === undefined) return false;
  for (let row = 0; row < clock.length; row++) {
    if (Number.isNaN(clock[row])) clock[row] = previous;
    previous = clock[row]!;
  }
  return true;
}

/** Readings as columns, with the partitions merged by time. It never changes, so answers about it can be kept. */
export class Window {
  readonly length: number;
  readonly key: Int32Array;
  readonly value: Float64Array;
  /** `REJECTED`, or 0: to be copied and routed. */
  readonly band: Uint8Array;
  /** See `Chunk`. Here `clock` is never NaN. */
  readonly time: Float64Array;
  readonly clock: Float64Array;
  readonly covered: Coverage;
  readonly pieces: Placed[] = [];
  private laidLength = 0;
  /** For each row, its index among the pieces laid end to end. */
  private readonly origin: Int32Array;
  private readonly isAsLaid: boolean;
  private readonly answers = new Map<string, { version: unknown; answer: unknown }>();

  constructor(
    readonly stretch: Stretch,
    readonly keys: KeyTable,
    only?: string[],
    pin: string = randomUUID(),
  ) {
    const bounds = stretch.partitions.map((pieces) => [this.laidLength, this.place(pieces)] as const);
    const clock = this.laid(Float64Array, (chunk) => chunk.clock);
    const position = () => this.laid(Float64Array, (chunk) => chunk.position);
    const hasClock = bounds.map(([start, end]) => fillGaps(clock.subarray(start, end)));
    if (!hasClock.includes(true)) clock.set(position());
    else if (hasClock.includes(false)) fillGaps(clock);

    const isKept = only && this.keptRows(only);
    const { from, to } = stretch.range;
    const lists = bounds.map(([start, end]) => {
      const rows = new Int32Array(end - start);
      let count = 0;
      for (let row = start; row < end; row++) {
        if (clock[row]! >= from && clock[row]! <= to && (!isKept || isKept[row])) rows[count++] = row;
      }
      return rows.subarray(0, count);
    });
    this.origin = mergeByTime(lists, clock);
    this.length = this.origin.length;
    this.isAsLaid = lists.some(({ length }) => length === this.laidLength);

    this.clock = this.merged(clock);
    const clockIsTime = this.pieces.every(({ chunk }) => chunk.clock === chunk.time);
    this.time = clockIsTime ? this.clock : this.column(Float64Array, (chunk) => chunk.time);
    this.key = this.column(Int32Array, (chunk) => chunk.key);
    this.value = this.column(Float64Array, (chunk) => chunk.value);
    this.band = this.column(Uint8Array, (chunk) => chunk.band);

    const hasTimes = ({ chunk }: Piece) => chunk.hasClock && chunk.time.some((time) => !Number.isNaN(time));
    const timed = this.pieces.length === 0 || this.pieces.some(hasTimes);
    this.covered = { pin, readings: this.length, ...this.span(), cutShort: stretch.cutShort, timed };
  }

  /** A column of the window, from a column for each chunk. */
  column<T extends Column>(Type: ColumnType<T>, columnOf: (chunk: Chunk) => T): T {
    return this.merged(this.laid(Type, columnOf));
  }

  /** Where a row came from. */
  sourceOf(row: number): { chunk: Chunk; row: number } {
    const index = this.origin[row]!;
    const { pieces } = this;
    const { chunk, skip, at } = pieces[firstIndex(pieces.length, (piece) => pieces[piece]!.at > index) - 1]!;
    return { chunk, row: index - at + skip };
  }

  /** Keeps one answer under each name, until its `version` changes. */
  remember<T>(name: string, version: unknown, compute: () => T): T {
    const known = this.answers.get(name);
    if (known && known.version === version) return known.answer as T;
    const answer = compute();
    this.answers.set(name, { version, answer });
    return answer;
  }

  /** The readings of some keys, under the same pin. */
  narrowedTo(only: string[] | undefined): Window {
    if (!only?.length) return this;
    return this.remember(
      'only',
      JSON.stringify(only),
      () => new Window(this.stretch, this.keys, only, this.covered.pin),
    );
  }

  private place(pieces: Piece[]): number {
    for (const piece of pieces) {
      this.pieces.push({ ...piece, at: this.laidLength });
      this.laidLength += piece.chunk.length - piece.skip;
    }
    return this.laidLength;
  }

  private laid<T extends Column>(Type: ColumnType<T>, columnOf: (chunk: Chunk) => T): T {
    const column = new Type(this.laidLength);
    for (const { chunk, skip, at } of this.pieces) column.set(columnOf(chunk).subarray(skip), at);
    return column;
  }

  private merged<T extends Column>(laid: T): T {
    if (this.isAsLaid) return laid;
    const { origin } = this;
    const column = new (laid.constructor as ColumnType<T>)(origin.length);
    for (let row = 0; row < origin.length; row++) column[row] = laid[origin[row]!]!;
    return column;
  }

  private keptRows(only: string[]): Uint8Array {
    const ids = only.map((key) => this.keys.idOfText(key));
    const isChosen = new Uint8Array(this.keys.size);
    for (const id of ids) isChosen[id] = 1;
    return this.laid(Uint8Array, ({ key, band }) =>
      band.map((mark, row) => (mark === REJECTED ? 0 : isChosen[key[row]!]!)),
    );
  }

  private span(): Pick<Coverage, 'from' | 'to'> {
    const { clock, length } = this;
    if (length === 0) return { from: null, to: null };
    let from = clock[0]!;
    let to = from;
    for (let row = 1; row < length; row++) {
      if (clock[row]! < from) from = clock[row]!;
      if (clock[row]! > to) to = clock[row]!;
    }
    return { from, to };
  }
}
