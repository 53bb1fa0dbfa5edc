// Which fields are the time, and how it is written.

import { parseClearNumber } from '../read/numbers.ts';
import type { Finding, Findings } from './findings.ts';
import { timeByPlace } from './roles.ts';
import { type SampledField, textsOf } from './survey.ts';

const CLOCK = /^\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d)(?:\s?[ap]\.?m\.?)?(?:\s?(?:Z|UTC|[-+][\d:]+))?$/i;

/** One field, or a date and a clock, or none. */
export function guessTime(fields: SampledField[], value: SampledField | undefined): SampledField[] {
  const others = fields.filter((field) => field !== value && !field.isMetadata);
  const times = others.filter((field) => field.isTime);
  const date = times.find((field) => field.hasTimeName) ?? times[0] ?? timeByPlace(fields);
  if (!date || date === value) return [];
  const isDay = date.isMostly(
    (text) => !String(text).includes(':') && (!date.isNumber || /^\d{8}$/.test(String(text))),
  );
  const clock = others.find((field) => field !== date && field.isMostly((text) => CLOCK.test(String(text))));
  return isDay && clock ? [date, clock] : [date];
}

const NUMERIC_DATE = /^(?:[a-z]+,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?\d\d/i;

const MONTHS = 12;

export function findDateOrder(time: SampledField): Finding {
  const dates = textsOf(time).flatMap((text) => {
    const [, first, separator, second] = NUMERIC_DATE.exec(text) ?? [];
    return separator ? { text, first: Number(first), second: Number(second), separator } : [];
  });
  const dayFirst = dates.filter(({ first, second }) => first > MONTHS && second <= MONTHS).length;
  const monthFirst = dates.filter(({ first, second }) => second > MONTHS && first <= MONTHS).length;
  if (dayFirst > 0 !== monthFirst > 0) return { read: { dateOrder: dayFirst > 0 ? 'dmy' : 'mdy' } };
  const unclear = dates.find(({ separator }) => separator !== '.');
  if (!unclear) return {};
  const cause = `"${unclear.text}" in ${time.label} could start with the day or the month, so such times are not read`;
  return { doubt: `${cause}. Say which with --date-order dmy or --date-order mdy (read.dateOrder).` };
}

/** Spreadsheets count days from 1900, which puts the years 1982 to 2064 here. */
const EXCEL_DAYS = { from: 30_000, to: 60_000 };

export function findTimeUnit(time: SampledField): Finding {
  const isDayCount = (value: unknown) => {
    const days = parseClearNumber(String(value));
    return days > EXCEL_DAYS.from && days < EXCEL_DAYS.to;
  };
  if (!time.isNumber || !time.isMostly(isDayCount)) return {};
  if (/date|timestamp/.test(time.words)) return { read: { timeUnit: 'excel' } };
  return { doubt: `${time.label} is read as seconds. If it holds a spreadsheet's dates, give --time-unit excel.` };
}

export function chooseTime(findings: Findings): void {
  const { given, read, survey } = findings;
  const chosen =
    given.time === undefined
      ? guessTime(survey.fields, findings.value).map((sampled) => [sampled.field, sampled] as const)
      : [given.time ?? []].flat().map((field) => findings.resolve('time', field));
  const [date, clock] = chosen;
  read.time = date && clock ? [date[0], clock[0]] : (date?.[0] ?? null);
  for (const [, sampled] of chosen) findings.taken.add(sampled);
  if (date?.[1] && !read.dateOrder) findings.applyFinding(findDateOrder(date[1]));
  if (date?.[1] && !read.timeUnit) findings.applyFinding(findTimeUnit(date[1]));
}
