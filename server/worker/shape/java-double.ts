import { ascii, type ByteWriter, digitCount, putDigits } from '../../base/bytes.ts';

const { MINUS, POINT } = ascii;

const PLAIN_FROM = 1e-3;
const PLAIN_BELOW = 1e7;

/** With seven digits before the point this makes 15, and no two decimals that short are the same double. */
const FAST_DECIMALS = 8;
const FAST_SCALE = 10 ** FAST_DECIMALS;
const LONGEST_FAST_BYTES = 17;

/** A number as Java's `Double.toString` writes it since JDK 19: `30.0`, `0.001`, `1.0E-4`, `1.5E21`. */
export function javaDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= PLAIN_FROM && size < PLAIN_BELOW) {
    // Whole numbers become text several times as fast as fractions do, and most readings have one decimal.
    const tenths = Math.round(size * 10);
    return tenths / 10 === size ? `${value < 0 ? '-' : ''}${size | 0}.${(tenths | 0) % 10}` : String(value);
  }
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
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
  let fraction = (scaled - whole * FAST_SCALE) | 0;
  let decimals = FAST_DECIMALS;
  for (; decimals > 1 && fraction % 10 === 0; decimals--) fraction = (fraction / 10) | 0;

  out.reserve(LONGEST_FAST_BYTES);
  const { bytes } = out;
  let at = out.size;
  if (value < 0) bytes[at++] = MINUS;
  at = putDigits(bytes, at, digitCount(whole), whole);
  bytes[at++] = POINT;
  out.size = putDigits(bytes, at, decimals, fraction);
}
