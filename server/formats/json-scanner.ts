import type { Field } from '../../shared/read.ts';
import type { ByteWriter } from '../core/byte-writer.ts';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  firstMark,
  isDigit,
  isExponent,
  isWhitespace,
  MINUS,
  marksBelow,
  marksEqual,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  repeated,
  SPACE,
  WORD_BYTES,
  ZERO,
} from './ascii.ts';
import { Cells, ESCAPED, NOTHING, NUMBER, OTHER, TEXT } from './cells.ts';
import { childNamed, childWithEscapedName, elementOf, type PathStep, pathTree } from './json-paths.ts';
import { MAX_DEPTH } from './limits.ts';

/** Results of a scan that are no position. `UNFINISHED`: the bytes ended inside the value. */
export const MALFORMED = -1;
export const UNFINISHED = -2;
export const NESTED_TOO_DEEP = -3;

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

function skipSpace(bytes: Buffer, at: number): number {
  while (isWhitespace(bytes[at]!)) at++;
  return at;
}

/** Checks the whole syntax of a JSON value, as `JSON.parse` does, and notes where the wanted fields lie. */
export class JsonScanner {
  readonly cells: Cells;
  private readonly root: PathStep;
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private end = 0;
  private scans = 0;
  /** The kind of the string that was scanned last. */
  private stringKind = TEXT;

  constructor(fields: readonly (Field | undefined)[]) {
    this.cells = new Cells(fields.length);
    this.root = pathTree(fields);
  }

  /** Fills `cells` from the value that starts at `at`, and returns where it ends. */
  scan({ bytes, view }: ByteWriter, at: number, end: number): number {
    const { kind } = this.cells;
    for (let cell = 0; cell < kind.length; cell++) kind[cell] = NOTHING;
    this.bytes = bytes;
    this.view = view;
    this.end = end;
    this.scans = (this.scans + 1) & 0x3fffffff;
    // JSON has no zero byte, so one at the end stops every loop below without a test of its own.
    const covered = bytes[end]!;
    bytes[end] = 0;
    const result = this.value(at, this.root, 0);
    bytes[end] = covered;
    return result;
  }

  private fail(at: number): number {
    return at >= this.end ? UNFINISHED : MALFORMED;
  }

  private value(at: number, step: PathStep | undefined, depth: number): number {
    const first = this.bytes[at]!;
    let end: number;
    let kind = OTHER;
    if (first === QUOTE) {
      end = this.string(at + 1);
      if (step !== undefined) this.note(step, this.stringKind, at + 1, end - 1);
      return end;
    }
    if (isDigit(first) || first === MINUS) {
      end = this.number(at);
      kind = NUMBER;
    } else if (first === OPEN_BRACE) {
      end = depth < MAX_DEPTH ? this.object(at + 1, step, depth + 1) : NESTED_TOO_DEEP;
    } else if (first === OPEN_BRACKET) {
      end = depth < MAX_DEPTH ? this.array(at + 1, step, depth + 1) : NESTED_TOO_DEEP;
    } else if (first === NULL[0]) {
      end = this.literal(at, NULL);
      kind = NOTHING;
    } else {
      end = this.literal(at, first === TRUE[0] ? TRUE : FALSE);
    }
    if (step !== undefined) this.note(step, kind, at, end);
    return end;
  }

  private note({ cells }: PathStep, kind: number, start: number, end: number): void {
    for (let index = 0; index < cells.length; index++) this.cells.set(cells[index]!, kind, start, end);
  }

  private object(at: number, step: PathStep | undefined, depth: number): number {
    const { bytes } = this;
    at = skipSpace(bytes, at);
    if (bytes[at] === CLOSE_BRACE) return at + 1;
    for (;;) {
      if (bytes[at] !== QUOTE) return this.fail(at);
      const nameEnd = this.string(at + 1);
      if (nameEnd < 0) return nameEnd;
      const child = step === undefined ? undefined : this.enter(step, at + 1, nameEnd - 1);
      at = skipSpace(bytes, nameEnd);
      if (bytes[at] !== COLON) return this.fail(at);
      at = this.value(skipSpace(bytes, at + 1), child, depth);
      if (at < 0) return at;
      at = skipSpace(bytes, at);
      if (bytes[at] !== COMMA) return bytes[at] === CLOSE_BRACE ? at + 1 : this.fail(at);
      at = skipSpace(bytes, at + 1);
    }
  }

  private array(at: number, step: PathStep | undefined, depth: number): number {
    const { bytes } = this;
    at = skipSpace(bytes, at);
    if (bytes[at] === CLOSE_BRACKET) return at + 1;
    for (let index = 0; ; index++) {
      at = this.value(at, step === undefined ? undefined : elementOf(step, index), depth);
      if (at < 0) return at;
      at = skipSpace(bytes, at);
      if (bytes[at] !== COMMA) return bytes[at] === CLOSE_BRACKET ? at + 1 : this.fail(at);
      at = skipSpace(bytes, at + 1);
    }
  }

  /** The step for the name that was just scanned, if it leads to a wanted field. */
  private enter(step: PathStep, start: number, end: number): PathStep | undefined {
    const { bytes, stringKind } = this;
    const child =
      stringKind === TEXT ? childNamed(step, bytes, start, end) : childWithEscapedName(step, bytes, start, end);
    if (child === undefined) return undefined;
    // Of two equal names the last counts, so what the first one gave is forgotten.
    if (child.lastScan === this.scans) this.forget(child);
    child.lastScan = this.scans;
    return child;
  }

  private forget(step: PathStep): void {
    for (const cell of step.allCells) this.cells.kind[cell] = NOTHING;
  }

  private string(at: number): number {
    const { bytes, view } = this;
    this.stringKind = TEXT;
    for (;;) {
      const word = view.getInt32(at, true);
      const marks = marksEqual(word, QUOTES) | marksEqual(word, BACKSLASHES) | marksBelow(word, ABOVE_CONTROLS);
      if (marks === 0) {
        at += WORD_BYTES;
        continue;
      }
      at += firstMark(marks);
      if (bytes[at] === QUOTE) return at + 1;
      at = this.escape(at);
      if (at < 0) return at;
    }
  }

  private escape(at: number): number {
    const { bytes } = this;
    if (bytes[at] !== BACKSLASH) return this.fail(at);
    this.stringKind = ESCAPED;
    const letter = bytes[++at]!;
    if (letter !== LETTER_U) return ESCAPES[letter] ? at + 1 : this.fail(at);
    for (const last = at + 4; at < last; ) if (!HEX_DIGITS[bytes[++at]!]) return this.fail(at);
    return at + 1;
  }

  private number(at: number): number {
    const { bytes } = this;
    if (bytes[at] === MINUS) at++;
    at = bytes[at] === ZERO ? at + 1 : this.digits(at);
    if (at >= 0 && bytes[at] === POINT) at = this.digits(at + 1);
    if (at < 0 || !isExponent(bytes[at]!)) return at;
    return this.digits(bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
  }

  private digits(start: number): number {
    const { bytes } = this;
    let at = start;
    while (isDigit(bytes[at]!)) at++;
    return at > start ? at : this.fail(at);
  }

  private literal(at: number, word: Buffer): number {
    for (let index = 0; index < word.length; index++, at++) if (this.bytes[at] !== word[index]) return this.fail(at);
    return at;
  }
}
