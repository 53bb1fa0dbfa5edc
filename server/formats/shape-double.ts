import type { ByteWriter } from '../core/byte-writer.ts';

const PLAIN_FROM = 1e-3;
const PLAIN_BELOW = 1e7;

/** With seven digits before the point this makes 15, and no two decimals that short are the same double. */
const FAST_DECIMALS = 8;
const FAST_SCALE = 10 ** FAST_DECIMALS;
const LONGEST_FAST_BYTES = 17;

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;

/** A number as Java's `Double.toString` writes it since JDK 19: `30.0`, `0.001`, `1.0E-4`, `1.5E21`. */
export function javaDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= PLAIN_FROM && size < PLAIN_BELOW) return Number.isInteger(value) ? `${value}.0` : String(value);
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
}

function writeDigits(bytes: Uint8Array, start: number, count: number, number: number): number {
  for (let at = start + count - 1, rest = number; at >= start; at--) {
    const tens = (rest / 10) | 0;
    bytes[at] = ZERO + rest - tens * 10;
    rest = tens;
  }
  return start + count;
}

/** Writes `javaDouble(value)`, with no string for the short decimals that most readings are. */
export function writeJavaDouble(out: ByteWriter, value: number): void {
  const size = Math.abs(value);
  const scaled = Math.round(size * FAST_SCALE);
  if (!(size >= PLAIN_FROM && size < PLAIN_BELOW && scaled / FAST_SCALE === size)) {
    out.writeText(javaDouble(value));
    return;
  }

  const whole = size | 0;
  let wholeDigits = 1;
  for (let limit = 10; whole >= limit; limit *= 10) wholeDigits++;
  let fraction = (scaled - whole * FAST_SCALE) | 0;
  let decimals = FAST_DECIMALS;
  for (; decimals > 1 && fraction % 10 === 0; decimals--) fraction = (fraction / 10) | 0;

  out.reserve(LONGEST_FAST_BYTES);
  const { bytes } = out;
  let at = out.size;
  if (value < 0) bytes[at++] = MINUS;
  at = writeDigits(bytes, at, wholeDigits, whole);
  bytes[at++] = POINT;
  out.size = writeDigits(bytes, at, decimals, fraction);
}
