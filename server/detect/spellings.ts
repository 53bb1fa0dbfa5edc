import type { ReadSettings } from '../../shared/read.ts';
import { type DecimalMark, marksOf, parseClearNumber } from '../read/numbers.ts';
import type { SampledField } from './survey.ts';

/** A setting that the sample shows, or why it does not. */
export interface Finding {
  read?: ReadSettings;
  doubt?: string;
}

const textsOf = ({ values }: SampledField) => values.filter((value) => typeof value === 'string');
const markedTexts = (field: SampledField) => textsOf(field).filter((text) => /[.,]/.test(text));

/** The mark that most of the texts that can be read in one way only are written with. */
function markShownBy(texts: string[]): DecimalMark | undefined {
  const marks = texts.map(marksOf).flatMap((fitting) => (fitting.length === 1 ? fitting : []));
  if (marks.length === 0) return undefined;
  return marks.filter((mark) => mark === ',').length * 2 > marks.length ? ',' : '.';
}

export function findDecimal(value: SampledField, fields: SampledField[], delimiter: string | undefined): Finding {
  const own = markedTexts(value);
  const neighbours = fields.filter((field) => field.isNumber && field !== value);
  const decimal = markShownBy(own) ?? markShownBy(neighbours.flatMap((field) => markedTexts(field).slice(0, 100)));
  if (decimal) return { read: { decimal } };
  // Points group digits only in the regions where spreadsheets put semicolons between cells.
  const unclear = own.find((text) => marksOf(text).length === 2 && (text.includes(',') || delimiter === ';'));
  if (unclear === undefined) return {};
  const cause = `"${unclear}" in ${value.label} could have decimals or grouped digits`;
  return { doubt: `${cause}. Name the decimal mark with --decimal . or --decimal , (read.decimal).` };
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
