import { ascii } from '../../base/ascii.ts';
import { cellKinds } from '../cells.ts';

const { BACKSLASH, firstMark, isDigit, isExponent, MINUS, marksBelow, marksEqual, marksNonDigit } = ascii;
const { PLUS, POINT, QUOTE, repeated, SPACE, WORD_BYTES, ZERO } = ascii;
const { ESCAPED, NOTHING, NUMBER, OTHER, TEXT } = cellKinds;

const QUOTES = repeated(QUOTE);
const BACKSLASHES = repeated(BACKSLASH);
const ABOVE_CONTROLS = repeated(SPACE);
const LETTER_U = 0x75;
const NULL = Buffer.from('null');
const TRUE = Buffer.from('true');
const FALSE = Buffer.from('false');
const byteSet = (members: string) => new Uint8Array(256).map((_, byte) => +members.includes(String.fromCharCode(byte)));
const ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');

// These rely on a zero byte after the text, which stops every loop. Each returns where its value ends, or else, as a
// negative number, `~` of where the syntax is wrong.

const scanDigits = (view: DataView, start: number): number => {
  for (let at = start; ; at += WORD_BYTES) {
    const marks = marksNonDigit(view.getInt32(at, true));
    if (marks === 0) continue;
    at += firstMark(marks);
    return at > start ? at : ~at;
  }
};

const scanNumber = (bytes: Buffer, view: DataView, first: number, at: number): number => {
  if (first === MINUS) first = bytes[++at]!;
  at = first === ZERO ? at + 1 : scanDigits(view, at);
  if (at < 0) return at;
  let next = bytes[at]!;
  if (next === POINT) {
    at = scanDigits(view, at + 1);
    if (at < 0) return at;
    next = bytes[at]!;
  }
  if (!isExponent(next)) return at;
  return scanDigits(view, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
};

const scanEscape = (bytes: Buffer, at: number): number => {
  if (bytes[at] !== BACKSLASH) return ~at;
  const letter = bytes[++at]!;
  if (letter !== LETTER_U) return ESCAPES[letter] ? at + 1 : ~at;
  for (const last = at + 4; at < last; ) if (!HEX_DIGITS[bytes[++at]!]) return ~at;
  return at + 1;
};

const scanWord = (bytes: Buffer, at: number, word: Buffer): number => {
  for (let index = 0; index < word.length; index++, at++) if (bytes[at] !== word[index]) return ~at;
  return at;
};

/** Checks the values of JSON that hold no others. */
export class LeafScanner {
  /** What the last value was. */
  kind = NOTHING;

  scan(bytes: Buffer, view: DataView, at: number): number {
    const first = bytes[at]!;
    if (first === QUOTE) return this.string(bytes, view, at + 1);
    if (isDigit(first) || first === MINUS) {
      this.kind = NUMBER;
      return scanNumber(bytes, view, first, at);
    }
    this.kind = first === NULL[0] ? NOTHING : OTHER;
    return scanWord(bytes, at, first === NULL[0] ? NULL : first === TRUE[0] ? TRUE : FALSE);
  }

  /** `at` is past the opening quote. */
  string(bytes: Buffer, view: DataView, at: number): number {
    this.kind = TEXT;
    while (at >= 0) {
      const word = view.getInt32(at, true);
      const marks = marksEqual(word, QUOTES) | marksEqual(word, BACKSLASHES) | marksBelow(word, ABOVE_CONTROLS);
      if (marks === 0) {
        at += WORD_BYTES;
        continue;
      }
      at += firstMark(marks);
      if (bytes[at] === QUOTE) return at + 1;
      this.kind = ESCAPED;
      at = scanEscape(bytes, at);
    }
    return at;
  }
}
