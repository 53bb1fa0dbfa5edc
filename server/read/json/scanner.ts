import type { Field } from '../../../shared/read-settings.ts';
import { ascii, type ByteWriter } from '../../base/bytes.ts';
import { Cells, cellKinds } from '../cells.ts';
import { MAX_DEPTH } from '../limits.ts';
import { SeenNames } from '../seen-names.ts';
import { MAX_WRAPPED_BYTES, wrappedNumberIn } from './extended.ts';
import {
  childNamed,
  childWithEscapedName,
  elementOf,
  type Frame,
  framesOf,
  type Leaf,
  MAX_LAYOUT_BYTES,
  type PathStep,
  pathTree,
} from './layout.ts';
import { appendUnquoted, opensQuoted } from './quoted.ts';

const { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, firstMark, isDigit, isExponent, isWhitespace } = ascii;
const { marksBelow, marksEqual, marksNonDigit, MINUS, OPEN_BRACE, OPEN_BRACKET, PLUS, POINT, QUOTE, repeated } = ascii;
const { SPACE, WORD_BYTES, ZERO } = ascii;
const { ESCAPED, NOTHING, NUMBER, OTHER, TEXT } = cellKinds;

const QUOTES = repeated(QUOTE);
const BACKSLASHES = repeated(BACKSLASH);
const ABOVE_CONTROLS = repeated(SPACE);
const DOLLAR = 0x24;
const LETTER_U = 0x75;
const NULL = Buffer.from('null');
const TRUE = Buffer.from('true');
const FALSE = Buffer.from('false');
/** JSON has no such numbers, but Python and C's printf write them. */
export const NOT_FINITE = ['NaN', 'nan', 'Infinity', 'inf'];
const NOT_FINITE_WORDS = NOT_FINITE.map((word) => Buffer.from(word));
const byteSet = (members: string) => new Uint8Array(256).map((_, byte) => +members.includes(String.fromCharCode(byte)));
const ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');

// The leaf scans rely on a zero byte after the text, which stops every loop. Each returns where its value ends, or
// the complement (`~`) of the position of a syntax error.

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
  // Added outside the branch, or the first leading zero would have V8 compile the reader anew.
  const afterFirst = at + 1;
  at = first === ZERO ? afterFirst : scanDigits(view, at);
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

/** After `failure` as a leaf. Gives the furthest error, so that a word cut off by a chunk's end is unfinished. */
const scanNotFinite = (bytes: Buffer, at: number, failure: number): number => {
  for (const word of NOT_FINITE_WORDS) {
    const end = scanWord(bytes, bytes[at] === MINUS ? at + 1 : at, word);
    if (end >= 0) return end;
    failure = Math.min(failure, end);
  }
  return failure;
};

/** Checks the syntax of JSON's leaves: strings, numbers, booleans and null. */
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

/** Negative results of a scan. `UNFINISHED`: the bytes ended inside the value. */
export const MALFORMED = -1;
export const UNFINISHED = -2;
export const NESTED_TOO_DEEP = -3;

/** Learning a layout costs several scans, so one that does not fit is replaced only now and then. */
const MISSES_BEFORE_LEARNING = 256;

const skipSpace = (bytes: Buffer, at: number): number => {
  while (isWhitespace(bytes[at]!)) at++;
  return at;
};

/**
 * Checks the whole syntax of a JSON value, as `JSON.parse` does but for NaN and Infinity, and notes where the wanted
 * fields lie. Records of one producer differ only in their leaves, so it first tries an earlier one's layout.
 */
export class JsonScanner {
  readonly cells: Cells;
  /** The layout of an earlier record. */
  frames: Frame[] = [];
  /** The strings of the last scan that a wanted path leads into. See `scanQuoted`. */
  readonly quoted: (Leaf & { step: PathStep })[] = [];
  private readonly root: PathStep;
  private readonly leaves = new LeafScanner();
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private end = 0;
  readonly names = new SeenNames();
  /** The hash of the path to the value that is being scanned. */
  private path = 0;
  private scans = 0;
  private missesLeft = 0;
  /** Collects the leaves of a record whose layout is being learned. */
  private learning: Leaf[] | undefined;

  constructor(fields: readonly (Field | undefined)[]) {
    this.cells = new Cells(fields.length);
    this.root = pathTree(fields);
  }

  /** Fills `cells` from the value that starts at `at`, and returns where it ends. */
  scan({ bytes, view }: ByteWriter, at: number, end: number): number {
    // JSON has no zero byte, so one at the end stops every loop without a test of its own.
    const covered = bytes[end]!;
    bytes[end] = 0;
    let result = this.followFrames(bytes, view, at, end);
    if (result < 0) result = this.scanInFull(bytes, view, at, end);
    bytes[end] = covered;
    return result;
  }

  /** Fills the cells of the fields that lie inside the last scan's strings. Appends to `data`. */
  scanQuoted(data: ByteWriter): void {
    const { quoted } = this;
    for (let string = quoted.pop(); string; string = quoted.pop()) {
      const { step } = string;
      const at = appendUnquoted(data, string.start, string.end);
      if (at < 0) continue;
      const waiting = quoted.length;
      data.bytes[data.size] = 0;
      this.begin(data.bytes, data.view, data.size);
      const end = data.bytes[at] === OPEN_BRACE ? this.object(at + 1, step, 1) : this.array(at + 1, step, 1);
      if (end === data.size) continue;
      quoted.length = waiting;
      for (const child of step.children) this.forget(child);
    }
  }

  private clear(): void {
    this.cells.clear();
    if (this.quoted.length > 0) this.quoted.length = 0;
  }

  private begin(bytes: Buffer, view: DataView, end: number): void {
    this.bytes = bytes;
    this.view = view;
    this.end = end;
    this.scans = (this.scans + 1) & 0x3fffffff;
    this.learning = undefined;
    this.path = 0;
  }

  private forget({ allCells }: PathStep): void {
    for (const cell of allCells) this.cells.kind[cell] = NOTHING;
  }

  private followFrames(bytes: Buffer, view: DataView, at: number, end: number): number {
    const { frames, leaves } = this;
    this.clear();
    for (let index = 0; index < frames.length; index++) {
      const frame = frames[index]!;
      const start = at + frame.length;
      if (start > end || !frame.isAt(view, at)) break;
      if (index === frames.length - 1) return start;
      at = leaves.scan(bytes, view, start);
      if (at < 0) break;
      if (frame.step !== undefined) this.note(frame.step, leaves.kind, start, at);
    }
    return -1;
  }

  private scanInFull(bytes: Buffer, view: DataView, at: number, end: number): number {
    this.clear();
    this.begin(bytes, view, end);
    const learns = this.missesLeft-- === 0;
    if (learns) this.learning = [];
    const result = this.value(at, this.root, 0);
    if (learns) {
      this.missesLeft = result < 0 ? 1 : MISSES_BEFORE_LEARNING;
      const isUseful = result >= 0 && result - at <= MAX_LAYOUT_BYTES;
      if (this.learning && isUseful) this.frames = framesOf(bytes, at, result, this.learning);
    }
    return result;
  }

  private fail(at: number): number {
    return at >= this.end ? UNFINISHED : MALFORMED;
  }

  private value(at: number, step: PathStep | undefined, depth: number): number {
    const first = this.bytes[at]!;
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return this.leaf(at, step);
    if (depth === MAX_DEPTH) return NESTED_TOO_DEEP;
    const end = first === OPEN_BRACE ? this.object(at + 1, step, depth + 1) : this.array(at + 1, step, depth + 1);
    if (step !== undefined && step.cells.length > 0) {
      this.noteContainer(step, at, end);
      this.learning = undefined;
    }
    return end;
  }

  private noteContainer(step: PathStep, start: number, end: number): void {
    const { bytes } = this;
    const mayWrap =
      end > start && end - start <= MAX_WRAPPED_BYTES && bytes[skipSpace(bytes, start + 1) + 1] === DOLLAR;
    const number = mayWrap ? wrappedNumberIn(bytes.toString('latin1', start, end)) : undefined;
    if (number) this.note(step, NUMBER, start + number.at, start + number.at + number.text.length);
    else this.note(step, OTHER, start, end);
  }

  private leaf(start: number, step: PathStep | undefined): number {
    const { bytes, leaves } = this;
    const scanned = leaves.scan(bytes, this.view, start);
    const end = scanned < 0 ? scanNotFinite(bytes, start, scanned) : scanned;
    if (end < 0) return this.fail(~end);
    if (step !== undefined) this.note(step, scanned < 0 ? OTHER : leaves.kind, start, end);
    if (step === undefined || step.children.length === 0) {
      this.learning?.push({ start, end, step });
      return end;
    }
    // A path goes on past this leaf. A `null` here becomes part of a frame, so that no string is taken in its place.
    if (leaves.kind !== NOTHING || scanned < 0 || step === this.root) this.learning = undefined;
    if (opensQuoted(bytes, start)) this.quoted.push({ step, start: start + 1, end: end - 1 });
    return end;
  }

  private note({ cells }: PathStep, kind: number, start: number, end: number): void {
    const quote = kind === TEXT || kind === ESCAPED ? 1 : 0;
    for (let index = 0; index < cells.length; index++) this.cells.set(cells[index]!, kind, start + quote, end - quote);
  }

  private object(at: number, step: PathStep | undefined, depth: number): number {
    const { bytes, view, path } = this;
    at = skipSpace(bytes, at);
    if (bytes[at] === CLOSE_BRACE) return at + 1;
    for (;;) {
      if (bytes[at] !== QUOTE) return this.fail(at);
      const nameEnd = this.leaves.string(bytes, view, at + 1);
      if (nameEnd < 0) return this.fail(~nameEnd);
      this.path = this.names.note(view, at + 1, nameEnd - 1, path);
      const child = step === undefined ? undefined : this.enter(step, at + 1, nameEnd - 1);
      at = skipSpace(bytes, nameEnd);
      if (bytes[at] !== COLON) return this.fail(at);
      at = this.value(skipSpace(bytes, at + 1), child, depth);
      this.path = path;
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
    const { bytes, leaves } = this;
    const child =
      leaves.kind === TEXT ? childNamed(step, bytes, start, end) : childWithEscapedName(step, bytes, start, end);
    if (child === undefined) return undefined;
    if (child.lastScan === this.scans) {
      // Of two equal names the last counts, so what the first one gave is forgotten.
      this.forget(child);
      this.learning = undefined;
    }
    child.lastScan = this.scans;
    return child;
  }
}
