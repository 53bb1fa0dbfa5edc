import type { ReadSettings } from '../../../shared/read.ts';
import { ascii } from '../../base/ascii.ts';
import type { Batch } from '../../model/batch.ts';
import { MAX_RECORD_BYTES } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { PlainRows } from '../plain-rows.ts';

const { COMMA, firstMark, isLineEnd, marksBelow, marksEqual, POINT, QUOTE, repeated, SPACE, WORD_BYTES } = ascii;

/** Line endings, blanks and quotes are all the bytes below this that matter. */
const ABOVE_QUOTE = repeated(QUOTE + 1);
const BYTE_ORDER_MARK_START = 0xef;

/**
 * Reads the rows that most CSV consists of, in one pass and without noting cells: no quotes, no blanks around cells,
 * and a value that is a plain number. It stops at any other row, which `CsvReader` then reads in full.
 */
export class PlainCsv {
  private readonly delimiter: number;
  private readonly mark: number;
  private readonly rows: PlainRows;

  constructor(
    read: ReadSettings,
    private readonly valueColumn: number,
    private readonly keyColumn: number,
    private readonly timeColumn: number,
    private readonly leastCells: number,
    private readonly mostCells: number,
  ) {
    this.delimiter = (read.delimiter ?? ',').charCodeAt(0);
    this.mark = read.decimal === ',' ? COMMA : POINT;
    this.rows = new PlainRows(read);
  }

  /** Takes messages that are one plain row each, and returns the first that is not. */
  readMessages(batch: Batch, first: number): number {
    const { start: starts, end: ends, length } = batch.messages;
    for (let message = first; message < length; message++) {
      const start = starts[message]!;
      const end = ends[message]!;
      const { length: row, untimed } = batch;
      if (start < 0 || end - start > MAX_RECORD_BYTES) return message;
      const stop = this.read(batch, message, start, end, true);
      if (stop === end && batch.length === row + 1 && batch.end[row]! - batch.start[row]! === end - start) continue;
      batch.length = row;
      batch.untimed = untimed;
      return message;
    }
    return length;
  }

  /** Returns where the first row that it did not take starts, or `end`. A row that meets `end` needs `last`. */
  read(batch: Batch, message: number, at: number, end: number, last: boolean): number {
    const { delimiter, valueColumn, keyColumn, timeColumn } = this;
    const { bytes, view } = batch.data;
    const delimiters = repeated(delimiter);
    while (at < end) {
      const start = at;
      const first = bytes[at]!;
      if (isLineEnd(first)) {
        at++;
        continue;
      }
      if (first === BYTE_ORDER_MARK_START) return start;

      let valueStart = 0;
      let valueEnd = 0;
      let keyStart = 0;
      let keyEnd = 0;
      let timeStart = 0;
      let timeEnd = 0;
      let column = 0;
      for (let cellStart = at; ; at++) {
        let word = view.getInt32(at, true);
        let marks = marksEqual(word, delimiters) | marksBelow(word, ABOVE_QUOTE);
        while (marks === 0 && at + WORD_BYTES < end) {
          at += WORD_BYTES;
          word = view.getInt32(at, true);
          marks = marksEqual(word, delimiters) | marksBelow(word, ABOVE_QUOTE);
        }
        at = marks === 0 ? end : Math.min(at + firstMark(marks), end);
        const byte = at < end ? bytes[at]! : -1;
        if (byte !== delimiter && byte >= 0 && !isLineEnd(byte)) {
          const next = bytes[at + 1]!;
          const isInner = byte === SPACE && at > cellStart && at + 1 < end && next > SPACE && next !== delimiter;
          if (isInner) continue;
          return start;
        }
        if (column === valueColumn) {
          valueStart = cellStart;
          valueEnd = at;
        }
        if (column === keyColumn) {
          keyStart = cellStart;
          keyEnd = at;
        }
        if (column === timeColumn) {
          timeStart = cellStart;
          timeEnd = at;
        }
        if (byte !== delimiter) break;
        cellStart = at + 1;
        column++;
      }

      const value = scanNumber(bytes, valueStart, valueEnd, this.mark);
      const isOtherWidth = column >= this.mostCells || column + 1 < this.leastCells;
      if (Number.isNaN(value) || isOtherWidth || (at === end && !last)) return start;
      this.rows.add(batch, message, start, at++, value, keyStart, keyEnd, timeStart, timeEnd);
    }
    return end;
  }
}
