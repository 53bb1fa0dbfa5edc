import type { PathStep } from './json-paths.ts';

const LONG_BYTES = 8;

/** A string, a number, a boolean or null in a record, and the step that led to it if it is wanted. */
export interface Leaf {
  start: number;
  end: number;
  step: PathStep | undefined;
}

/** The bytes between two leaves of a record: names, punctuation and spaces. */
export class Frame {
  private readonly bytes: Buffer;
  readonly length: number;
  /**
   * The bytes in eights, the last eight overlapping. Doubles are the widest thing that JavaScript compares at once,
   * and equal doubles have equal bits except for zero, which JSON's bytes cannot spell.
   */
  private readonly longs: number[] = [];

  constructor(
    bytes: Buffer,
    /** For the leaf that follows. */
    readonly step: PathStep | undefined,
  ) {
    this.bytes = Buffer.from(bytes);
    this.length = bytes.length;
    for (let at = 0; bytes.length >= LONG_BYTES && at < bytes.length; at += LONG_BYTES) {
      this.longs.push(bytes.readDoubleLE(Math.min(at, bytes.length - LONG_BYTES)));
    }
  }

  /** There must be `length` bytes from `at`. */
  isAt(bytes: Buffer, view: DataView, at: number): boolean {
    const { longs, length } = this;
    const last = longs.length - 1;
    if (last < 0) {
      for (let index = 0; index < length; index++) if (bytes[at + index] !== this.bytes[index]) return false;
      return true;
    }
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
