import { ascii, type ByteWriter } from '../../base/bytes.ts';
import { escaped } from '../../model/template.ts';

const { BACKSLASH, isDigit, LAST_ASCII, QUOTE, SPACE, ZERO } = ascii;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** Appends a range of `data` to `data` as `escaped` would write it. */
export function writeEscaped(data: ByteWriter, start: number, end: number): void {
  const { bytes } = data;
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (byte < SPACE || byte > LAST_ASCII || byte === QUOTE || byte === BACKSLASH) {
      data.writeText(escaped(bytes.toString('utf8', start, end)));
      return;
    }
  }
  data.writeRange(data, start, end);
}

export function isJsonNumber({ bytes }: ByteWriter, start: number, end: number): boolean {
  let at = start;
  while (at < end && isDigit(bytes[at]!)) at++;
  if (at === end) return end - start === 1 || (end > start && bytes[start] !== ZERO);
  // Dates begin with digits too, and a number goes on only with a point or an exponent.
  if (at > start && !'.eE'.includes(String.fromCharCode(bytes[at]!))) return false;
  return JSON_NUMBER.test(bytes.toString('latin1', start, end));
}

/** Appends a range of `data` to `data` as a JSON string, or as null if it is empty. */
export function writeJsonString(data: ByteWriter, start: number, end: number): void {
  if (start === end) {
    data.writeText('null');
    return;
  }
  data.writeByte(QUOTE);
  writeEscaped(data, start, end);
  data.writeByte(QUOTE);
}
