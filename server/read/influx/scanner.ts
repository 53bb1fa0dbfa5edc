import { ascii } from '../../base/bytes.ts';
import { Cells, cellKinds } from '../cells.ts';
import { MAX_COLUMNS } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { skipByteOrderMark } from '../prefixes.ts';

const { BACKSLASH, COMMA, endOfLine, isDigit, MINUS, POINT, QUOTE, skipBlanks, skipWhitespace, SPACE } = ascii;
const { EQUALS, HASH } = ascii;
const { ESCAPED, NOTHING, NUMBER, OTHER, TEXT } = cellKinds;

const LETTER_I = 0x69;
const LETTER_U = 0x75;

/** The parts of a line that it does not name. InfluxDB reserves the names that begin with an underscore. */
export const SERIES = '_series';
export const MEASUREMENT = '_measurement';
export const TIMESTAMP = '_time';

/** In the order of their cells, which come before those of the tags. */
const UNNAMED = [SERIES, MEASUREMENT, TIMESTAMP];
const [SERIES_CELL, MEASUREMENT_CELL, TIMESTAMP_CELL, FIRST_TAG] = [0, 1, 2, 3];

const unescapeName = (text: string) => text.replace(/\\([,= \\])/g, '$1');
const unescapeString = (text: string) => text.replace(/\\(["\\])/g, '$1');

/** Where a number ends without the `i` or `u` that marks an integer. */
export const endOfNumber = (bytes: Buffer, end: number): number =>
  bytes[end - 1] === LETTER_I || bytes[end - 1] === LETTER_U ? end - 1 : end;

/** Where the next point begins, after blank lines and comments; or where a comment does that reaches `end`. */
export function skipComments(bytes: Buffer, at: number, end: number): number {
  for (;;) {
    at = skipWhitespace(bytes, skipByteOrderMark(bytes, at, end), end);
    const lineEnd = at < end && bytes[at] === HASH ? endOfLine(bytes, at, end) : end;
    if (lineEnd === end) return at;
    at = lineEnd;
  }
}

/** A name to look for, prepared once. */
export class PartName {
  readonly bytes: Buffer;
  /** The cell of a part that lines do not name, or -1. */
  readonly cell: number;

  constructor(readonly text: string) {
    this.bytes = Buffer.from(text);
    this.cell = UNNAMED.indexOf(text);
  }

  isAt(bytes: Buffer, start: number, end: number): boolean {
    const own = this.bytes;
    if (end - start !== own.length) return false;
    for (let at = 0; at < own.length; at++) if (bytes[start + at] !== own[at]) return false;
    return true;
  }
}

/** Finds the parts of one line: `measurement,tag=text field=1.5,count=2i,note="text" 1700000000000000000`. */
export class InfluxScanner {
  /** The last one takes all parts past the limit. */
  readonly cells = new Cells(MAX_COLUMNS + 1);
  count = 0;
  firstField = 0;
  private readonly names = new Cells(MAX_COLUMNS + 1);
  /** Of the text that was passed last. */
  private kind = TEXT;

  /** Tells whether the range, which has no line ending, is a point. */
  scan(bytes: Buffer, start: number, end: number): boolean {
    const { cells } = this;
    this.count = FIRST_TAG;
    let at = this.passText(bytes, start, end, COMMA);
    if (at === start || bytes[start] === HASH) return false;
    cells.set(MEASUREMENT_CELL, this.kind, start, at);
    while (at < end && bytes[at] === COMMA) {
      const textStart = this.passName(bytes, at + 1, end);
      if (textStart < 0) return false;
      at = this.passText(bytes, textStart, end, COMMA);
      this.add(this.kind, textStart, at);
    }
    // The series keeps its escapes, without which two of them could be spelled alike.
    cells.set(SERIES_CELL, TEXT, start, at);

    this.firstField = this.count;
    for (at = skipBlanks(bytes, at, end); ; at++) {
      at = this.passName(bytes, at, end);
      if (at >= 0) at = this.passValue(bytes, at, end);
      if (at < 0) return false;
      if (at === end || bytes[at] !== COMMA) return this.scanTimestamp(bytes, at, end);
    }
  }

  /** Scans a batch's row again. One that is a whole message may have comments and empty lines around its point. */
  scanRow(bytes: Buffer, start: number, end: number): boolean {
    const at = skipComments(bytes, start, end);
    return this.scan(bytes, at, endOfLine(bytes, at, end));
  }

  /** The cell of a part of the last line, or -1. A tag and a field may have one name. */
  cellOf(name: PartName, bytes: Buffer, prefers: 'tag' | 'field'): number {
    if (name.cell >= 0) return name.cell;
    const { names } = this;
    let found = -1;
    for (let cell = this.count - 1; cell >= FIRST_TAG; cell--) {
      const isNamed =
        names.kind[cell] === ESCAPED
          ? this.nameOf(cell, bytes) === name.text
          : name.isAt(bytes, names.start[cell]!, names.end[cell]!);
      if (!isNamed) continue;
      if (prefers === 'field' || cell < this.firstField) return cell;
      if (found < 0) found = cell;
    }
    return found;
  }

  nameOf(cell: number, bytes: Buffer): string {
    return UNNAMED[cell] ?? unescapeName(this.names.text(cell, bytes));
  }

  textOf(cell: number, bytes: Buffer): string {
    const text = this.cells.text(cell, bytes);
    if (this.cells.kind[cell] !== ESCAPED) return text;
    return cell < this.firstField ? unescapeName(text) : unescapeString(text);
  }

  /** A string, a number or a boolean. An integer too long for a double is a bigint. */
  valueOf(cell: number, bytes: Buffer): string | number | bigint | boolean | undefined {
    const kind = this.cells.kind[cell];
    if (kind === NOTHING) return undefined;
    const text = this.textOf(cell, bytes);
    if (kind === NUMBER) return /^-?\d{16,20}$/.test(text) && !Number.isSafeInteger(+text) ? BigInt(text) : +text;
    return kind === OTHER && /^(?:t|true|f|false)$/i.test(text) ? /^t/i.test(text) : text;
  }

  private add(kind: number, start: number, end: number): void {
    this.cells.set(this.count, kind, start, end);
    if (this.count < MAX_COLUMNS) this.count++;
  }

  /** Goes on to a space, a comma or `stop` that is not escaped. */
  private passText(bytes: Buffer, at: number, end: number, stop: number): number {
    this.kind = TEXT;
    for (; at < end; at++) {
      const byte = bytes[at]!;
      if (byte === SPACE || byte === COMMA || byte === stop) return at;
      if (byte !== BACKSLASH) continue;
      this.kind = ESCAPED;
      at++;
    }
    return end;
  }

  /** Returns where the text after `name=` starts, or -1. */
  private passName(bytes: Buffer, start: number, end: number): number {
    const at = this.passText(bytes, start, end, EQUALS);
    this.names.set(this.count, this.kind, start, at);
    return at > start && at < end && bytes[at] === EQUALS ? at + 1 : -1;
  }

  /** Returns where a field's value ends, or -1. Any word passes, so that a NaN costs only its own field. */
  private passValue(bytes: Buffer, start: number, end: number): number {
    if (start < end && bytes[start] === QUOTE) return this.passString(bytes, start + 1, end);
    const at = this.passText(bytes, start, end, COMMA);
    if (at === start) return -1;
    const numberEnd = endOfNumber(bytes, at);
    if (Number.isNaN(scanNumber(bytes, start, numberEnd, POINT))) this.add(OTHER, start, at);
    else this.add(NUMBER, start, numberEnd);
    return at;
  }

  private passString(bytes: Buffer, start: number, end: number): number {
    let kind = TEXT;
    for (let at = start; at < end; at++) {
      if (bytes[at] === QUOTE) {
        this.add(kind, start, at);
        return at + 1;
      }
      if (bytes[at] !== BACKSLASH) continue;
      kind = ESCAPED;
      at++;
    }
    return -1;
  }

  private scanTimestamp(bytes: Buffer, fieldsEnd: number, end: number): boolean {
    const start = skipBlanks(bytes, fieldsEnd, end);
    const firstDigit = bytes[start] === MINUS ? start + 1 : start;
    let at = firstDigit;
    while (at < end && isDigit(bytes[at]!)) at++;
    this.cells.set(TIMESTAMP_CELL, start === end ? NOTHING : NUMBER, start, at);
    return start === end || (start > fieldsEnd && at > firstDigit && skipBlanks(bytes, at, end) === end);
  }
}
