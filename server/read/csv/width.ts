import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';

const { isDigit, MINUS } = ascii;
const FIRST_LETTER = 0x41;

/** How many cells a row must have for its columns to be in their places. */
export interface Width {
  cells: number;
  /** Further cells are allowed unless they hold a number, which a shift to the right would put there. */
  allowsText: boolean;
}

export const widthOf = (width: ReadSettings['width']): Width | undefined =>
  width === undefined || width === 'any'
    ? undefined
    : { cells: Number.parseInt(String(width), 10), allowsText: typeof width === 'string' };

/** Whether a cell starts as `5`, `-5`, `.5` or `$5` does. */
export const startsAsNumber = (bytes: Buffer, start = 0, end = bytes.length): boolean =>
  start < end &&
  (isDigit(bytes[start]!) ||
    bytes[start] === MINUS ||
    (start + 1 < end && bytes[start]! < FIRST_LETTER && isDigit(bytes[start + 1]!)));

/** Format 1 saved no width for CSV without a header. Such settings may be saved once more, with it. */
export const lacksWidth = ({ format, header, value, width }: ReadSettings): boolean =>
  format === 'csv' && !header && value !== undefined && width === undefined;
