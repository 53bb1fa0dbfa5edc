// What separates the cells of CSV.

import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Batch } from '../model/batch.ts';
import type { Separator } from '../read/csv/aligned.ts';
import { commonWidth, isTyped, type Row, rowsOf, splitter, TOP_ROWS } from '../read/csv/header.ts';
import { marksOf } from '../read/numbers.ts';
import { isNumber } from '../read/sample.ts';

/** A comma comes last, because it also turns up in numbers and in text. */
export const DELIMITERS = ['\t', ';', '|', ','];
const ALIGNED = { delimiter: ' ', aligned: true };

const tableOf = (sample: Batch, separator: Separator) =>
  rowsOf(sample, separator, TOP_ROWS * 2).map(splitter(sample, separator));

function countOfCommonWidth(rows: Row[]): number {
  const width = commonWidth(rows);
  return rows.filter((row) => row.length === width).length;
}

/** Whether each of several spaces in a row ends a cell of its own, as it does if only that gives rows one width. */
function spacesOf(sample: Batch): Separator {
  const single = tableOf(sample, { delimiter: ' ' });
  const aligned = tableOf(sample, ALIGNED);
  const hasRuns = single.some((row) => row.includes('') || row[0]?.startsWith('#'));
  // Rows that differ in where their empty cells lie may still agree in width, but then both ways do.
  return hasRuns && countOfCommonWidth(aligned) >= countOfCommonWidth(single) ? ALIGNED : { delimiter: ' ' };
}

/** Whether blanks divide the rows into a table, where the best delimiter gives `rows`, `readings` of them with a number. */
function isAlignedTable(sample: Batch, rows: Row[], readings: number): boolean {
  // The blank in `1 234` or `12 %` divides nothing.
  if (rows.filter((row) => row.length === 1 && isTyped(row[0])).length * 2 >= rows.length) return false;
  const table = tableOf(sample, ALIGNED);
  // A topic may begin with sentences that have a number in them.
  const leastTyped = (row: Row) => (sample.byteAddressed ? 1 : Math.max(2, row.length / 2));
  const isReading = (row: Row) =>
    row.length > 1 &&
    row.some(isNumber) &&
    row.filter(isTyped).length >= leastTyped(row) &&
    row.every((cell) => !/[,;|]/.test(cell) || isNumber(cell));
  const aligned = table.filter(isReading);
  const count = countOfCommonWidth(aligned);
  if (count > readings * 2) return true;
  // Decimal commas divide the rows as well, but not their header.
  const [names = []] = table;
  const hasHeader = rows[0]?.length === 1 && names.length === commonWidth(aligned) && !names.some(isTyped);
  return hasHeader && count >= readings && count > 0;
}

/** The given separator, or the one that gives the most rows of one width with a number in them. */
export function separatorOf(sample: Batch, { delimiter, aligned }: ReadSettings): Separator {
  if (delimiter === ' ' && aligned === undefined) return spacesOf(sample);
  if (delimiter !== undefined) return aligned && delimiter === ' ' ? ALIGNED : { delimiter };
  if (aligned) return ALIGNED;

  const tables = DELIMITERS.map((each) => tableOf(sample, { delimiter: each }));
  // One named column of numbers with decimal commas.
  const [first, ...rest] = tables[1]!;
  const isLoneNumber = (row: Row) => row.length === 1 && marksOf(row[0]!).length > 0;
  if (first?.length === 1 && /^[^,\d\t|][^,\t|]*$/.test(first[0]!) && rest.every(isLoneNumber))
    return { delimiter: ';' };

  const scores = tables.map((rows) => {
    const split = rows.filter((row) => row.length > 1);
    return countOfCommonWidth(split.filter((row) => row.some(isNumber))) + split.length / 1000;
  });
  const best = Math.max(...scores);
  const chosen = best === 0 ? DELIMITERS.indexOf(',') : scores.findIndex((score) => score >= best * 0.8);
  const isAligned = aligned === undefined && isAlignedTable(sample, tables[chosen]!, Math.floor(best));
  return isAligned ? ALIGNED : { delimiter: DELIMITERS[chosen]! };
}
