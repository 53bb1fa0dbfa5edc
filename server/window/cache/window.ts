import { randomUUID } from 'node:crypto';
import type { Coverage } from '../../../shared/window.ts';
import { firstIndex } from '../../base/arithmetic.ts';
import type { Column } from '../../base/typed-arrays.ts';
import { REJECTED } from '../../model/batch.ts';
import type { KeyTable } from '../../model/key-table.ts';
import type { Chunk } from './chunks.ts';
import type { Piece, Selection } from './loader.ts';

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
function mergeByTime(lists: Int32Array[], clock: Float64Array): Int32Array {
  if (lists.length <= 1) return lists[0] ?? new Int32Array();
  const half = lists.length >> 1;
  return mergeTwo(mergeByTime(lists.slice(0, half), clock), mergeByTime(lists.slice(half), clock), clock);
}

type ColumnType<T> = new (length: number) => T;

/** A piece, and where its rows start when all pieces are concatenated. */
interface PlacedPiece extends Piece {
  at: number;
}

/** Replaces each NaN with the time before it, or at the start with the first time. False if there is no time at all. */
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
  readonly pieces: PlacedPiece[] = [];
  private concatLength = 0;
  /** For each row, its index in the concatenated pieces. */
  private readonly origin: Int32Array;
  private readonly isInConcatOrder: boolean;
  private readonly answers = new Map<string, { version: unknown; answer: unknown }>();

  constructor(
    readonly selection: Selection,
    readonly keys: KeyTable,
    only?: string[],
    pin: string = randomUUID(),
  ) {
    const bounds = selection.partitions.map((pieces) => [this.concatLength, this.append(pieces)] as const);
    const clock = this.concat(Float64Array, (chunk) => chunk.clock);
    const position = () => this.concat(Float64Array, (chunk) => chunk.position);
    const hasClock = bounds.map(([start, end]) => fillGaps(clock.subarray(start, end)));
    if (!hasClock.includes(true)) clock.set(position());
    else if (hasClock.includes(false)) fillGaps(clock);

    const isKept = only && this.keptRows(only);
    const { from, to } = selection.range;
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
    this.isInConcatOrder = lists.some(({ length }) => length === this.concatLength);

    this.clock = this.merged(clock);
    const clockIsTime = this.pieces.every(({ chunk }) => chunk.clock === chunk.time);
    this.time = clockIsTime ? this.clock : this.column(Float64Array, (chunk) => chunk.time);
    this.key = this.column(Int32Array, (chunk) => chunk.key);
    this.value = this.column(Float64Array, (chunk) => chunk.value);
    this.band = this.column(Uint8Array, (chunk) => chunk.band);

    const hasTimes = ({ chunk }: Piece) => chunk.hasClock && chunk.time.some((time) => !Number.isNaN(time));
    const timed = this.pieces.length === 0 || this.pieces.some(hasTimes);
    this.covered = { pin, readings: this.length, ...this.span(), cutShort: selection.cutShort, timed };
  }

  /** A column of the window, from a column for each chunk. */
  column<T extends Column>(Type: ColumnType<T>, columnOf: (chunk: Chunk) => T): T {
    return this.merged(this.concat(Type, columnOf));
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
      () => new Window(this.selection, this.keys, only, this.covered.pin),
    );
  }

  private append(pieces: Piece[]): number {
    for (const piece of pieces) {
      this.pieces.push({ ...piece, at: this.concatLength });
      this.concatLength += piece.chunk.length - piece.skip;
    }
    return this.concatLength;
  }

  private concat<T extends Column>(Type: ColumnType<T>, columnOf: (chunk: Chunk) => T): T {
    const column = new Type(this.concatLength);
    for (const { chunk, skip, at } of this.pieces) column.set(columnOf(chunk).subarray(skip), at);
    return column;
  }

  private merged<T extends Column>(concatenated: T): T {
    if (this.isInConcatOrder) return concatenated;
    const { origin } = this;
    const column = new (concatenated.constructor as ColumnType<T>)(origin.length);
    for (let row = 0; row < origin.length; row++) column[row] = concatenated[origin[row]!]!;
    return column;
  }

  private keptRows(only: string[]): Uint8Array {
    const ids = only.map((key) => this.keys.idOfText(key));
    const isChosen = new Uint8Array(this.keys.size);
    for (const id of ids) isChosen[id] = 1;
    return this.concat(Uint8Array, ({ key, band }) =>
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
