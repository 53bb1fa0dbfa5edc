import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import type { ReaderSettings } from '../../model/source.ts';
import { MAX_RECORD_BYTES } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { PlainRows } from '../rows.ts';
import { SeenNames } from '../seen-names.ts';
import * as scanner from './scanner.ts';

const { BACKSLASH, COMMA, firstMark, fourDigits, isLineEnd, LAST_ASCII, marksBelow, marksEqual, marksNonDigit, POINT } =
  ascii;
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
const MAX_KNOWN_BYTES = 64;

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
 * What the last line had before one of its values: a separator, a name and `=`, and before the first of them also the
 * measurement. Most lines repeat it, and comparing eight bytes at a time is quicker than taking it apart again.
 */
class KnownName {
  isWanted = false;
  isField = false;
  /** Where the series ends in it, if the fields begin here; or else -1. */
  seriesEnd = -1;
  /** 0 while no name is known, and for one that is too short or too long to be compared in this way. */
  length = 0;
  following: KnownName | undefined;
  private head = 0;
  private tail = 0;
  private readonly middle = new Float64Array(MAX_KNOWN_BYTES / DOUBLE_BYTES);

  constructor(
    private readonly wanted: { tag: scanner.PartName | undefined; field: scanner.PartName },
    private readonly fieldNames: SeenNames,
    private readonly place = 0,
  ) {}

  addFollowing(): KnownName {
    this.following = this.place < MAX_KNOWN_NAMES ? new KnownName(this.wanted, this.fieldNames, this.place + 1) : this;
    return this.following;
  }

  isAt(view: DataView, at: number, end: number): boolean {
    const { length } = this;
    const stop = at + length;
    if (length === 0 || stop > end) return false;
    if (length < DOUBLE_BYTES)
      return view.getInt32(at, true) === this.head && view.getInt32(stop - WORD_BYTES, true) === this.tail;
    for (let index = 1; (index + 1) * DOUBLE_BYTES < length; index++)
      if (view.getFloat64(at + index * DOUBLE_BYTES, true) !== this.middle[index]) return false;
    return view.getFloat64(at, true) === this.head && view.getFloat64(stop - DOUBLE_BYTES, true) === this.tail;
  }

  /** Returns where the text after the `=` starts, or -1. `followsField` says that the fields have begun. */
  learn(bytes: Buffer, view: DataView, at: number, end: number, followsField: boolean): number {
    const first = bytes[at]!;
    if (this.place === 0 && (first <= HASH || first === COMMA || first > LAST_ASCII)) return -1;
    const separator = this.place === 0 ? endOfText(bytes, view, at, end) : at;
    const beginsFields = bytes[separator] === SPACE;
    if (separator === end || !(beginsFields || bytes[separator] === COMMA)) return -1;
    let stop = separator + 1;
    for (; stop < end && bytes[stop] !== EQUALS; stop++) {
      if (bytes[stop]! <= SPACE || bytes[stop] === COMMA || bytes[stop] === BACKSLASH) return -1;
    }
    if (stop === end || stop === separator + 1) return -1;

    const isField = followsField || beginsFields;
    // The same bytes name a tag before the fields, and a field among them.
    if (isField !== this.isField && this.following) this.following.length = 0;
    if (isField) this.fieldNames.note(view, separator + 1, stop);
    this.isField = isField;
    this.seriesEnd = beginsFields ? separator - at : -1;
    this.isWanted = (isField ? this.wanted.field : this.wanted.tag)?.isAt(bytes, separator + 1, stop) ?? false;
    this.remember(view, at, ++stop);
    return stop;
  }

  private remember(view: DataView, at: number, stop: number): void {
    const length = stop - at;
    this.length = length < WORD_BYTES || length > MAX_KNOWN_BYTES || this.place === MAX_KNOWN_NAMES ? 0 : length;
    if (this.length === 0) return;
    const isShort = length < DOUBLE_BYTES;
    this.head = isShort ? view.getInt32(at, true) : view.getFloat64(at, true);
    this.tail = isShort ? view.getInt32(stop - WORD_BYTES, true) : view.getFloat64(stop - DOUBLE_BYTES, true);
    for (let index = 1; (index + 1) * DOUBLE_BYTES < length; index++)
      this.middle[index] = view.getFloat64(at + index * DOUBLE_BYTES, true);
  }
}

function endOfDigits(view: DataView, at: number, end: number): number {
  for (; at < end; at += WORD_BYTES) {
    const marks = marksNonDigit(view.getInt32(at, true));
    if (marks !== 0) return Math.min(at + firstMark(marks), end);
  }
  return end;
}

/** Reads nanoseconds as milliseconds. All their digits fit no double, and are slow to read. */
class Nanoseconds {
  /** The first eight digits change only every 100 seconds. These are the last ones, as bytes and as a time. */
  private head = Number.NaN;
  private headTime = Number.NaN;
  /** What was last read. As a result, it would be allocated wherever V8 does not inline `read`. */
  time = Number.NaN;

  /** False unless 19 digits lie here, from 2001 to 2096, whose rounding to microseconds cannot carry into milliseconds. */
  read(view: DataView, at: number): boolean {
    if (view.getFloat64(at, true) !== this.head) this.learn(view, at);
    const tens = fourDigits(view.getInt32(at + DOUBLE_BYTES, true));
    const micros = view.getInt32(at + MILLISECOND_DIGITS - 1, true);
    const marks = marksNonDigit(micros) | marksNonDigit(view.getInt32(at + NANOSECOND_DIGITS - WORD_BYTES, true));
    this.time = this.headTime + (tens * 10 + (micros & 0xff) - ZERO);
    return this.time > 0 && tens >= 0 && marks === 0 && micros >>> 8 !== THREE_NINES;
  }

  private learn(view: DataView, at: number): void {
    const high = fourDigits(view.getInt32(at, true));
    const low = fourDigits(view.getInt32(at + WORD_BYTES, true));
    this.head = view.getFloat64(at, true);
    this.headTime = high >= 1000 && high < 4000 && low >= 0 ? high * 1e9 + low * 1e5 : Number.NaN;
  }
}

/**
 * Reads the lines that most line protocol consists of, in one pass and without noting cells: no escapes, a value that
 * is a number, and the series or a tag as the key. It stops at any other line, which `InfluxReader` then reads in full.
 */
export class PlainInflux {
  readonly fieldNames = new SeenNames();
  private readonly rows: PlainRows;
  private readonly firstName: KnownName;
  private readonly keyIsTag: boolean;
  private readonly keyIsSeries: boolean;
  private readonly hasTime: boolean;
  private readonly readsNanoseconds: boolean;
  private readonly nanoseconds = new Nanoseconds();

  static suits(read: ReaderSettings): boolean {
    const { key, time, fields } = read;
    if (fields) return false;
    return PlainRows.suits(read) && !Array.isArray(key) && key !== MEASUREMENT && (time ?? TIMESTAMP) === TIMESTAMP;
  }

  constructor(read: ReadSettings) {
    this.rows = new PlainRows(read);
    this.keyIsSeries = read.key === SERIES;
    this.keyIsTag = read.key != null && !this.keyIsSeries;
    const tag = this.keyIsTag ? new PartName(String(read.key)) : undefined;
    this.firstName = new KnownName({ tag, field: new PartName(String(read.value)) }, this.fieldNames);
    this.hasTime = read.time != null;
    this.readsNanoseconds = this.hasTime && (read.timeUnit ?? 'ns') === 'ns' && read.timeFormat === undefined;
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
    const { nanoseconds } = this;
    while (at < end) {
      const start = at;
      if (isLineEnd(bytes[at]!)) {
        at++;
        continue;
      }

      let keyStart = start;
      let keyEnd = start;
      let valueStart = start;
      let valueEnd = start;
      for (let name = this.firstName, isField = false; ; name = name.following ?? name.addFollowing()) {
        const from = name.isAt(view, at, end) ? at + name.length : name.learn(bytes, view, at, end, isField);
        if (from < 0) return start;
        if (this.keyIsSeries && name.seriesEnd >= 0) keyEnd = at + name.seriesEnd;
        isField = name.isField;
        if (isField) {
          at = bytes[from] === QUOTE ? endOfString(bytes, view, from, end) : endOfText(bytes, view, from, end);
          if (at <= from) return start;
          if (name.isWanted) {
            valueStart = from;
            valueEnd = at;
          }
          if (at === end || bytes[at] !== COMMA) break;
        } else {
          at = endOfText(bytes, view, from, end);
          if (name.isWanted) {
            keyStart = from;
            keyEnd = at;
          }
        }
      }
      if (this.keyIsTag && keyStart === keyEnd) return start;
      if (valueStart === valueEnd) return start;
      const value = scanNumber(bytes, valueStart, endOfNumber(bytes, valueEnd), POINT);

      const timeStart = at < end && bytes[at] === SPACE ? at + 1 : at;
      const afterNanoseconds = timeStart + NANOSECOND_DIGITS;
      const isTimed =
        this.readsNanoseconds && timeStart > at && afterNanoseconds <= end && nanoseconds.read(view, timeStart);
      if (timeStart > at) at = isTimed ? afterNanoseconds : endOfDigits(view, timeStart, end);
      if (Number.isNaN(value) || (at === end ? !last : !isLineEnd(bytes[at]!))) return start;
      if (isTimed) {
        const row = batch.addRow(message, start, at, keyStart, keyEnd, timeStart, at, nanoseconds.time);
        batch.value[row] = value;
      } else
        this.rows.add(batch, message, start, at, value, keyStart, keyEnd, timeStart, this.hasTime ? at : timeStart);
      at++;
    }
    return end;
  }
}
