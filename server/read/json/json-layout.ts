import type { PathStep } from './json-paths.ts';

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
  /** The one cell that the following leaf fills, or else `NO_CELL` or `SEVERAL_CELLS`. */
  readonly cell: number;
  /**
   * The bytes in eights, the last eight overlapping. Doubles are the widest thing that JavaScript compares at once,
   * and equal doubles have equal bits except for zero, which JSON's bytes cannot spell.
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
    this.cell = step && step.cells.length > 1 ? SEVERAL_CELLS : (step?.cells[0] ?? NO_CELL);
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
