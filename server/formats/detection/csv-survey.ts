import type { Field, ReadSettings } from '../../../shared/read.ts';
import type { Batch } from '../../core/batch.ts';
import { CsvScanner } from '../csv/csv-scanner.ts';
import { widthOf } from '../csv/csv-width.ts';
import { factFields } from '../facts.ts';
import { columnOf, plainName } from '../names.ts';
import { marksOf } from '../numbers.ts';
import { skipByteOrderMark } from '../text-reader.ts';
import { hasTellingName } from './roles.ts';
import { framedRows, type SampleRow } from './sample.ts';
import { isDate, isNumber, isStandIn, SampledField, type Survey, spread } from './survey.ts';
import { findWidth, hasWidth } from './width.ts';

/** A comma comes last, because it also turns up in numbers and in text. */
const DELIMITERS = ['\t', ';', '|', ','];
/** The rows among which a header is looked for, and by which the delimiter is chosen. */
const TOP_ROWS = 100;
const SURVEYED_ROWS = 1000;
const SURVEYED_COLUMNS = 500;

type Row = string[];

function splitter(sample: Batch, delimiter: string): (row: SampleRow) => Row {
  const scanner = new CsvScanner(delimiter);
  const { data } = sample;
  return ({ start, end }) => {
    let first = skipByteOrderMark(data.bytes, start, end);
    while (data.bytes[first] === 0x0a || data.bytes[first] === 0x0d) first++;
    if (scanner.scan(data, first, end) < 0) return [];
    return Array.from({ length: scanner.count }, (_, cell) => scanner.textOf(cell, data.bytes));
  };
}

const rowsOf = (sample: Batch, delimiter: string, limit?: number) =>
  framedRows(sample, { format: 'csv', delimiter }, limit);

function commonWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1);
  return [...counts].sort(([a, aCount], [b, bCount]) => bCount - aCount || b - a)[0]?.[0] ?? 0;
}

/** The delimiter that gives the most rows of one width with a number in them. */
function delimiterOf(sample: Batch): string {
  const tables = DELIMITERS.map((delimiter) =>
    rowsOf(sample, delimiter, TOP_ROWS * 2).map(splitter(sample, delimiter)),
  );
  // One named column of numbers with decimal commas.
  const [first, ...rest] = tables[1]!;
  const isLoneNumber = (row: Row) => row.length === 1 && marksOf(row[0]!).length > 0;
  if (first?.length === 1 && /^[^,\d\t|][^,\t|]*$/.test(first[0]!) && rest.every(isLoneNumber)) return ';';

  const scores = tables.map((rows) => {
    const split = rows.filter((row) => row.length > 1);
    const numeric = split.filter((row) => row.some(isNumber));
    const width = commonWidth(numeric);
    return numeric.filter((row) => row.length === width).length + split.length / 1000;
  });
  const best = Math.max(...scores);
  return best === 0 ? ',' : DELIMITERS[scores.findIndex((score) => score >= best * 0.8)]!;
}

const isTyped = (cell: string | undefined) => cell !== undefined && (isNumber(cell) || isDate(cell));
const filledCount = (row: Row) => row.filter(Boolean).length;

/** The first row that has the name of the value, or failing that, of another field. */
function rowWithNames(rows: Row[], read: ReadSettings): number {
  const name = factFields(read).find((field) => typeof field === 'string');
  if (name === undefined) return -1;
  // A title may be the same word as a column's name, but it stands alone.
  const cellsNeeded = Math.min(2, commonWidth(rows));
  return rows.findIndex((row) => filledCount(row) >= cellsNeeded && row.map(plainName).includes(plainName(name)));
}

/** The row that has words where the others have numbers and times, if no reading comes before it. */
function rowOfWords(rows: Row[], anywhere: boolean): number {
  const typedRows = rows.map((row) => row.slice(0, SURVEYED_COLUMNS).map(isTyped));
  const readings = typedRows.filter((row) => row.includes(true));
  const columns = Array.from({ length: Math.max(0, ...readings.map((row) => row.length)) }, (_, column) => column);
  const typed = columns.filter((column) => readings.filter((row) => row[column]).length * 2 > readings.length);
  const [only = []] = rows;
  // With nothing to compare it to, a file's only row is a header if it is all words.
  if (typed.length === 0)
    return rows.length === 1 && only.length > 1 && !only.some(isTyped) && !only.some(isStandIn) ? 0 : -1;

  const firstReading = typedRows.findIndex((row) => typed.every((column) => row[column]));
  const readingRows = rows.filter((_, index) => typedRows[index]!.includes(true));
  const isHeader = (row: Row, index: number) =>
    (anywhere || firstReading < 0 || index < firstReading) &&
    !typed.some((column) => typedRows[index]![column] || (row[column] && isStandIn(row[column]))) &&
    // An unnamed first column is how data frames save their index.
    typed.filter((column) => row[column] || (column === 0 && row.length > 1)).length * 2 > typed.length &&
    filledCount(row) * 2 >= Math.min(...readingRows.map(filledCount)) &&
    (row.length > 1 || commonWidth(readingRows) === 1) &&
    !row.some((cell, column) => cell !== '' && readingRows.some((reading) => reading[column] === cell));
  const headers = rows.filter(isHeader);
  const fullest = Math.max(...headers.map(filledCount));
  return headers.length === 0 ? -1 : rows.indexOf(headers.find((row) => filledCount(row) === fullest)!);
}

/** The index of the header among the top rows, or -1. */
function headerAmong(rows: Row[], given: ReadSettings, inFile: boolean): number {
  if (given.header === false || (given.columns && !given.header)) return -1;
  const from = given.skip ?? 0;
  const candidates = given.skip === undefined || !inFile ? rows : rows.slice(from, from + 1);
  const named = rowWithNames(candidates, given);
  if (named >= 0) return rows.indexOf(candidates[named]!);
  const worded = rowOfWords(rows.slice(from), !inFile);
  // Among messages, words alone may as well be garbage.
  const isCredible = inFile || rows[from + worded]?.some((name) => hasTellingName(new SampledField(name, name, [])));
  if (worded >= 0 && isCredible && (given.skip === undefined || worded === 0)) return from + worded;
  return given.header && inFile && from < rows.length ? from : -1;
}

/** Whether a row that stands where a known header should has none of its names, and a number or a date in their place. */
const isReading = (row: Row, columns: string[] | undefined) =>
  row.length === columns?.length &&
  row.some(isTyped) &&
  !columns.some((name) => isTyped(name) || (name !== '' && row.includes(name)));

export interface FileTop {
  columns: string[];
  /** Where the header, or else the last title, lies in the sample; 0 if there is neither. */
  start: number;
  end: number;
  /** False while the file is too short to hold what the settings promise. */
  isComplete: boolean;
}

/** Finds the header in the file as it is now, which may differ from the file that `read` was detected in. */
export function topOf(sample: Batch, read: ReadSettings): FileTop {
  const { delimiter = ',', skip = 0, header } = read;
  const framed = rowsOf(sample, delimiter, skip + TOP_ROWS);
  const rows = framed.map(splitter(sample, delimiter));
  const named = header && rowWithNames(rows.slice(skip, skip + 1), read) < 0 ? rowWithNames(rows, read) : -1;
  // Some writers put a header only in the first of their files.
  if (header && named < 0 && isReading(rows[skip] ?? [], read.columns))
    return { columns: read.columns!, start: 0, end: 0, isComplete: true };
  const last = named >= 0 ? named : skip - (header ? 0 : 1);
  const columns = header ? (rows[last] ?? []) : (read.columns ?? []);
  const { start = 0, end = 0 } = framed[Math.min(last, framed.length - 1)] ?? {};
  return { columns, start, end, isComplete: last < framed.length };
}

export function surveyCsv(sample: Batch, given: ReadSettings, readsValue: boolean): Survey {
  const inFile = sample.byteAddressed;
  const delimiter = given.delimiter ?? delimiterOf(sample);
  const split = splitter(sample, delimiter);
  const framed = rowsOf(sample, delimiter);
  const top = framed.slice(0, (given.skip ?? 0) + (inFile ? TOP_ROWS : SURVEYED_ROWS)).map(split);
  const header = headerAmong(top, given, inFile);
  const columns = top[header] ?? given.columns ?? [];
  const skip = !inFile ? 0 : header >= 0 ? header : (given.skip ?? 0);

  const hasHeader = inFile && header >= 0;
  const isBody = (row: Row) => row.length > 0 && row.join() !== columns.join();
  const body = spread(framed.slice(hasHeader ? header + 1 : skip), SURVEYED_ROWS)
    .map(split)
    .filter(isBody);
  // The sample is thinned, so the first rows are taken as they come.
  const inOrder = framed.length > SURVEYED_ROWS ? [...top.slice(skip).filter(isBody), ...body] : body;
  const rowWidth = hasHeader || !readsValue ? undefined : (given.width ?? findWidth(inOrder));
  const fitting = body.filter((row) => hasWidth(row, rowWidth));
  const rows = fitting.length > 0 ? fitting : body;
  const width = Math.max(columns.length, commonWidth(rows.filter((row) => row.some(isTyped))) || commonWidth(rows));
  const fieldAt = (column: number) => {
    const name = columns[column] ?? '';
    const field = name !== '' && columnOf(name, columns) === column ? name : column + 1;
    const values = rows.map((row) => row[column] ?? '');
    return new SampledField(field, name, values, column === 0 && header >= 0 && name === '');
  };
  const fields = Array.from({ length: Math.min(width, SURVEYED_COLUMNS) }, (_, column) => fieldAt(column));
  const widest = Math.max(width, ...rows.map((row) => row.length));

  const layout: ReadSettings = { format: 'csv', delimiter };
  if (inFile) layout.header = header >= 0;
  if (skip > 0) layout.skip = skip;
  if (columns.length > 0) layout.columns = columns;
  const notes = skip > 0 && given.skip === undefined ? [`Passed over ${skip} row(s) of titles above the header.`] : [];
  if (rowWidth !== undefined) layout.width = rowWidth;
  if (given.width === undefined && body.some((row) => !hasWidth(row, rowWidth) && row.some(isNumber))) {
    const cells = widthOf(rowWidth)!.cells;
    notes.push(
      `Rows that do not have ${cells} cells are rejected. If their columns are in the same places, give --width any (read.width).`,
    );
  }
  const find = (field: Field) => {
    const column = columnOf(field, columns);
    return column < 0 || column >= widest ? undefined : (fields[column] ?? fieldAt(column));
  };
  return { layout, fields, records: rows.length, notes, find };
}
