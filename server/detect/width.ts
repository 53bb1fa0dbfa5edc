import type { ReadSettings } from '../../shared/read.ts';
import { startsAsNumber, widthOf } from '../read/csv/width.ts';
import { isNumber } from '../read/sample.ts';

type Row = string[];

/** One or two rows at the top may be cut off, or be strays. */
const ROWS_TO_AGREE = 3;

/** How many cells a row has up to its last number. */
const numberedCells = (row: Row) => row.findLastIndex((cell) => startsAsNumber(Buffer.from(cell.slice(0, 2)))) + 1;

export function hasWidth(row: Row, setting: ReadSettings['width']): boolean {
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
export function findWidth(rows: Row[]): ReadSettings['width'] {
  // Where readings have a time and a value, a row with one number is a title or garbage.
  const countOf = (row: Row) => row.filter((cell) => /\d/.test(cell) && !/^\p{L}/u.test(cell)).length;
  const numbered = rows.filter((row) => row.some(isNumber));
  const full = numbered.filter((row) => countOf(row) > 1);
  const readings = full.length * 2 > numbered.length ? full : numbered;
  if (readings.length === 0) return undefined;

  const cells = firstWidth(readings);
  const usual = readings.filter(({ length }) => length === cells);
  const lastNumber = Math.max(1, ...usual.map(numberedCells));
  const withText = `${lastNumber}+` as const;
  const endsInNumber = usual.every((row) => numberedCells(row) === cells);
  const isRagged = readings.some((row) => row.length !== cells && numberedCells(row) === lastNumber);
  return endsInNumber || isRagged ? withText : cells;
}
