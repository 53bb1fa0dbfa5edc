import type { ByteWriter } from '../base/bytes.ts';
import { ascii, writeNumber } from '../base/bytes.ts';

const { skipWhitespace, trimmedEnd } = ascii;

/** What a cell holds. `ESCAPED` is text with escapes that only the format's library undoes. */
const NOTHING = 0;
const TEXT = 1;
const ESCAPED = 2;
/** A number in the format's own syntax, which no regional setting applies to. */
const NUMBER = 3;
/** A boolean, an object or an array. */
const OTHER = 4;
/** A number from a binary format, which has no text: it is in `decoded`. */
const DECODED = 5;

/** An object for the same reason as `ascii`. */
export const cellKinds = { NOTHING, TEXT, ESCAPED, NUMBER, OTHER, DECODED };

/** Where the fields of one record lie in a batch's bytes. Text is given without its quotes. */
export class Cells {
  readonly kind: Uint8Array;
  readonly start: Int32Array;
  readonly end: Int32Array;
  readonly decoded: Float64Array;
  /** `kind`, four cells at a time. */
  private readonly kindWords: Int32Array;

  constructor(capacity: number) {
    this.kindWords = new Int32Array(Math.ceil(capacity / 4));
    this.kind = new Uint8Array(this.kindWords.buffer, 0, capacity);
    this.start = new Int32Array(capacity);
    this.end = new Int32Array(capacity);
    this.decoded = new Float64Array(capacity);
  }

  clear(): void {
    const { kindWords } = this;
    for (let word = 0; word < kindWords.length; word++) kindWords[word] = NOTHING;
  }

  set(cell: number, kind: number, start: number, end: number): void {
    this.kind[cell] = kind;
    this.start[cell] = start;
    this.end[cell] = end;
  }

  /** Gives a cell text that is not in the source as it stands. */
  write(cell: number, kind: number, data: ByteWriter, text: string): void {
    const start = data.size;
    data.writeText(text);
    this.set(cell, kind, start, data.size);
  }

  writeNumber(cell: number, data: ByteWriter, number: number): void {
    const start = data.size;
    writeNumber(data, number);
    this.set(cell, NUMBER, start, data.size);
  }

  hold(cell: number, number: number): void {
    this.kind[cell] = DECODED;
    this.decoded[cell] = number;
  }

  trim(cell: number, bytes: Uint8Array): void {
    this.start[cell] = skipWhitespace(bytes, this.start[cell]!, this.end[cell]!);
    this.end[cell] = trimmedEnd(bytes, this.start[cell]!, this.end[cell]!);
  }

  text(cell: number, bytes: Buffer): string {
    return bytes.toString('utf8', this.start[cell], this.end[cell]);
  }
}
