import type { ReadSettings } from '../../../shared/read.ts';
import { ascii } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import { MAX_RECORD_BYTES } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { PlainRows } from '../rows.ts';
import * as scanner from './scanner.ts';

const { BACKSLASH, COMMA, firstMark, isLineEnd, LAST_ASCII, marksBelow, marksEqual, marksNonDigit, POINT } = ascii;
const { EQUALS, HASH, QUOTE, repeated, SPACE, WORD_BYTES, ZERO } = ascii;
const { endOfNumber, MEASUREMENT, PartName, SERIES, TIMESTAMP } = scanner;

/** Line endings, blanks and quotes all lie below this, so one comparison finds them. */
const ABOVE_QUOTE = repeated(QUOTE + 1);
const ABOVE_LINE_ENDS = repeated(ascii.CARRIAGE_RETURN + 1);
const BACKSLASHES = repeated(BACKSLASH);
const COMMAS = repeated(COMMA);
const QUOTES = repeated(QUOTE);

const NANOSECOND_DIGITS = 19;
const MILLISECOND_DIGITS = 13;

/** Where the first byte lies that is a backslash, one of `stops`, or below `limits`; or `end`. */
function nextMark(view: DataView, at: number, end: number, stops: number, limits: number): number {
  for (; at < end; at += WORD_BYTES) {
    const word = view.getInt32(at, true);
    const marks = marksBelow(word, limits) | marksEqual(word, stops) | marksEqual(word, BACKSLASHES);
    if (marks !== 0) return Math.min(at + firstMark(marks), end);
  }
  return end;
}

/** Where the `=` after a name lies, or -1. */
function endOfName(bytes: Buffer, start: number, end: number): number {
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (byte === EQUALS) return at > start ? at : -1;
    if (byte <= SPACE || byte === COMMA || byte === BACKSLASH) break;
  }
  return -1;
}

function endOfDigits(view: DataView, at: number, end: number): number {
  for (; at < end; at += WORD_BYTES) {
    const marks = marksNonDigit(view.getInt32(at, true));
    if (marks !== 0) return Math.min(at + firstMark(marks), end);
  }
  return end;
}

/**
 * Whether the first digits of a timestamp give the same time as all of them, which fit no double and are slow to read.
 * That holds for nanoseconds from 2001 to 2096, unless rounding to microseconds could carry into the milliseconds.
 */
function startsWithMilliseconds(bytes: Buffer, start: number, end: number): boolean {
  const rest = start + MILLISECOND_DIGITS;
  if (end - start !== NANOSECOND_DIGITS || bytes[start] === ZERO || bytes[start]! > ZERO + 3) return false;
  return bytes[rest]! + bytes[rest + 1]! + bytes[rest + 2]! < 3 * (ZERO + 9);
}

/**
 * Reads the lines that most line protocol consists of, in one pass and without noting cells: no escapes, a value that
 * is a number, and the series or a tag as the key. It stops at any other line, which `InfluxReader` then reads in full.
 */
export class PlainInflux {
  private readonly rows: PlainRows;
  private readonly value: scanner.PartName;
  private readonly tag: scanner.PartName | undefined;
  private readonly keyIsSeries: boolean;
  private readonly hasTime: boolean;
  private readonly timesGoBySize: boolean;

  static suits(read: ReadSettings): boolean {
    const { key, time } = read;
    return PlainRows.suits(read) && !Array.isArray(key) && key !== MEASUREMENT && (time ?? TIMESTAMP) === TIMESTAMP;
  }

  constructor(read: ReadSettings) {
    this.rows = new PlainRows(read);
    this.value = new PartName(String(read.value));
    this.keyIsSeries = read.key === SERIES;
    this.tag = read.key == null || this.keyIsSeries ? undefined : new PartName(String(read.key));
    this.hasTime = read.time != null;
    this.timesGoBySize = read.timeUnit === undefined && read.timeFormat === undefined;
  }

  /** Takes messages whose lines are all plain, and returns the first that has another. */
  readMessages(batch: Batch, first: number): number {
    const { start: starts, end: ends, length } = batch.messages;
    for (let message = first; message < length; message++) {
      const start = starts[message]!;
      const end = ends[message]!;
      const { length: row, untimed } = batch;
      if (start < 0 || end - start > MAX_RECORD_BYTES) return message;
      if (this.read(batch, message, start, end, true) < end || batch.length === row) {
        batch.length = row;
        batch.untimed = untimed;
        return message;
      }
      if (batch.length > row + 1) continue;
      batch.start[row] = start;
      batch.end[row] = end;
    }
    return length;
  }

  /** Returns where the first line that it did not take starts, or `end`. A line that meets `end` needs `last`. */
  read(batch: Batch, message: number, at: number, end: number, last: boolean): number {
    const { tag, value: valueName } = this;
    const { bytes, view } = batch.data;
    while (at < end) {
      const start = at;
      const first = bytes[at]!;
      if (isLineEnd(first)) {
        at++;
        continue;
      }
      if (first <= HASH || first === COMMA || first > LAST_ASCII) return start;

      let keyStart = 0;
      let keyEnd = 0;
      at = nextMark(view, at, end, COMMAS, ABOVE_QUOTE);
      while (at < end && bytes[at] === COMMA) {
        const nameStart = at + 1;
        const nameEnd = endOfName(bytes, nameStart, end);
        if (nameEnd < 0) return start;
        at = nextMark(view, nameEnd + 1, end, COMMAS, ABOVE_QUOTE);
        if (tag?.isAt(bytes, nameStart, nameEnd)) {
          keyStart = nameEnd + 1;
          keyEnd = at;
        }
      }
      if (at === end || bytes[at] !== SPACE || (tag !== undefined && keyStart === keyEnd)) return start;
      if (this.keyIsSeries) {
        keyStart = start;
        keyEnd = at;
      }

      let value = Number.NaN;
      do {
        const nameStart = at + 1;
        const nameEnd = endOfName(bytes, nameStart, end);
        if (nameEnd < 0) return start;
        const valueStart = nameEnd + 1;
        if (bytes[valueStart] === QUOTE) {
          at = nextMark(view, valueStart + 1, end, QUOTES, ABOVE_LINE_ENDS);
          if (at === end || bytes[at++] !== QUOTE) return start;
        } else {
          at = nextMark(view, valueStart, end, COMMAS, ABOVE_QUOTE);
          if (at === valueStart) return start;
        }
        if (valueName.isAt(bytes, nameStart, nameEnd))
          value = scanNumber(bytes, valueStart, endOfNumber(bytes, at), POINT);
      } while (at < end && bytes[at] === COMMA);

      const timeStart = at < end && bytes[at] === SPACE ? at + 1 : at;
      if (timeStart > at) at = endOfDigits(view, timeStart, end);
      if (Number.isNaN(value) || (at === end ? !last : !isLineEnd(bytes[at]!))) return start;
      const isCut = this.timesGoBySize && startsWithMilliseconds(bytes, timeStart, at);
      const timeEnd = isCut ? timeStart + MILLISECOND_DIGITS : at;
      this.rows.add(batch, message, start, at, value, keyStart, keyEnd, timeStart, timeEnd);
      batch.timeEnd[batch.length - 1] = this.hasTime ? at : timeStart;
      at++;
    }
    return end;
  }
}
