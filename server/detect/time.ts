// Which fields are the time.

import type { Field } from '../../shared/read-settings.ts';
import type { Findings } from './findings.ts';
import { isApartFrom, timeByPlace } from './roles.ts';
import { isEpoch, type SampledField } from './survey.ts';
import { clockDigitsOf, findTimeSettings, isYear } from './time-settings.ts';

const CLOCK =
  /^\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d)(?:\s?[ap]\.?m\.?)?(?:\s?(?:Z|[A-Z]{3,4}|[-+][\d:]+))?$/i;
/** Digits with a clock among them, or a date, in a way that no reader knows. */
const LOOKS_LIKE_TIME = /^(?:(?:19|20)\d{6}\W\d{4}|.*\d{4}.*\d:\d\d.*|.*\d:\d\d.* \d{4}|\d\d([-/])\d\d\1\d\d(?: .*)?)$/;

/** The names of a time's parts from the month on, each with its greatest value. */
const PARTS: [RegExp, number][] = [
  [/^(?:month|mon?|mm|monat)$/, 12],
  [/^(?:day|dd|dy|tag)$/, 31],
  [/^(?:hour|hh|hr|stunde)$/, 24],
  [/^(?:minute|min|mm|mn|mi)$/, 59],
  [/^(?:second|sec|ss)$/, 60],
];
const HOUR = 2;
const PLAIN_TIME_NAME = /^(?:t|ts|time|timestamp|date|datetime)$/;
const ZONE_NAME = /^(?:tz(?: cd)?|time ?zone)$/;

const isClock = (field: SampledField) => field.isMostly((text) => CLOCK.test(String(text)));

/** The fields for as many of the parts as follow each other, from the `first` on. */
function partsAmong(fields: SampledField[], first: number): SampledField[] {
  const found: SampledField[] = [];
  for (const [name, most] of PARTS.slice(first)) {
    const fits = (value: unknown) => (/^\d\d?$/.test(String(value)) ? Number(value) <= most : most === 12);
    const part = fields.find((field) => !found.includes(field) && name.test(field.words) && field.isMostly(fits));
    if (!part) break;
    found.push(part);
  }
  return found;
}

/** A date with its clock, which is one field or in parts. */
function withClock(date: SampledField[], others: SampledField[]): SampledField[] {
  const free = others.filter((field) => !date.includes(field));
  const clock = free.find(isClock) ?? (date.length === 1 ? free.find(clockDigitsOf) : undefined);
  return clock ? [...date, clock] : [...date, ...partsAmong(free, HOUR)];
}

function timeInParts(fields: SampledField[]): SampledField[] {
  const year = fields.find(isYear);
  if (!year) return [];
  const date = [year, ...partsAmong(fields, 0).slice(0, HOUR)];
  if (date.length > HOUR) return withClock(date, fields);
  // A year in no order is a property of something, such as when it was built.
  const years = year.values.map(Number);
  const isRising = years.every((each, index) => each >= (years[index - 1] ?? each)) && years[0]! < years.at(-1)!;
  return date.length > 1 || isRising ? date : [];
}

/** A field that is meant as the time, although it cannot be read as one. */
function unreadableTime(fields: SampledField[]): SampledField | undefined {
  const texts = fields.filter((field) => !field.isNumber);
  const isNamed = (field: SampledField) =>
    field.hasTimeName && field.isMostly((text) => field.words.length > 2 || /\d/.test(String(text)));
  const named = texts.filter(isNamed);
  const unnamed = texts.find((field) => field.isMostly((text) => LOOKS_LIKE_TIME.test(String(text))));
  return named.find((field) => !isClock(field)) ?? unnamed ?? named[0];
}

/** What speaks against a field among several times, the weightiest first. */
function flawsOf(field: SampledField, value: SampledField | undefined): boolean[] {
  return [
    clockDigitsOf(field) !== undefined,
    // `t` also names ids and counts.
    field.words === 't' && field.isNumber && !field.isMostly(isEpoch),
    // Many things may be read at one `time`.
    field.isConstant && !PLAIN_TIME_NAME.test(field.words),
    !field.hasTimeName,
    field.isConstant,
    isApartFrom(value, field),
  ];
}

function guessTime(fields: SampledField[], value: SampledField | undefined): SampledField[] {
  const others = fields.filter((field) => field !== value && !field.isMetadata);
  const cost = (field: SampledField) => flawsOf(field, value).reduce((sum, flaw) => sum * 2 + +flaw, 0);
  const [best] = others.filter((field) => field.isTime).sort((a, b) => cost(a) - cost(b));
  const readable = best ?? timeByPlace(fields);
  const parts = readable ? [] : timeInParts(others);
  const date = readable ?? unreadableTime(others);
  if (parts.length > 0 || !date || date === value) return parts;
  const isDay = date.isMostly(
    (text) => !String(text).includes(':') && (!date.isNumber || /^\d{8}$/.test(String(text))),
  );
  const time = isDay ? withClock([date], others) : [date];
  const zone = others.find((field) => ZONE_NAME.test(field.words) && field.values.length === field.occurrences);
  const isLocal = time.at(-1)!.isMostly((text) => /(?:^|[ T])\d\d?:\d\d(?::[\d.]+)?(?: ?[AP]M)?$/.test(String(text)));
  return zone && isLocal && zone.isMostly((text) => /^[A-Z]/.test(String(text))) ? [...time, zone] : time;
}

export function chooseTime(findings: Findings): void {
  const { given, read, survey } = findings;
  const chosen: (readonly [Field, SampledField | undefined])[] =
    given.time === undefined
      ? guessTime(survey.fields, findings.value).map((sampled) => [sampled.field, sampled] as const)
      : [given.time ?? []].flat().map((field) => findings.resolve('time', field));
  const fields = chosen.map(([field]) => field);
  read.time = fields.length > 1 ? fields : (fields[0] ?? null);
  const sampled = chosen.flatMap(([, field]) => field ?? []);
  for (const field of sampled) findings.taken.add(field);
  if (sampled.length > 0 && sampled.length === chosen.length) findTimeSettings(findings, sampled);
}
