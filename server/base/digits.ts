import { ascii } from './ascii.ts';
import type { ByteWriter } from './byte-writer.ts';

const { ZERO } = ascii;

/** Nine digits are the most that always fit the 32-bit integers that V8 divides quickly. */
const LOW_DIGITS = 9;
const LOW_RANGE = 10 ** LOW_DIGITS;
const MOST_DIGITS = 16;

export function digitCount(number: number): number {
  let count = 1;
  for (let limit = 10; number >= limit; limit *= 10) count++;
  return count;
}

/** Writes a number of up to nine digits, padded with zeros to `count`. Returns where it ends. */
export function putDigits(bytes: Uint8Array, start: number, count: number, number: number): number {
  for (let at = start + count - 1, rest = number | 0; at >= start; at--) {
    const tens = (rest / 10) | 0;
    bytes[at] = ZERO + rest - tens * 10;
    rest = tens;
  }
  return start + count;
}

/** Writes `String(number)`, with no string for a count, an offset or an epoch time. */
export function writeNumber(out: ByteWriter, number: number): void {
  if (!(number > 0 && Number.isSafeInteger(number))) {
    out.writeText(String(number));
    return;
  }
  out.reserve(MOST_DIGITS);
  const high = Math.floor(number / LOW_RANGE);
  const low = number - high * LOW_RANGE;
  if (high > 0) out.size = putDigits(out.bytes, out.size, digitCount(high), high);
  out.size = putDigits(out.bytes, out.size, high > 0 ? LOW_DIGITS : digitCount(low), low);
}
