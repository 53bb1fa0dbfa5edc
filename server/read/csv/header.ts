import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Batch } from '../../model/batch.ts';
import { plainName } from '../fields.ts';
import { roleFields } from '../rows.ts';
import { isDate, isNumber, type SampleRow, sampleRows } from '../sample.ts';
import { createScanner, type Separator } from './aligned.ts';

/** The rows among which a header is looked for, and by which the delimiter is chosen. */
export const TOP_ROWS = 100;

export type Row = string[];

export function splitter(sample: Batch, separator: Separator): (row: SampleRow) => Row {
  const scanner = createScanner(separator);
  const { data } = sample;
  return ({ start, end }) => (scanner.scanRow(data, start, end) ? scanner.texts(data.bytes) : []);
}

export const rowsOf = (sample: Batch, { delimiter, aligned }: Separator, limit?: number) =>
  sampleRows(sample, { format: 'csv', delimiter, aligned }, limit);

export function commonWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1);
  return [...counts].sort(([a, aCount], [b, bCount]) => bCount - aCount || b - a)[0]?.[0] ?? 0;
}

export const isTyped = (cell: string | undefined) => cell !== undefined && (isNumber(cell) || isDate(cell));

export const filledCount = (row: Row) => row.filter(Boolean).length;

/** The first row that has the name of the value, or failing that, of another field. */
export function rowWithNames(rows: Row[], read: ReadSettings): number {
  const name = roleFields(read).find((field) => typeof field === 'string');
  if (name === undefined) return -1;
  // A title may be the same word as a column's name, but it stands alone.
  const cellsNeeded = Math.min(2, commonWidth(rows));
  return rows.findIndex((row) => filledCount(row) >= cellsNeeded && row.map(plainName).includes(plainName(name)));
}

/** Whether the row at the header's place is data: it has none of the known names, and has a number or a date. */
const isReading = (row: Row, columns: string[] | undefined) =>
  row.length === columns?.length &&
  row.some(isTyped) &&
  !columns.some((name) => isTyped(name) || (name !== '' && row.includes(name)));

interface FileTop {
  columns: string[];
  /** Where the header, or else the last title, lies in the sample; 0 if there is neither. */
  start: number;
  end: number;
  /** False while the file is too short to hold the titles and the header. */
  isComplete: boolean;
}

/** Finds the header in the file as it is now, which may differ from the file that `read` was detected in. */
export function topOf(sample: Batch, read: ReadSettings): FileTop {
  const { skip = 0, header } = read;
  const ranges = rowsOf(sample, read, skip + TOP_ROWS);
  const rows = ranges.map(splitter(sample, read));
  const named = header && rowWithNames(rows.slice(skip, skip + 1), read) < 0 ? rowWithNames(rows, read) : -1;
  // Some writers put a header only in the first of their files.
  if (header && named < 0 && isReading(rows[skip] ?? [], read.columns))
    return { columns: read.columns!, start: 0, end: 0, isComplete: true };
  const last = named >= 0 ? named : skip - (header ? 0 : 1);
  const columns = header ? (rows[last] ?? []) : (read.columns ?? []);
  const { start = 0, end = 0 } = ranges[Math.min(last, ranges.length - 1)] ?? {};
  return { columns, start, end, isComplete: last < ranges.length };
}
