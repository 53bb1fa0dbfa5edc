// JSON inside a JSON string, as bridges make it when they encode a payload that was JSON already.

import { ascii, type ByteWriter } from '../../base/bytes.ts';
import { unescapeString } from './layout.ts';

const { BACKSLASH, CLOSE_BRACKET, OPEN_BRACE, OPEN_BRACKET, QUOTE, skipWhitespace } = ascii;

export const opens = (byte: number | undefined) => byte === OPEN_BRACE || byte === OPEN_BRACKET;

export const opensQuoted = (bytes: Buffer, at: number) => bytes[at] === QUOTE && opens(bytes[at + 1]);

/** Whether an array of records starts here. An array of plain values, such as `[1700000000, 35]`, is one record. */
export function opensList(bytes: Buffer, at: number, end: number): boolean {
  if (bytes[at] !== OPEN_BRACKET) return false;
  const first = skipWhitespace(bytes, at + 1, end);
  if (first === end) return false;
  if (bytes[first] === QUOTE)
    return first + 2 < end && bytes[first + 1] === OPEN_BRACE && bytes[first + 2] === BACKSLASH;
  return opens(bytes[first]) || bytes[first] === CLOSE_BRACKET;
}

/**
 * Appends what a valid string holds, given without its quotes, and returns where that starts. Returns -1 and appends
 * nothing unless it starts as an object or an array.
 */
export function appendUnquoted(data: ByteWriter, start: number, end: number): number {
  if (!opens(data.bytes[start])) return -1;
  const at = data.size;
  data.writeText(unescapeString(data.bytes.toString('utf8', start, end)).trimEnd());
  return at;
}
