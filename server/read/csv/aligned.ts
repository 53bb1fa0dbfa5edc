import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii, type ByteWriter } from '../../base/bytes.ts';
import { cellKinds } from '../cells.ts';
import { MAX_COLUMNS } from '../limits.ts';
import { skipByteOrderMark } from '../prefixes.ts';
import { BAD_QUOTES, CsvScanner } from './scanner.ts';

const { endOfLine, HASH, isWhitespace, QUOTE, skipBlanks } = ascii;
const { TEXT } = cellKinds;

/** What separates the cells of a row. */
export type Separator = Pick<ReadSettings, 'delimiter' | 'aligned'>;

export const isAligned = ({ delimiter = ' ', aligned }: Separator): boolean => aligned === true && delimiter === ' ';

/** Tables that are aligned with spaces put `#` before their header, their units and their remarks. */
export function isComment(bytes: Buffer, start: number, end: number): boolean {
  const first = skipBlanks(bytes, skipByteOrderMark(bytes, start, end), end);
  return first < end && bytes[first] === HASH;
}

/** Finds the cells of a line in which any run of blanks is one separator. A leading `#` is not part of them. */
class AlignedScanner extends CsvScanner {
  override scan(data: ByteWriter, at: number, end: number): number {
    const { bytes } = data;
    const lineEnd = endOfLine(bytes, at, end);
    const inComment = isComment(bytes, at, lineEnd);
    at = skipBlanks(bytes, at, lineEnd);
    while (at < lineEnd && bytes[at] === HASH) at++;
    let cell = 0;
    for (at = skipBlanks(bytes, at, lineEnd); at < lineEnd; at = skipBlanks(bytes, at, lineEnd)) {
      const start = at;
      at = bytes[start] === QUOTE ? this.scanQuoted(data, cell, start + 1, lineEnd) : start;
      if (at < 0 && !inComment) return BAD_QUOTES;
      if (at <= start) {
        for (at = start; at < lineEnd && !isWhitespace(bytes[at]!); ) at++;
        this.cells.set(cell, TEXT, start, at);
      }
      if (cell < MAX_COLUMNS) cell++;
    }
    this.count = cell;
    return lineEnd;
  }
}

export const createScanner = (separator: Separator): CsvScanner =>
  isAligned(separator) ? new AlignedScanner(' ') : new CsvScanner(separator.delimiter ?? ',');
