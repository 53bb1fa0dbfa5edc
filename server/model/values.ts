import type { ByteWriter } from '../base/bytes.ts';
import { growColumns } from '../base/typed-arrays.ts';

/** In place of the start of a text. With `NO_TEXT`, the number NaN is a value that is missing. */
export const VALUE_MARKS = { NO_TEXT: -1, BOOLEAN: -2 };
const { NO_TEXT, BOOLEAN } = VALUE_MARKS;

export type Value = number | string | boolean | undefined;

/** A column of numbers, texts, booleans and missing values. A text is a range of its batch's data. */
export class Values {
  /** Also that of a text which is a number, and 1 or 0 for true or false, in a text too. Otherwise NaN. */
  number: Float64Array;
  start: Int32Array;
  end: Int32Array;

  constructor(capacity = 256) {
    this.number = new Float64Array(capacity);
    this.start = new Int32Array(capacity).fill(NO_TEXT);
    this.end = new Int32Array(capacity);
  }

  reserve(length: number): this {
    while (this.number.length < length) growColumns(this);
    return this;
  }

  set(row: number, number: number, start = NO_TEXT, end = 0): void {
    this.number[row] = number;
    this.start[row] = start;
    this.end[row] = end;
  }

  copy(row: number, source: Values, from: number): void {
    this.set(row, source.number[from]!, source.start[from]!, source.end[from]!);
  }

  /** Appends a text to `data`. */
  write(row: number, value: Value, data: ByteWriter): void {
    if (typeof value === 'string') {
      const start = data.size;
      data.writeText(value);
      this.set(row, numberOfText(value), start, data.size);
    } else {
      this.set(row, Number(value), typeof value === 'boolean' ? BOOLEAN : NO_TEXT);
    }
  }

  valueAt(row: number, { bytes }: ByteWriter): Value {
    const [number, start] = [this.number[row]!, this.start[row]!];
    if (start >= 0) return bytes.toString('utf8', start, this.end[row]);
    if (start === BOOLEAN) return number === 1;
    return Number.isNaN(number) ? undefined : number;
  }

  isTrue(row: number): boolean {
    const number = this.number[row]!;
    return Number.isNaN(number) ? this.start[row]! >= 0 && this.end[row]! > this.start[row]! : number !== 0;
  }
}

export function numberOfText(text: string): number {
  if (/^(?:true|false)$/i.test(text)) return +(text.length === 'true'.length);
  const number = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(number) ? number : Number.NaN;
}

/** Makes `columns` so many, each with room for so many rows. */
export function reserveColumns(columns: Values[], count: number, length: number): void {
  for (let index = 0; index < count; index++) {
    columns[index] ??= new Values();
    columns[index]!.reserve(length);
  }
}
