import type { ReadSettings } from '../../shared/read-settings.ts';
import { DAY_MS } from '../../shared/time-units.ts';
import { ascii, type ByteWriter } from '../base/bytes.ts';
import { parseClearNumber, scanNumber } from './numbers.ts';
import { formattedTimeParser, spelledTimeParser } from './spelled-times.ts';
import { WallClocks } from './zones.ts';

const { COLON, fourDigits, hasDigit, isDigit, MINUS, PLUS, POINT, SPACE, WORD_BYTES, ZERO } = ascii;

/** Not imported, for the same reason that `ascii` is an object. */
const MINUTE_MS = 60_000;

const LETTER_T = 0x54;
const LETTER_Z = 0x5a;
const DATE_BYTES = 'yyyy-mm-dd'.length;
const DATE_TIME_BYTES = 'yyyy-mm-ddThh:mm:ss'.length;
const OFFSET_BYTES = '+hh:mm'.length;
const MAX_EXACT_DIGITS = 15;

/** The last moment of the year 9999. */
const MAX_TIME = 253_402_300_799_999;
/** The day number that spreadsheets give to 1 January 1970. */
const EXCEL_EPOCH_DAY = 25_569;

/** The value of two digits, or a number too large for any part of a time. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at]!;
  const ones = bytes[at + 1]!;
  return isDigit(tens) && isDigit(ones) ? (tens - ZERO) * 10 + ones - ZERO : 100;
}

/** The value of a run of digits, or -1. */
function wholeNumber({ bytes, view }: ByteWriter, at: number, end: number): number {
  let number = 0;
  for (; at + WORD_BYTES <= end; at += WORD_BYTES) {
    const digits = fourDigits(view.getInt32(at, true));
    if (digits < 0) return -1;
    number = number * 10_000 + digits;
  }
  for (; at < end; at++) {
    if (!isDigit(bytes[at]!)) return -1;
    number = number * 10 + (bytes[at]! - ZERO);
  }
  return number;
}

/** As epoch times, 20240301 and 20240301120000 would lie in 1970 and 2611. */
const isCompactDate = (number: number) => (number > 19e6 && number < 21e6) || (number > 19e12 && number < 21e12);

/** Times between 1973 and 5138 have a different size in each unit. */
function unitBySize(number: number): NonNullable<ReadSettings['timeUnit']> {
  const size = Math.abs(number);
  if (size < 1e11) return 's';
  if (size < 1e14) return 'ms';
  return size < 1e17 ? 'us' : 'ns';
}

/** Turns the text of a time into epoch milliseconds, or NaN. Numbers and ISO 8601 are read without making a string. */
export class TimeReader {
  readonly clocks: WallClocks;
  /** Of times that are numbers. Without one, each number's size decides. */
  unit: ReadSettings['timeUnit'];
  /** The longest run of digits that is read as a number. With a `timeFormat`, none is. */
  private readonly maxDigits: number;
  private readonly isInParts: boolean;
  private readonly fromWallClock: (wall: number) => number;
  private readonly parseSpelled: (text: string) => number;
  /** The last ISO date, as yyyymmdd, and its midnight in UTC. */
  private date = -1;
  private midnight = Number.NaN;

  constructor(read: ReadSettings) {
    const { timeFormat } = read;
    this.unit = read.timeUnit;
    this.clocks = new WallClocks(read.zone);
    this.fromWallClock = this.clocks.instantOf;
    this.maxDigits = timeFormat ? 0 : MAX_EXACT_DIGITS;
    this.isInParts = Array.isArray(read.time) && read.time.length > 2;
    this.parseSpelled = timeFormat
      ? formattedTimeParser(timeFormat, this.clocks)
      : spelledTimeParser(read, this.clocks);
  }

  read(data: ByteWriter, start: number, end: number): number {
    const whole = end - start <= this.maxDigits && end > start ? wholeNumber(data, start, end) : -1;
    return whole >= 0 && !isCompactDate(whole) ? this.fromNumber(whole) : this.readText(data, start, end);
  }

  private readText(data: ByteWriter, start: number, end: number): number {
    const { bytes } = data;
    if (this.maxDigits === 0) return this.parseSpelled(bytes.toString('utf8', start, end));
    const iso = end - start >= DATE_BYTES ? this.scanIso(data, start, end) : Number.NaN;
    if (!Number.isNaN(iso) || !hasDigit(bytes, start, end)) return iso;
    const number = scanNumber(bytes, start, end, POINT);
    if (!Number.isNaN(number) && (this.unit || !isCompactDate(number))) return this.fromNumber(number);
    const text = bytes.toString('utf8', start, end);
    const spelled = this.parseSpelled(text);
    // The spaces between joined fields do not group digits.
    return Number.isNaN(spelled) && !this.isInParts ? this.fromNumber(parseClearNumber(text)) : spelled;
  }

  private fromNumber(number: number): number {
    const time = this.inMilliseconds(number);
    return Math.abs(time) <= MAX_TIME ? time : Number.NaN;
  }

  private inMilliseconds(number: number): number {
    switch (this.unit ?? unitBySize(number)) {
      case 'ms':
        return number;
      case 's':
        return Math.round(number * 1000);
      case 'us':
        return Math.floor(number / 1000);
      case 'ns':
        // A double is up to a few hundred nanoseconds off here, which must not cost a whole millisecond.
        return Math.floor(Math.round(number / 1000) / 1000);
      case 'excel':
        return this.fromWallClock(Math.round((number - EXCEL_EPOCH_DAY) * DAY_MS));
    }
  }

  /** `yyyy-mm-dd`, optionally with `hh:mm:ss`, a fraction, and `Z` or `+hh:mm`. */
  private scanIso({ bytes, view }: ByteWriter, start: number, end: number): number {
    if (bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return Number.NaN;
    const year = fourDigits(view.getInt32(start, true));
    const midnight = this.midnightOf(year, twoDigits(bytes, start + 5), twoDigits(bytes, start + 8));
    if (end - start === DATE_BYTES) return this.fromWallClock(midnight);

    const separator = bytes[start + DATE_BYTES];
    if (end - start < DATE_TIME_BYTES || (separator !== LETTER_T && separator !== SPACE)) return Number.NaN;
    const second = bytes[start + 16] === COLON ? twoDigits(bytes, start + 17) : 100;
    if (second > 59) return Number.NaN;
    let wall = midnight + scanHoursAndMinutes(bytes, start + 11) + second * 1000;

    let at = start + DATE_TIME_BYTES;
    if (at + 1 < end && bytes[at] === POINT && isDigit(bytes[at + 1]!)) {
      for (let worth = 100; ++at < end && isDigit(bytes[at]!); worth = (worth / 10) | 0) {
        wall += (bytes[at]! - ZERO) * worth;
      }
    }
    if (at === end) return this.fromWallClock(wall);
    const sign = bytes[at];
    if (sign === LETTER_Z && at + 1 === end) return wall;
    if ((sign !== PLUS && sign !== MINUS) || at + OFFSET_BYTES !== end) return Number.NaN;
    const offset = scanHoursAndMinutes(bytes, at + 1);
    return sign === PLUS ? wall - offset : wall + offset;
  }

  private midnightOf(year: number, month: number, day: number): number {
    if (year < 100 || month < 1 || month > 12 || day < 1 || day > 31) return Number.NaN;
    const date = year * 10_000 + month * 100 + day;
    if (date !== this.date) {
      const midnight = Date.UTC(year, month - 1, day);
      this.date = date;
      this.midnight = day <= 28 || midnight < Date.UTC(year, month) ? midnight : Number.NaN;
    }
    return this.midnight;
  }
}

/** `hh:mm` in milliseconds, or NaN. */
function scanHoursAndMinutes(bytes: Buffer, at: number): number {
  const hours = twoDigits(bytes, at);
  const minutes = twoDigits(bytes, at + 3);
  return hours < 24 && minutes < 60 && bytes[at + 2] === COLON ? (hours * 60 + minutes) * MINUTE_MS : Number.NaN;
}
