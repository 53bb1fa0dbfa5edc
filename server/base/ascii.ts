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

/**
 * Taken apart into local constants by each user. V8 compiles those into the hot loops, but loads an imported or
 * exported name anew on every use.
 */
export const ascii = {
  LINE_FEED,
  CARRIAGE_RETURN,
  SPACE,
  QUOTE: 0x22,
  PLUS: 0x2b,
  COMMA: 0x2c,
  MINUS: 0x2d,
  POINT: 0x2e,
  ZERO,
  COLON: 0x3a,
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
  endOfLine,
  hasDigit,
  isAscii,
  WORD_BYTES: 4,
  repeated,
  marksBelow,
  marksEqual,
  marksNonDigit,
  firstMark,
};
