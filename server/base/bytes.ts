const TAB = 0x09;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;
const ZERO = 0x30;
const LAST_ASCII = 0x7f;

const isDigit = (byte: number): boolean => (byte - ZERO) >>> 0 < 10;
const isExponent = (byte: number): boolean => (byte | 0x20) === 0x65;
const isBlank = (byte: number): boolean => byte === SPACE || byte === TAB;
const isLineEnd = (byte: number): boolean => byte === LINE_FEED || byte === CARRIAGE_RETURN;
const isWhitespace = (byte: number): boolean => byte <= SPACE && (isBlank(byte) || isLineEnd(byte));

function skipBlanks(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && isBlank(bytes[at]!)) at++;
  return at;
}

function trimmedEnd(bytes: Uint8Array, start: number, end: number): number {
  while (start < end && isWhitespace(bytes[end - 1]!)) end--;
  return end;
}

function skipWhitespace(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && isWhitespace(bytes[at]!)) at++;
  return at;
}

/** Where the line that holds `at` ends, before its line ending. */
function endOfLine(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && !isLineEnd(bytes[at]!)) at++;
  return at;
}

function hasDigit(bytes: Uint8Array, at: number, end: number): boolean {
  while (at < end && !isDigit(bytes[at]!)) at++;
  return at < end;
}

function isAscii(bytes: Uint8Array, at: number, end: number): boolean {
  while (at < end && bytes[at]! <= LAST_ASCII) at++;
  return at === end;
}

// The scanners search four bytes at a time. A search sets the top bit of the bytes of a little-endian word that
// match. Only the first such mark is reliable, because a carry or a borrow may spill into the bytes after it.

const repeated = (byte: number): number => Math.imul(byte, 0x01010101);
const marksBelow = (word: number, limits: number): number => (word - limits) & ~word & 0x80808080;
const marksEqual = (word: number, wanted: number): number => marksBelow(word ^ wanted, 0x01010101);
const marksNonDigit = (word: number): number => (((word ^ 0x30303030) + 0x76767676) | word) & 0x80808080;
const firstMark = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;

/** The value of four digits in a word, or -1 if one of them is no digit. */
function fourDigits(word: number): number {
  const digits = word ^ 0x30303030;
  if ((((digits + 0x06060606) | digits) & 0xf0f0f0f0) !== 0) return -1;
  const pairs = (Math.imul(digits, 10) + (digits >> 8)) & 0x00ff00ff;
  return (pairs & 0xff) * 100 + (pairs >> 16);
}

/**
 * Taken apart into local constants by each user. V8 compiles those into the hot loops, but loads an imported or
 * exported name anew on every use.
 */
export const ascii = {
  LINE_FEED,
  CARRIAGE_RETURN,
  SPACE,
  QUOTE: 0x22,
  HASH: 0x23,
  PLUS: 0x2b,
  COMMA: 0x2c,
  MINUS: 0x2d,
  POINT: 0x2e,
  ZERO,
  COLON: 0x3a,
  EQUALS: 0x3d,
  OPEN_BRACKET: 0x5b,
  BACKSLASH: 0x5c,
  CLOSE_BRACKET: 0x5d,
  OPEN_BRACE: 0x7b,
  CLOSE_BRACE: 0x7d,
  LAST_ASCII,
  isDigit,
  isExponent,
  isBlank,
  isLineEnd,
  isWhitespace,
  skipBlanks,
  skipWhitespace,
  trimmedEnd,
  endOfLine,
  hasDigit,
  isAscii,
  WORD_BYTES: 4,
  repeated,
  marksBelow,
  marksEqual,
  marksNonDigit,
  firstMark,
  fourDigits,
};

/** Up to here, copying in JavaScript beats the call into native code. */
const SHORT_COPY_BYTES = 512;
const SHORT_TEXT_LENGTH = 24;
/** Loops may read and write this far past what they need, so that they can move whole words. */
const SPARE_BYTES = 16;

/** Copies a range, and up to `SPARE_BYTES` more, to a place that has room for it. */
export function copyRange(source: ByteWriter, start: number, end: number, target: ByteWriter, at: number): void {
  if (end - start > SHORT_COPY_BYTES) {
    source.bytes.copy(target.bytes, at, start, end);
    return;
  }
  const from = source.view;
  const to = target.view;
  for (let read = start, write = at; read < end; read = (read + 16) | 0, write = (write + 16) | 0) {
    // A double is the widest thing that JavaScript moves at once, and keeps its bits unless it is NaN.
    const first = from.getFloat64(read, true);
    const second = from.getFloat64((read + 8) | 0, true);
    if (Number.isNaN(first + second)) {
      for (let byte = 0; byte < 16; byte++) to.setUint8(write + byte, from.getUint8(read + byte));
    } else {
      to.setFloat64(write, first, true);
      to.setFloat64((write + 8) | 0, second, true);
    }
  }
}

/** A growing buffer that is filled from the front. Growing replaces `bytes` and `view`, and keeps all offsets. */
export class ByteWriter {
  bytes: Buffer;
  view: DataView;
  size = 0;

  constructor(capacity = 4096) {
    this.bytes = Buffer.allocUnsafeSlow(capacity + SPARE_BYTES);
    this.view = new DataView(this.bytes.buffer);
  }

  static ofText(text: string): ByteWriter {
    const writer = new ByteWriter(text.length * 3);
    writer.writeText(text);
    return writer;
  }

  get capacity(): number {
    return this.bytes.length - SPARE_BYTES;
  }

  /** Makes room for `count` more bytes, and the spare ones. */
  reserve(count: number): void {
    if (this.size + count + SPARE_BYTES > this.bytes.length) this.grow(this.size + count + SPARE_BYTES);
  }

  private grow(needed: number): void {
    const bytes = Buffer.allocUnsafeSlow(Math.max(needed, this.bytes.length * 2));
    this.bytes.copy(bytes, 0, 0, this.size);
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }

  writeByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.size++] = byte;
  }

  writeBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.size);
    this.size += bytes.length;
  }

  writeText(text: string): void {
    this.reserve(text.length * 3);
    const { bytes, size } = this;
    let copied = 0;
    if (text.length <= SHORT_TEXT_LENGTH) {
      for (; copied < text.length && text.charCodeAt(copied) <= LAST_ASCII; copied++)
        bytes[size + copied] = text.charCodeAt(copied);
    }
    this.size += copied === text.length ? copied : bytes.write(text, size);
  }

  /** Appends a range of `source`, which may be this writer. */
  writeRange(source: ByteWriter, start: number, end: number): void {
    this.reserve(end - start);
    copyRange(source, start, end, this, this.size);
    this.size += end - start;
  }

  /** What was written, not copied. */
  written(): Buffer {
    return this.bytes.subarray(0, this.size);
  }
}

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
