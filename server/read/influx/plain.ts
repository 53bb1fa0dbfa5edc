import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import type { ReaderSettings } from '../../model/source.ts';
import { MAX_RECORD_BYTES } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { PlainRows } from '../rows.ts';
import { SeenNames } from '../seen-names.ts';
import * as scanner from './scanner.ts';

const { BACKSLASH, COMMA, firstMark, isLineEnd, LAST_ASCII, marksBelow, marksEqual, marksNonDigit, POINT } = ascii;
const { EQUALS, HASH, QUOTE, repeated, SPACE, WORD_BYTES, ZERO } = ascii;
const { endOfNumber, MEASUREMENT, PartName, SERIES, TIMESTAMP } = scanner;

/** Line endings, blanks, quotes and commas all lie below this, so one comparison finds them. */
const ABOVE_COMMA = repeated(COMMA + 1);
const ABOVE_LINE_ENDS = repeated(ascii.CARRIAGE_RETURN + 1);
const BACKSLASHES = repeated(BACKSLASH);
const QUOTES = repeated(QUOTE);

const DOUBLE_BYTES = 8;
const NANOSECOND_DIGITS = 19;
const MILLISECOND_DIGITS = 13;
const THREE_NINES = 0x393939;
/** Later places share the last one. */
const MAX_KNOWN_NAMES = 1000;

/** Where a measurement, a tag's text or a bare value ends, or a byte lies that is not plain. */
function endOfText(bytes: Buffer, view: DataView, at: number, end: number): number {
  while (at < end) {
    const word = view.getInt32(at, true);
    const marks = marksBelow(word, ABOVE_COMMA) | marksEqual(word, BACKSLASHES);
    if (marks === 0) {
      at += WORD_BYTES;
      continue;
    }
    at += firstMark(marks);
    const byte = bytes[at]!;
    if (at < end && (byte <= QUOTE || byte >= COMMA)) return at;
    at++;
  }
  return end;
}

/** Where the string that opens at `at` ends, after its quote; or -1 if it has an escape or is not closed. */
function endOfString(bytes: Buffer, view: DataView, at: number, end: number): number {
  for (at++; at < end; at += WORD_BYTES) {
    const word = view.getInt32(at, true);
    const marks = marksBelow(word, ABOVE_LINE_ENDS) | marksEqual(word, QUOTES) | marksEqual(word, BACKSLASHES);
    if (marks === 0) continue;
    at += firstMark(marks);
    return at < end && bytes[at] === QUOTE ? at + 1 : -1;
  }
  return -1;
}

/**
 * The name that the last line had in one place, from the separator before it to the `=`. Most lines repeat it, and
 * comparing eight bytes at a time is quicker than finding its end and telling whether it is wanted.
 */
class KnownName {
  isWanted = false;
  /** 0 while no name is known, and for one that is too short or too long to be compared in this way. */
  private length = 0;
  private head = 0;
  private tail = 0;
  private following: KnownName | undefined;

  constructor(
    private readonly wanted: scanner.PartName | undefined,
    private readonly seen: SeenNames,
    private readonly place = 0,
  ) {}

  next(): KnownName {
    this.following ??= this.place < MAX_KNOWN_NAMES ? new KnownName(this.wanted, this.seen, this.place + 1) : this;
    return this.following;
  }

  /** Returns where the text after the `=` starts, or -1. `at` is the separator. */
  pass(bytes: Buffer, view: DataView, at: number, end: number): number {
    const stop = at + this.length;
    if (stop === at || stop > end) return this.learn(bytes, view, at, end);
    const isSame =
      this.length < DOUBLE_BYTES
        ? view.getInt32(at, true) === this.head && view.getInt32(stop - WORD_BYTES, true) === this.tail
        : view.getFloat64(at, true) === this.head && view.getFloat64(stop - DOUBLE_BYTES, true) === this.tail;
    return isSame ? stop : this.learn(bytes, view, at, end);
  }

  private learn(bytes: Buffer, view: DataView, at: number, end: number): number {
    let stop = at + 1;
    for (; stop < end && bytes[stop] !== EQUALS; stop++) {
      if (bytes[stop]! <= SPACE || bytes[stop] === COMMA || bytes[stop] === BACKSLASH) return -1;
    }
    if (stop === end || stop === at + 1) return -1;
    this.seen.note(view, at + 1, stop);
    this.isWanted = this.wanted?.isAt(bytes, at + 1, stop) ?? false;
    const length = ++stop - at;
    this.length = length < WORD_BYTES || length > 2 * DOUBLE_BYTES ? 0 : length;
    if (this.length === 0) return stop;
    const isShort = length < DOUBLE_BYTES;
    this.head = isShort ? view.getInt32(at, true) : view.getFloat64(at, true);
    this.tail = isShort ? view.getInt32(stop - WORD_BYTES, true) : view.getFloat64(stop - DOUBLE_BYTES, true);
    return stop;
  }
}

function endOfDigits(view: DataView, at: number, end: number): number {
  for (; at < end; at += WORD_BYTES) {
    const marks = marksNonDigit(view.getInt32(at, true));
    if (marks !== 0) return Math.min(at + firstMark(marks), end);
  }
  return end;
}

/**
 * Whether nanoseconds start here whose first digits give the same time as all of them, which fit no double and are slow
 * to read. That holds from 2001 to 2096, unless rounding to microseconds could carry into the milliseconds.
 */
function startsWithMilliseconds(view: DataView, at: number): boolean {
  const first = view.getInt32(at, true);
  const micros = view.getInt32(at + MILLISECOND_DIGITS - 1, true);
  const marks =
    marksNonDigit(first) |
    marksNonDigit(view.getInt32(at + WORD_BYTES, true)) |
    marksNonDigit(view.getInt32(at + 2 * WORD_BYTES, true)) |
    marksNonDigit(micros) |
    marksNonDigit(view.getInt32(at + NANOSECOND_DIGITS - WORD_BYTES, true));
  const digit = (first & 0xff) - ZERO;
  return marks === 0 && digit > 0 && digit < 4 && micros >>> 8 !== THREE_NINES;
}

/**
 * Reads the lines that most line protocol consists of, in one pass and without noting cells: no escapes, a value that
 * is a number, and the series or a tag as the key. It stops at any other line, which `InfluxReader` then reads in full.
 */
export class PlainInflux {
  readonly fieldNames = new SeenNames();
  private readonly rows: PlainRows;
  private readonly firstTag: KnownName;
  private readonly firstField: KnownName;
  private readonly keyIsTag: boolean;
  private readonly keyIsSeries: boolean;
  private readonly hasTime: boolean;
  private readonly timesGoBySize: boolean;

  static suits(read: ReaderSettings): boolean {
    const { key, time, fields } = read;
    if (fields) return false;
    return PlainRows.suits(read) && !Array.isArray(key) && key !== MEASUREMENT && (time ?? TIMESTAMP) === TIMESTAMP;
  }

  constructor(read: ReadSettings) {
    this.rows = new PlainRows(read);
    this.keyIsSeries = read.key === SERIES;
    this.keyIsTag = read.key != null && !this.keyIsSeries;
    this.firstTag = new KnownName(this.keyIsTag ? new PartName(String(read.key)) : undefined, new SeenNames());
    this.firstField = new KnownName(new PartName(String(read.value)), this.fieldNames);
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
      at = endOfText(bytes, view, at, end);
      for (let name = this.firstTag; at < end && bytes[at] === COMMA; name = name.next()) {
        const textStart = name.pass(bytes, view, at, end);
        if (textStart < 0) return start;
        at = endOfText(bytes, view, textStart, end);
        if (name.isWanted) {
          keyStart = textStart;
          keyEnd = at;
        }
      }
      if (at === end || bytes[at] !== SPACE || (this.keyIsTag && keyStart === keyEnd)) return start;
      if (this.keyIsSeries) {
        keyStart = start;
        keyEnd = at;
      }

      let value = Number.NaN;
      for (let name = this.firstField; ; name = name.next()) {
        const valueStart = name.pass(bytes, view, at, end);
        if (valueStart < 0) return start;
        at =
          bytes[valueStart] === QUOTE
            ? endOfString(bytes, view, valueStart, end)
            : endOfText(bytes, view, valueStart, end);
        if (at <= valueStart) return start;
        if (name.isWanted) value = scanNumber(bytes, valueStart, endOfNumber(bytes, at), POINT);
        if (at === end || bytes[at] !== COMMA) break;
      }

      const timeStart = at < end && bytes[at] === SPACE ? at + 1 : at;
      let timeEnd = at;
      if (timeStart > at) {
        at = timeStart + NANOSECOND_DIGITS;
        timeEnd = timeStart + MILLISECOND_DIGITS;
        const isCut = this.timesGoBySize && at <= end && startsWithMilliseconds(view, timeStart);
        if (!isCut) timeEnd = at = endOfDigits(view, timeStart, end);
      }
      if (Number.isNaN(value) || (at === end ? !last : !isLineEnd(bytes[at]!))) return start;
      this.rows.add(batch, message, start, at, value, keyStart, keyEnd, timeStart, timeEnd);
      batch.timeEnd[batch.length - 1] = this.hasTime ? at : timeStart;
      at++;
    }
    return end;
  }
}
