import { createRequire } from 'node:module';
import type * as Luxon from 'luxon';
import type { ReadSettings } from '../../shared/read.ts';

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;

const MAX_REMEMBERED = 20_000;
const MAX_SPELLING_LENGTH = 80;

let library: typeof Luxon | undefined;
/** Loaded on first use: epoch times and ISO times in UTC never need it. */
function luxon(): typeof Luxon {
  library ??= createRequire(import.meta.url)('luxon') as typeof Luxon;
  return library;
}

/** Remembers answers, since the readings of one day ask the same question. */
function remembering<Key>(answer: (key: Key) => number): (key: Key) => number {
  const answers = new Map<Key, number>();
  return (key) => {
    let known = answers.get(key);
    if (known === undefined) {
      if (answers.size === MAX_REMEMBERED) answers.clear();
      known = answer(key);
      answers.set(key, known);
    }
    return known;
  };
}

/**
 * Turns what a wall clock in the zone shows, counted as if it were UTC, into epoch milliseconds. An hour that the
 * clock shows twice is taken as the first.
 */
export function wallClockOf(zone: string): (wall: number) => number {
  if (zone.toUpperCase() === 'UTC') return (wall) => wall;
  const offsetAt = remembering((time: number) => luxon().DateTime.fromMillis(time, { zone }).offset * MINUTE_MS);
  const offsetOnDay = remembering((day: number) => offsetAt(day * DAY_MS));
  return (wall) => {
    if (Number.isNaN(wall)) return wall;
    const day = Math.floor(wall / DAY_MS);
    const before = offsetOnDay(day - 1);
    const after = offsetOnDay(day + 2);
    if (before === after) return wall - before;
    const holds = (offset: number) => offsetAt(Math.floor((wall - offset) / MINUTE_MS) * MINUTE_MS) === offset;
    return wall - (holds(before) || !holds(after) ? before : after);
  };
}

const CLOCK =
  /(?:T|(?<=\d{4}):|\b)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:\s?([ap])\.?m\b\.?)?\s?(Z\b|UTC|GMT)?\s?(?:([-+])(\d\d?):?(\d\d)?)?(?:\s?(?:UTC|\[.+\]|\(.+\)))?/i;
const COMPACT_CLOCK = /^(\d{8})[T _]?(\d\d)[.:]?(\d\d)[.:]?(\d\d)/;
const DOTTED_CLOCK = /\s(\d\d?)\.(\d\d)\.(\d\d)$/;
const WEEKDAY_OR_FILLER =
  /\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|at)\b|(?<=\d)(?:st|nd|rd|th)\b/gi;

const withYears = (...formats: string[]) => formats.flatMap((format) => [`${format} yyyy`, `${format} yy`]);
const CLEAR_FORMATS = [
  'yyyy M d',
  'yyyyMMdd',
  'yyyy MM',
  'yyyy MMM d',
  ...withYears('d MMM', 'MMM d', 'd MMMM', 'MMMM d'),
];
const ORDERED_FORMATS = { dmy: withYears('d M'), mdy: withYears('M d') };

const parsers = new Map<string, Luxon.TokenParser>();

function parseDate(words: string, formats: string[]): number {
  const { DateTime } = luxon();
  for (const format of formats) {
    if (!parsers.has(format)) parsers.set(format, DateTime.buildFormatParser(format, { locale: 'en-US' }));
    const date = DateTime.fromFormatParser(words, parsers.get(format)!, { zone: 'utc', locale: 'en-US' });
    if (date.isValid) return date.toMillis();
  }
  return Number.NaN;
}

/** Midnight UTC of a date in any common spelling. Without an order, a date that could be two days is NaN. */
function midnightOf(text: string, dateOrder: ReadSettings['dateOrder']): number {
  const words = text
    .replace(WEEKDAY_OR_FILLER, '')
    .replace(/[\s,./年月日-]+/g, ' ')
    .trim();
  if (!/^\w+ \w+ \w+$|^\d{4} ?\d\d(\d\d)?$/.test(words)) return Number.NaN;
  if (!/^\d\d? \d\d? \d+$/.test(words)) return parseDate(words, CLEAR_FORMATS);
  // Nobody who puts the month first writes dots.
  const order = dateOrder ?? (/\d\.\s?\d/.test(text) ? 'dmy' : undefined);
  if (order) return parseDate(words, ORDERED_FORMATS[order]);
  const days = new Set([parseDate(words, ORDERED_FORMATS.dmy), parseDate(words, ORDERED_FORMATS.mdy)]);
  days.delete(Number.NaN);
  return days.size === 1 ? [...days][0]! : Number.NaN;
}

/** Reads dates and times as people spell them, such as `14.11.2023 22:13` or `Nov 14, 2023 10:13:20 PM GMT`. */
export function spelledTimeParser(
  dateOrder: ReadSettings['dateOrder'],
  fromWallClock: (wall: number) => number,
): (text: string) => number {
  const midnight = remembering((date: string) => midnightOf(date, dateOrder));
  return (spelled) => {
    if (spelled.length > MAX_SPELLING_LENGTH) return Number.NaN;
    const text = spelled.replace(COMPACT_CLOCK, '$1 $2:$3:$4').replace(DOTTED_CLOCK, ' $1:$2:$3');
    const clock = CLOCK.exec(text);
    if (!clock) return fromWallClock(midnight(text));
    const [whole, hours, minutes, seconds = '0', half, utc, sign, offsetHours, offsetMinutes = '0'] = clock;
    const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
    const millis = Math.floor(Number(`${seconds.replace(',', '.')}e3`));
    const sinceMidnight = (hour * 60 + Number(minutes)) * MINUTE_MS + millis;
    if (sinceMidnight > DAY_MS || (half && Number(hours) > 12) || Number(minutes) > 59 || millis >= 61_000) {
      return Number.NaN;
    }
    const wall = midnight(text.replace(whole, ' ')) + sinceMidnight;
    if (sign) return wall - Number(`${sign}1`) * (Number(offsetHours) * 60 + Number(offsetMinutes)) * MINUTE_MS;
    return utc ? wall : fromWallClock(wall);
  };
}
