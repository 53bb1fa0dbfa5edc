export const TAB = 0x09;
export const LINE_FEED = 0x0a;
export const CARRIAGE_RETURN = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;

export const isDigit = (byte: number): boolean => (byte - ZERO) >>> 0 < 10;
export const isExponent = (byte: number): boolean => (byte | 0x20) === 0x65;
export const isBlank = (byte: number): boolean => byte === SPACE || byte === TAB;
export const isLineEnd = (byte: number): boolean => byte === LINE_FEED || byte === CARRIAGE_RETURN;
export const isWhitespace = (byte: number): boolean => byte <= SPACE && (isBlank(byte) || isLineEnd(byte));

export function skipBlanks(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && isBlank(bytes[at]!)) at++;
  return at;
}

export function skipWhitespace(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && isWhitespace(bytes[at]!)) at++;
  return at;
}

/** Where the line that holds `at` ends, before its line ending. */
export function endOfLine(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && !isLineEnd(bytes[at]!)) at++;
  return at;
}

export function hasDigit(bytes: Uint8Array, at: number, end: number): boolean {
  while (at < end && !isDigit(bytes[at]!)) at++;
  return at < end;
}

// The scanners search four bytes at a time. A search sets the top bit of the bytes of a little-endian word that
// match. Only the first such mark is reliable, because a borrow may spill into the bytes after it.

export const WORD_BYTES = 4;

export const repeated = (byte: number): number => Math.imul(byte, 0x01010101);
export const marksBelow = (word: number, limits: number): number => (word - limits) & ~word & 0x80808080;
export const marksEqual = (word: number, wanted: number): number => marksBelow(word ^ wanted, 0x01010101);
export const firstMark = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;
