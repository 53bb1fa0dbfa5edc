import { ascii } from '../base/bytes.ts';
import type { Batch } from '../model/batch.ts';
import type { ReaderSettings } from '../model/source.ts';
import { reserveColumns, VALUE_MARKS } from '../model/values.ts';
import { cellKinds } from './cells.ts';
import { isLongInteger, ValueReader } from './numbers.ts';

const { skipWhitespace, trimmedEnd } = ascii;
const { NOTHING, NUMBER, OTHER } = cellKinds;
const { BOOLEAN, NO_TEXT } = VALUE_MARKS;

const LOWER_CASE = 0x20;
const LETTER_F = 0x66;
const LETTER_T = 0x74;

/** Fills `Batch.fields`, in the same way for all formats. */
export class FieldColumns {
  /** Stand-ins, a unit and a scale are settings of the value, so other fields are read without them. */
  private readonly numbers: ValueReader[];

  static of(read: ReaderSettings): FieldColumns | undefined {
    return read.fields && new FieldColumns(read);
  }

  private constructor(read: ReaderSettings) {
    const { decimal, delimiter } = read;
    this.numbers = read.fields!.map(({ isOfValue }) => new ValueReader(isOfValue ? read : { decimal, delimiter }));
  }

  get count(): number {
    return this.numbers.length;
  }

  /** Makes all fields of a row missing. */
  begin({ fields }: Batch, row: number): void {
    const { count } = this;
    if (fields.length < count || (count > 0 && row >= fields[0]!.number.length)) reserveColumns(fields, count, row + 1);
    for (let index = 0; index < count; index++) fields[index]!.set(row, Number.NaN);
  }

  /** Does so for many rows, which costs less for each. */
  beginAll({ fields }: Batch, from: number, to: number): void {
    reserveColumns(fields, this.count, to);
    for (const { number, start } of fields.slice(0, this.count)) {
      number.fill(Number.NaN, from, to);
      start.fill(NO_TEXT, from, to);
    }
  }

  /** Takes a cell that has no escapes, and returns whether it is a number. */
  set(
    { fields, data: { bytes } }: Batch,
    row: number,
    index: number,
    kind: number,
    start: number,
    end: number,
  ): boolean {
    if (kind === NOTHING) return false;
    const values = fields[index]!;
    if (kind !== NUMBER) {
      start = skipWhitespace(bytes, start, end);
      end = trimmedEnd(bytes, start, end);
    }
    const number = this.numbers[index]!.numberIn(bytes, kind, start, end);
    if (Number.isFinite(number)) {
      // The digits of a long id are kept, since its number is rounded.
      const isLongId =
        Math.abs(number) > Number.MAX_SAFE_INTEGER && isLongInteger(bytes.toString('latin1', start, end));
      if (kind === NUMBER && !isLongId) values.set(row, number);
      else values.set(row, number, start, end);
      return true;
    }
    if (!Number.isNaN(number) || kind === NUMBER) return false;
    const letter = bytes[start]! | LOWER_CASE;
    const mayBeBoolean =
      letter === LETTER_T ? end - start <= 'true'.length : letter === LETTER_F && end - start <= 'false'.length;
    if (mayBeBoolean && kind === OTHER) values.set(row, +(letter === LETTER_T), BOOLEAN);
    else values.set(row, mayBeBoolean ? booleanIn(bytes, start, end) : number, start, end);
    return false;
  }

  /** For a number that a binary format has decoded. */
  setNumber({ fields }: Batch, row: number, index: number, number: number): void {
    if (Number.isFinite(this.numbers[index]!.unlessStandIn(number))) fields[index]!.set(row, number);
  }
}

function booleanIn(bytes: Buffer, start: number, end: number): number {
  const isTrue = (bytes[start]! | LOWER_CASE) === LETTER_T;
  const word = isTrue ? 'true' : 'false';
  let same = 0;
  while (start + same < end && (bytes[start + same]! | LOWER_CASE) === word.charCodeAt(same)) same++;
  return same === word.length ? +isTrue : Number.NaN;
}
