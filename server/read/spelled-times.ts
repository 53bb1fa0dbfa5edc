// Times as people spell them: in the common ways, or in the one that `timeFormat` gives.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { DAY_MS, MINUTE_MS } from '../../shared/time-units.ts';
import { luxon, memoized } from './luxon.ts';
import type { WallClocks } from './zones.ts';

type DateOrder = ReadSettings['dateOrder'];
type Parser = (text: string) => number;

const MAX_SPELLING_LENGTH = 80;
const ENGLISH = { locale: 'en-US' };

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAY_OR_AT = /^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|at|t)$/;
const DAY = /^\d\d?(?:st|nd|rd|th)?$/;
/** Two-digit years up to this one are in the 2000s. */
const LAST_SHORT_YEAR = 60;

/** From 1, or 0 for any other word. British English shortens September to Sept. */
const monthNamed = (word: string) =>
  word === 'sept' ? 9 : MONTHS.findIndex((month) => word === month || word === month.slice(0, 3)) + 1;

function midnightOn(year = '', month = '', day = ''): number {
  if (!/^\d{2,4}$/.test(year) || !DAY.test(day)) return Number.NaN;
  const century = year.length === 4 || Number(year) > 99 ? 0 : Number(year) > LAST_SHORT_YEAR ? 1900 : 2000;
  const monthNumber = DAY.test(month) ? Number.parseInt(month, 10) : monthNamed(month);
  return luxon()
    .DateTime.utc(century + Number(year), monthNumber, Number.parseInt(day, 10))
    .toMillis();
}

/** Midnight UTC of a date. Without an order, a date that could be two days is NaN. */
export function midnightOf(text: string, dateOrder: DateOrder): number {
  const words = text
    .toLowerCase()
    .split(/[\s,./年月日-]+/)
    .filter((word) => word !== '' && !WEEKDAY_OR_AT.test(word));
  const [first = '', second = '', third] = words;
  if (words.length === 1) return midnightOn(...(/^(\d{4})(\d\d)(\d\d)$/.exec(first)?.slice(1) ?? []));
  if (words.length === 2) return /^\d{4} \d\d$/.test(words.join(' ')) ? midnightOn(first, second, '1') : Number.NaN;
  if (words.length !== 3) return Number.NaN;
  if (monthNamed(first)) return midnightOn(third, first, second);
  if (/^\d{4}$/.test(first) || (dateOrder === 'ymd' && DAY.test(third!))) return midnightOn(first, second, third);
  const dayFirst = midnightOn(third, second, first);
  if (monthNamed(second)) return dayFirst;
  const monthFirst = midnightOn(third, first, second);
  // Dates with dots start with the day.
  const order = dateOrder ?? (/\d\.\s?\d/.test(text) ? 'dmy' : undefined);
  if (order) return { dmy: dayFirst, mdy: monthFirst, ymd: Number.NaN }[order];
  if (Number.isNaN(dayFirst)) return monthFirst;
  return Number.isNaN(monthFirst) || monthFirst === dayFirst ? dayFirst : Number.NaN;
}

/** The ways to write a clock. Each captures the hours, the minutes and the seconds. */
const CLOCKS = [
  /(?<=^\d{8})[T _]?(\d\d)[.:]?(\d\d)[.:]?(\d\d(?:[.,]\d+)?)/,
  /\s(\d\d?)\.(\d\d)\.(\d\d)$/,
  /(?:T|(?<=\d{4}):|\b)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?/i,
];
/** A clock in fields of its own, which are joined with spaces after the date. */
const CLOCK_IN_PARTS = /(?<=^(?:\d+ \w+ \d+|\d+[-/.]\w+[-/.]\d+|\d{8})) (\d\d?)(?: (\d\d?)(?: (\d\d?(?:\.\d+)?))?)?$/;
/** What may follow a clock: the half of the day, UTC, an offset, and a remark in brackets. */
const AFTER_CLOCK =
  /^(?:\s?([ap])\.?m\b\.?)?\s?(Z\b|UTC|GMT)?\s?(?:([-+])(\d\d?):?(\d\d)?)?(?:\s?(?:(UTC)|\[(.+)\]|\((.+)\)))?/i;
const BARE_ZONE = /^\s?([A-Z]{2,5}|[A-Z][a-z]+(?:\/[\w+-]+)+)(?=\s|$)/;

interface Spelling {
  date: string;
  sinceMidnight: number;
  /** Milliseconds ahead of UTC, where the text states them. */
  offset?: number;
  zoneName?: string;
}

/** The half of the day and the zone that follow a clock. The `rest` belongs to the date. */
const afterClock = memoized((tail: string) => {
  const [suffix, half, utc, sign, hours, minutes = '0', lateUtc, square, round] = AFTER_CLOCK.exec(tail)!;
  const [bare = '', word = ''] = BARE_ZONE.exec(tail.slice(suffix.length)) ?? [];
  const isZone = word !== '' && !monthNamed(word.toLowerCase()) && !WEEKDAY_OR_AT.test(word.toLowerCase());
  const zoneName = square ?? round ?? (isZone ? word : undefined);
  const isUtc = utc || lateUtc || zoneName === 'UTC' || zoneName === 'GMT';
  const stated = sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS : undefined;
  const rest = tail.slice(suffix.length + (isZone ? bare.length : 0));
  return { half: half?.toLowerCase(), rest, offset: stated ?? (isUtc ? 0 : undefined), zoneName };
});

/** Takes a time apart into its date, its clock and its zone. */
export function spellingOf(text: string, isJoined = false): Spelling {
  let clock: RegExpExecArray | null = null;
  for (const pattern of CLOCKS) clock ??= pattern.exec(text);
  if (isJoined) clock ??= CLOCK_IN_PARTS.exec(text);
  if (!clock) return { date: text, sinceMidnight: 0 };

  const [written, hours, minutes = '0', seconds = '0'] = clock;
  const tail = text.slice(clock.index + written.length);
  const date = text.slice(0, clock.index);
  const millis = Math.floor(Number(`${seconds.replace(',', '.')}e3`));
  const isValid = Number(minutes) < 60 && millis < 61_000;
  const sinceMidnightAt = (hour: number) => {
    const time = (hour * 60 + Number(minutes)) * MINUTE_MS + millis;
    return isValid && time <= DAY_MS ? time : Number.NaN;
  };
  if (tail === '') return { date, sinceMidnight: sinceMidnightAt(Number(hours)) };

  const { half, rest, offset, zoneName } = afterClock(tail);
  const inHalf = Number(hours) > 12 ? Number.NaN : (Number(hours) % 12) + (half === 'p' ? 12 : 0);
  return { date: `${date} ${rest}`, sinceMidnight: sinceMidnightAt(half ? inHalf : Number(hours)), offset, zoneName };
}

/** Reads times such as `14.11.2023 22:13` or `Nov 14, 2023 10:13:20 PM GMT`. */
export function spelledTimeParser({ time, dateOrder }: ReadSettings, clocks: WallClocks): Parser {
  const fields = Array.isArray(time) ? time.length : 1;
  const inParts = (date: string) => fields > 2 && /^\d+ \w+ \d\d? ?$/.test(date);
  const midnight = memoized((date: string) => {
    const [, year, month] = (fields === 2 && /^(\d{4}) (\w+)$/.exec(date)) || [];
    if (year) return midnightOn(year, month!.toLowerCase(), '1');
    return midnightOf(date, dateOrder ?? (inParts(date) ? 'ymd' : undefined));
  });
  return (text) => {
    if (text.length > MAX_SPELLING_LENGTH) return Number.NaN;
    const { date, sinceMidnight, offset, zoneName } = spellingOf(text, fields > 1);
    const wall = midnight(date) + sinceMidnight;
    if (offset !== undefined) return wall - offset;
    return zoneName === undefined ? clocks.instantOf(wall) : clocks.instantIn(zoneName, wall);
  };
}

/** Reads times by Luxon's tokens. */
export function formattedTimeParser(format: string, clocks: WallClocks): Parser {
  const { DateTime } = luxon();
  const parser = DateTime.buildFormatParser(format, ENGLISH);
  const statesZone = /z/i.test(format.replace(/'[^']*'/g, ''));
  // A clock that was stored as a number has lost its first zeros, so 00:15 is `15`.
  const clockDigits = / (Hmm(?:ss)?)$/.exec(format)?.[1]?.length;
  const parse = memoized((text: string) => {
    const padded = clockDigits ? text.replace(/(?<= )\d+$/, (clock) => clock.padStart(clockDigits, '0')) : text;
    try {
      return DateTime.fromFormatParser(padded, parser, { ...ENGLISH, zone: 'utc' }).toMillis();
    } catch {
      // Luxon throws for tokens that contradict each other, such as a 24-hour clock with AM.
      return Number.NaN;
    }
  });
  return (text) => {
    if (text.length > MAX_SPELLING_LENGTH) return Number.NaN;
    return statesZone ? parse(text) : clocks.instantOf(parse(text));
  };
}
