import type { Field } from '../../../shared/read.ts';
import { ascii } from '../../base/ascii.ts';
import type { ByteWriter } from '../../base/byte-writer.ts';
import { Cells, cellKinds } from '../cells.ts';
import { MAX_DEPTH } from '../limits.ts';
import { type Frame, framesOf, type Leaf, MAX_LAYOUT_BYTES } from './json-layout.ts';
import { LeafScanner } from './json-leaves.ts';
import { childNamed, childWithEscapedName, elementOf, type PathStep, pathTree } from './json-paths.ts';

const { CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, isWhitespace, OPEN_BRACE, OPEN_BRACKET, QUOTE } = ascii;
const { ESCAPED, NOTHING, OTHER, TEXT } = cellKinds;

/** Results of a scan that are no position. `UNFINISHED`: the bytes ended inside the value. */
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
 * Checks the whole syntax of a JSON value, as `JSON.parse` does, and notes where the wanted fields lie. Records of one
 * producer differ only in their leaves, so it first tries the layout of an earlier record.
 */
export class JsonScanner {
  readonly cells: Cells;
  /** The layout of an earlier record. */
  frames: Frame[] = [];
  private readonly root: PathStep;
  private readonly leaves = new LeafScanner();
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private end = 0;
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

  private followFrames(bytes: Buffer, view: DataView, at: number, end: number): number {
    const { frames, leaves } = this;
    this.cells.clear();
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
    this.cells.clear();
    this.bytes = bytes;
    this.view = view;
    this.end = end;
    this.scans = (this.scans + 1) & 0x3fffffff;
    const learns = this.missesLeft-- === 0;
    this.learning = learns ? [] : undefined;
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
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET) {
      const end = this.leaves.scan(this.bytes, this.view, at);
      if (end < 0) return this.fail(~end);
      if (step !== undefined) this.note(step, this.leaves.kind, at, end);
      this.learning?.push({ start: at, end, step });
      return end;
    }
    if (depth === MAX_DEPTH) return NESTED_TOO_DEEP;
    const end = first === OPEN_BRACE ? this.object(at + 1, step, depth + 1) : this.array(at + 1, step, depth + 1);
    if (step !== undefined && step.cells.length > 0) {
      this.note(step, OTHER, at, end);
      this.learning = undefined;
    }
    return end;
  }

  private note({ cells }: PathStep, kind: number, start: number, end: number): void {
    const quote = kind === TEXT || kind === ESCAPED ? 1 : 0;
    for (let index = 0; index < cells.length; index++) this.cells.set(cells[index]!, kind, start + quote, end - quote);
  }

  private object(at: number, step: PathStep | undefined, depth: number): number {
    const { bytes, view } = this;
    at = skipSpace(bytes, at);
    if (bytes[at] === CLOSE_BRACE) return at + 1;
    for (;;) {
      if (bytes[at] !== QUOTE) return this.fail(at);
      const nameEnd = this.leaves.string(bytes, view, at + 1);
      if (nameEnd < 0) return this.fail(~nameEnd);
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
    const { bytes, leaves } = this;
    const child =
      leaves.kind === TEXT ? childNamed(step, bytes, start, end) : childWithEscapedName(step, bytes, start, end);
    if (child === undefined) return undefined;
    if (child.lastScan === this.scans) {
      // Of two equal names the last counts, so what the first one gave is forgotten.
      for (const cell of child.allCells) this.cells.kind[cell] = NOTHING;
      this.learning = undefined;
    }
    child.lastScan = this.scans;
    return child;
  }
}
