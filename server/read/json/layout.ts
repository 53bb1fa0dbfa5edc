// Where the wanted fields lie in a JSON record: by their paths, and by the bytes around them in an earlier record.

import type { Field } from '../../../shared/read-settings.ts';
import { roles } from '../rows.ts';

/** In a path with more steps than this, a dot always separates two names. */
const MAX_STEPS_WITH_DOTTED_NAMES = 6;

/** One step on the way to some wanted fields. */
export class PathStep {
  readonly bytes: Buffer;
  readonly length: number;
  readonly children: PathStep[] = [];
  /** The cells of the fields that end here. */
  readonly cells: number[] = [];
  /** The cells of the fields that end here or further down. */
  readonly allCells: number[] = [];
  /** The number of the last scan that met this name, to notice one that occurs twice. */
  lastScan = 0;

  constructor(
    readonly name: string,
    /** The array element that this step stands for, or NaN. */
    readonly index: number,
  ) {
    this.bytes = Buffer.from(name);
    this.length = this.bytes.length;
  }

  /** A dot may separate two names or be part of one, so `a.b` finds both `{"a":{"b":1}}` and `{"a.b":1}`. */
  add(names: string[], cell: number): void {
    this.allCells.push(cell);
    if (names.length === 0) this.cells.push(cell);
    const longest = names.length > MAX_STEPS_WITH_DOTTED_NAMES ? 1 : names.length;
    for (let length = 1; length <= longest; length++) {
      const name = names.slice(0, length).join('.');
      this.child(name, /^\d+$/.test(name) ? Number(name) : Number.NaN).add(names.slice(length), cell);
    }
  }

  child(name: string, index: number): PathStep {
    const known = this.children.find((child) => child.name === name);
    return known ?? this.children[this.children.push(new PathStep(name, index)) - 1]!;
  }
}

/** Field `n` goes to cell `n`. In a path, array elements count from 0; a field that is a number counts from 1. */
export function pathTree(fields: readonly (Field | undefined)[]): PathStep {
  const root = new PathStep('', Number.NaN);
  fields.forEach((field, cell) => {
    if (typeof field === 'string') root.add(field.split('.'), cell);
    else if (field !== undefined) root.child(String(field), field - 1).add([], cell);
  });
  return root;
}

export const unescapeString = (text: string): string => JSON.parse(`"${text}"`);

export function childNamed({ children }: PathStep, bytes: Buffer, start: number, end: number): PathStep | undefined {
  const length = end - start;
  for (let index = 0; index < children.length; index++) {
    const child = children[index]!;
    if (child.length !== length) continue;
    const name = child.bytes;
    let same = 0;
    while (same < length && name[same] === bytes[start + same]) same++;
    if (same === length) return child;
  }
  return undefined;
}

export function childWithEscapedName(step: PathStep, bytes: Buffer, start: number, end: number): PathStep | undefined {
  const name = unescapeString(bytes.toString('utf8', start, end));
  return step.children.find((child) => child.name === name);
}

export const elementOf = (step: PathStep, index: number) => step.children.find((child) => child.index === index);

export const MAX_LAYOUT_BYTES = 16 * 1024;
export const NO_CELL = -1;
export const SEVERAL_CELLS = -2;

const LONG_BYTES = 8;

/** A string, a number, a boolean or null in a record, and the step that led to it if it is wanted. */
export interface Leaf {
  start: number;
  end: number;
  step: PathStep | undefined;
}

/** The bytes between two leaves of a record: names, punctuation and spaces. */
export class Frame {
  readonly length: number;
  /** The one role that the following leaf has, or else `NO_CELL` or `SEVERAL_CELLS`. */
  readonly cell: number;
  /** Its index among the fields that expressions name, or `NO_CELL`. */
  readonly field: number;
  /**
   * The bytes in eights, the last eight overlapping. Doubles are the widest thing that JavaScript compares at once,
   * and equal doubles have equal bits except for zero, and JSON has no zero bytes.
   */
  private readonly longs: number[] = [];
  /** Fewer than eight bytes, as two words and the masks of what counts in them. */
  private readonly low: number;
  private readonly high: number;
  private readonly lowMask: number;
  private readonly highMask: number;

  constructor(
    bytes: Buffer,
    /** For the leaf that follows. */
    readonly step: PathStep | undefined,
  ) {
    const { length } = bytes;
    this.length = length;
    const own = step?.cells.filter((cell) => cell < roles.FIRST_FIELD) ?? [];
    const fields = step?.cells.filter((cell) => cell >= roles.FIRST_FIELD) ?? [];
    this.cell = own.length > 1 || fields.length > 1 ? SEVERAL_CELLS : (own[0] ?? NO_CELL);
    this.field = fields.length > 0 ? fields[0]! - roles.FIRST_FIELD : NO_CELL;
    for (let at = 0; length >= LONG_BYTES && at < length; at += LONG_BYTES) {
      this.longs.push(bytes.readDoubleLE(Math.min(at, length - LONG_BYTES)));
    }
    const [padded, mask] = [bytes, Buffer.alloc(length, 0xff)].map((part) => Buffer.concat([part], LONG_BYTES));
    [this.low, this.high] = [padded!.readInt32LE(0), padded!.readInt32LE(4)];
    [this.lowMask, this.highMask] = [mask!.readInt32LE(0), mask!.readInt32LE(4)];
  }

  /** There must be `length` bytes from `at`. */
  isAt(view: DataView, at: number): boolean {
    const { longs, length } = this;
    if (length < LONG_BYTES) {
      return (
        (view.getInt32(at, true) & this.lowMask) === this.low &&
        (view.getInt32(at + 4, true) & this.highMask) === this.high
      );
    }
    const last = (length - 1) >> 3;
    for (let index = 0; index < last; index++) {
      if (view.getFloat64(at + index * LONG_BYTES, true) !== longs[index]) return false;
    }
    return view.getFloat64(at + length - LONG_BYTES, true) === longs[last];
  }
}

/** A valid record without its leaves. Any record that has the same frames around valid leaves is valid too. */
export function framesOf(bytes: Buffer, start: number, end: number, leaves: Leaf[]): Frame[] {
  return [...leaves, undefined].map((leaf, index) => {
    return new Frame(bytes.subarray(leaves[index - 1]?.end ?? start, leaf?.start ?? end), leaf?.step);
  });
}
