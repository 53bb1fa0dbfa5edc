import type { ByteWriter } from '../../base/bytes.ts';
import { ascii } from '../../base/bytes.ts';
import { Cells, cellKinds } from '../cells.ts';
import { MAX_COLUMNS, MAX_QUOTED_LINES } from '../limits.ts';
import { skipByteOrderMark } from '../prefixes.ts';

const {
  CARRIAGE_RETURN,
  firstMark,
  isBlank,
  isLineEnd,
  LINE_FEED,
  marksBelow,
  marksEqual,
  QUOTE,
  repeated,
  SPACE,
  WORD_BYTES,
} = ascii;
const { ESCAPED, TEXT } = cellKinds;

/** Negative results of a scan. `UNFINISHED`: the bytes ended inside quotes. */
export const BAD_QUOTES = -1;
export const UNFINISHED = -2;

const ABOVE_LINE_ENDS = repeated(CARRIAGE_RETURN + 1);
const QUOTES = repeated(QUOTE);

/** The text of a quoted cell that holds doubled quotes. */
export const unescapeCell = (text: string): string => text.replaceAll('""', '"');

/** Finds the cells of a CSV row. Blanks may surround quotes, and a quote inside a bare cell is an ordinary character. */
export class CsvScanner {
  /** The last one takes all cells past the limit. */
  readonly cells = new Cells(MAX_COLUMNS + 1);
  count = 0;
  private readonly delimiter: number;
  private readonly delimiters: number;
  private quotedLines = 0;

  constructor(delimiter: string) {
    this.delimiter = delimiter.charCodeAt(0);
    this.delimiters = repeated(this.delimiter);
  }

  /** Fills `cells` and `count` from the row at `at`, and returns where it ends, before its line ending. */
  scan(data: ByteWriter, at: number, end: number): number {
    const { bytes, view } = data;
    const { cells, delimiter, delimiters } = this;
    this.quotedLines = 0;
    for (let cell = 0; ; at++) {
      let first = bytes[at]!;
      if (first <= SPACE) {
        at = this.skipPadding(bytes, at, end);
        first = bytes[at]!;
      }
      if (first === QUOTE && at < end) {
        at = this.scanQuoted(data, cell, at + 1, end);
        if (at < 0) return at;
      } else {
        const start = at;
        while (at < end) {
          const word = view.getInt32(at, true);
          const marks = marksEqual(word, delimiters) | marksBelow(word, ABOVE_LINE_ENDS);
          if (marks === 0) {
            at += WORD_BYTES;
            continue;
          }
          at += firstMark(marks);
          const byte = bytes[at]!;
          if (byte === delimiter || isLineEnd(byte)) break;
          at++;
        }
        if (at > end) at = end;
        cells.set(cell, TEXT, start, at);
      }
      if (at === end || bytes[at] !== delimiter) {
        this.count = Math.min(cell + 1, MAX_COLUMNS);
        return at;
      }
      if (cell < MAX_COLUMNS) cell++;
    }
  }

  /** Scans a batch's row again. One that is a whole message may begin with a byte order mark and empty lines. */
  scanRow(data: ByteWriter, start: number, end: number): boolean {
    let at = skipByteOrderMark(data.bytes, start, end);
    while (at < end && isLineEnd(data.bytes[at]!)) at++;
    return this.scan(data, at, end) >= 0;
  }

  /** The trimmed text of a cell of the last row. */
  textOf(cell: number, bytes: Buffer): string {
    const text = this.cells.text(cell, bytes);
    return (this.cells.kind[cell] === ESCAPED ? unescapeCell(text) : text).trim();
  }

  texts(bytes: Buffer): string[] {
    return Array.from({ length: this.count }, (_, cell) => this.textOf(cell, bytes));
  }

  private skipPadding(bytes: Buffer, at: number, end: number): number {
    while (at < end && isBlank(bytes[at]!) && bytes[at] !== this.delimiter) at++;
    return at;
  }

  protected scanQuoted({ bytes, view }: ByteWriter, cell: number, start: number, end: number): number {
    let kind = TEXT;
    for (let at = start; at < end; ) {
      const word = view.getInt32(at, true);
      const marks = marksEqual(word, QUOTES) | marksBelow(word, ABOVE_LINE_ENDS);
      if (marks === 0) {
        at += WORD_BYTES;
        continue;
      }
      at += firstMark(marks);
      if (at >= end) break;
      const byte = bytes[at++]!;
      if (byte !== QUOTE) {
        const isBreak = byte === CARRIAGE_RETURN || (byte === LINE_FEED && bytes[at - 2] !== CARRIAGE_RETURN);
        if (isBreak && ++this.quotedLines > MAX_QUOTED_LINES) return BAD_QUOTES;
      } else if (at < end && bytes[at] === QUOTE) {
        kind = ESCAPED;
        at++;
      } else {
        this.cells.set(cell, kind, start, at - 1);
        at = this.skipPadding(bytes, at, end);
        return at === end || bytes[at] === this.delimiter || isLineEnd(bytes[at]!) ? at : BAD_QUOTES;
      }
    }
    return UNFINISHED;
  }
}
