import type { Question } from '../../shared/read.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { Batch } from '../model/batch.ts';
import { isAligned, isComment } from '../read/csv/aligned.ts';
import {
  commonWidth,
  filledCount,
  isTyped,
  type Row,
  rowsOf,
  rowWithNames,
  splitter,
  TOP_ROWS,
} from '../read/csv/header.ts';
import { isSameHeader, movesColumns, repeatsHeader } from '../read/csv/repeated-header.ts';
import { startsAsNumber, widthOf } from '../read/csv/width.ts';
import { columnOf } from '../read/fields.ts';
import { isNumber, type SampleRow } from '../read/sample.ts';
import { hasKnownName } from './roles.ts';
import { separatorOf } from './separator.ts';
import { isMissingMarker, SampledField, type Survey, takeEvenly } from './survey.ts';

/** One or two rows at the top may be cut off, or be garbage. */
const ROWS_TO_AGREE = 3;

/** How many cells a row has up to its last number. */
const numberedCells = (row: Row) => row.findLastIndex((cell) => startsAsNumber(Buffer.from(cell.slice(0, 2)))) + 1;

function hasWidth(row: Row, setting: ReadSettings['width']): boolean {
  const width = widthOf(setting);
  if (!width || row.length === width.cells) return true;
  return width.allowsText && row.length > width.cells && numberedCells(row) <= width.cells;
}

/** The width that the source began with. The commonest may be that of the rows after a column was inserted. */
function firstWidth(readings: Row[]): number {
  const counts = new Map<number, number>();
  for (const { length } of readings) {
    counts.set(length, (counts.get(length) ?? 0) + 1);
    if (counts.get(length) === ROWS_TO_AGREE) return length;
  }
  return [...counts].sort(([, one], [, other]) => other - one)[0]![0];
}

/** The width of CSV without a header, from rows in the source's order. */
function findWidth(rows: Row[], aligned: boolean): ReadSettings['width'] {
  // Where readings have a time and a value, a row with one number is a title or garbage.
  const countOf = (row: Row) => row.filter((cell) => /\d/.test(cell) && !/^\p{L}/u.test(cell)).length;
  const numbered = rows.filter((row) => row.some(isNumber));
  const full = numbered.filter((row) => countOf(row) > 1);
  const readings = full.length * 2 > numbered.length ? full : numbered;
  if (readings.length === 0) return undefined;

  const cells = firstWidth(readings);
  // Between aligned columns, a word more may be the second half of a name.
  if (aligned) return cells;
  const usual = readings.filter(({ length }) => length === cells);
  const lastNumber = Math.max(1, ...usual.map(numberedCells));
  const withText = `${lastNumber}+` as const;
  const endsInNumber = usual.every((row) => numberedCells(row) === cells);
  const isRagged = readings.some((row) => row.length !== cells && numberedCells(row) === lastNumber);
  return endsInNumber || isRagged ? withText : cells;
}

const SURVEYED_ROWS = 1000;
const SURVEYED_COLUMNS = 500;

/** Loggers call their row numbers `#`, or put it before the header. A spreadsheet's errors begin with it too. */
const isHashedName = (cell: string, column: number) => column === 0 && /^#(?!N\/A$|.*[!?]$|#)/.test(cell);

const marksMissing = (row: Row, column: number) =>
  Boolean(row[column]) && isMissingMarker(row[column]!) && !(row.length > 1 && isHashedName(row[column]!, column));

const knownNames = (row: Row = []) => row.filter((name) => hasKnownName(new SampledField(name, name, []))).length;

/** Rows that begin with `#` are titles if another has more known names. Otherwise that one may be the units. */
function withoutAnnotations(headers: Row[]): Row[] {
  const hashed = headers.filter((row) => row[0]?.startsWith('#'));
  if (hashed.length === 0) return headers;
  const most = Math.max(...hashed.map(knownNames));
  const better = headers.filter((row) => knownNames(row) > most);
  return better.length > 0 ? better : headers;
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
    return rows.length === 1 && only.length > 1 && !only.some(isTyped) && !only.some(isMissingMarker) ? 0 : -1;

  const firstReading = typedRows.findIndex((row) => typed.every((column) => row[column]));
  const readingRows = rows.filter((_, index) => typedRows[index]!.includes(true));
  // A cell that the readings have too marks a damaged reading, unless it fills its column and the rest are names.
  const isReadingsCell = (row: Row, column: number) => {
    const same = readingRows.filter((reading) => reading[column] === row[column]).length;
    if (row[column] === '' || same === 0) return false;
    const hasNames = (typed.length > 1 && column > typed.at(-1)!) || knownNames(row.toSpliced(column, 1)) > 0;
    return same < readingRows.length || !hasNames;
  };
  const isHeader = (row: Row, index: number) =>
    (anywhere || firstReading < 0 || index < firstReading) &&
    !typed.some((column) => typedRows[index]![column] || marksMissing(row, column)) &&
    // An unnamed first column is how data frames save their index.
    typed.filter((column) => row[column] || (column === 0 && row.length > 1)).length * 2 > typed.length &&
    filledCount(row) * 2 >= Math.min(...readingRows.map(filledCount)) &&
    (row.length > 1 || commonWidth(readingRows) === 1) &&
    !row.some((_, column) => isReadingsCell(row, column));
  const headers = withoutAnnotations(rows.filter(isHeader));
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
  // In a topic, a row of words may be garbage, so it counts as a header only if it has a known name.
  const isCredible = inFile || knownNames(rows[from + worded]) > 0;
  if (worded >= 0 && isCredible && (given.skip === undefined || worded === 0)) return from + worded;
  return given.header && inFile && from < rows.length ? from : -1;
}

/** Titles have words between blanks too, so the header of aligned columns is first looked for by its width. */
function alignedHeaderAmong(rows: Row[], given: ReadSettings, inFile: boolean): number {
  const width = commonWidth(rows.filter((row) => row.some(isNumber)));
  const fitting = (row: Row) => row.length === width;
  // One known name is not enough to pass over the row above, since a unit such as V may look like one.
  const known = (row: Row) => fitting(row) && (row.some(isTyped) || knownNames(row) > 1);
  const among = (keeps: (row: Row) => unknown) =>
    headerAmong(
      rows.map((row) => (keeps(row) ? row : [])),
      { ...given, header: given.header === false ? false : undefined },
      inFile,
    );
  return [known, fitting].map(among).find((header) => header >= 0) ?? headerAmong(rows, given, inFile);
}

/** `skip` is the number of rows above the readings. */
function unevenHeader(names: number, cells: number, skip: number): Question {
  const cause = `The columns are aligned with spaces, and the header has ${names} words where the rows have ${cells} cells, so the names cannot be matched to the columns.`;
  const choices = [{ read: { header: false, skip }, example: 'columns by their numbers' }];
  return { code: 'header_uneven', about: 'layout', cause, choices };
}

const MOVED_IN_TOPIC: Question = {
  code: 'header_moved',
  about: 'layout',
  cause:
    'The topic has header lines with their columns in different places. A topic may be read from any offset, so all its rows must have one order of columns.',
  choices: [],
};

/** The headers among some rows that have their columns in other places than the one before, in order. */
function movedHeaders(sample: Batch, ranges: SampleRow[], split: (range: SampleRow) => Row, columns: Row) {
  // Looking for the names in the text is quicker than splitting each row.
  const { bytes } = sample.data;
  const names = [...new Set(columns.filter(Boolean))];
  const hasMostNames = (start = 0, end = 0) => {
    const text = bytes.toString('utf8', start, end);
    return names.filter((name) => text.includes(name)).length * 2 > names.length;
  };
  const headers: { start: number; row: Row }[] = [];
  for (const range of hasMostNames(ranges[0]?.start, ranges.at(-1)?.end) ? ranges : []) {
    const row = hasMostNames(range.start, range.end) ? split(range) : [];
    if (repeatsHeader(row, columns) && !isSameHeader(row, headers.at(-1)?.row ?? columns))
      headers.push({ start: range.start, row });
  }
  return headers;
}

export function surveyCsv(sample: Batch, given: ReadSettings, readsValue: boolean): Survey {
  const inFile = sample.byteAddressed;
  // Lines that are only forwarded may be any text, and taking them for a table would reject those of another width.
  const mayBeText = !readsValue && given.delimiter === undefined;
  const separator = separatorOf(sample, mayBeText ? { ...given, aligned: given.aligned ?? false } : given);
  const aligned = isAligned(separator);
  const split = splitter(sample, separator);
  const ranges = rowsOf(sample, separator);
  const top = ranges.slice(0, (given.skip ?? 0) + (inFile ? TOP_ROWS : SURVEYED_ROWS)).map(split);
  const header = (aligned ? alignedHeaderAmong : headerAmong)(top, given, inFile);
  const columns = top[header] ?? given.columns ?? [];
  const skip = !inFile ? 0 : header >= 0 ? header : (given.skip ?? 0);

  const hasHeader = inFile && header >= 0;
  const below = ranges.slice(hasHeader ? header + 1 : skip);
  const moved = movedHeaders(sample, below, split, columns);
  const inPlace = (range: SampleRow) => {
    const row = split(range);
    const names = inFile ? moved.findLast(({ start }) => start <= range.start)?.row : undefined;
    return names ? columns.map((name) => row[names.indexOf(name)] ?? '') : row;
  };
  const isBody = (row: Row) =>
    row.length > 0 && row.join() !== columns.join() && (moved.length === 0 || !repeatsHeader(row, columns));
  const uncommented = aligned ? below.filter(({ start, end }) => !isComment(sample.data.bytes, start, end)) : below;
  const body = takeEvenly(uncommented, SURVEYED_ROWS).map(inPlace).filter(isBody);
  // `body` skips rows of a large sample, so the top rows are put before it, in order.
  const first = uncommented.slice(0, top.length - skip);
  const inOrder = ranges.length > SURVEYED_ROWS ? [...first.map(split).filter(isBody), ...body] : body;
  const rowWidth = hasHeader || !readsValue ? undefined : (given.width ?? findWidth(inOrder, aligned));
  const fitting = body.filter((row) => hasWidth(row, rowWidth));
  const rows = fitting.length > 0 ? fitting : body;
  const width = Math.max(columns.length, commonWidth(rows.filter((row) => row.some(isTyped))) || commonWidth(rows));
  const fieldAt = (column: number) => {
    const name = columns[column] ?? '';
    const field = name !== '' && columnOf(name, columns) === column ? name : column + 1;
    const values = rows.map((row) => row[column] ?? '');
    return new SampledField(field, name, values, column === 0 && header >= 0 && (name === '' || name === '#'));
  };
  const fields = Array.from({ length: Math.min(width, SURVEYED_COLUMNS) }, (_, column) => fieldAt(column));
  const widest = Math.max(width, ...rows.map((row) => row.length));

  const layout: ReadSettings = { format: 'csv', ...separator };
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
  const isMixed = !inFile && !given.columns && moved.some(({ row }) => movesColumns(row, columns));
  const questions = isMixed ? [MOVED_IN_TOPIC] : [];
  const cells = commonWidth(rows.filter((row) => row.some(isNumber)));
  if (aligned && hasHeader && cells > 0 && cells !== columns.length && given.width === undefined)
    questions.push(unevenHeader(columns.length, cells, header + 1));
  return { layout, fields, records: rows.length, notes, questions, find };
}
