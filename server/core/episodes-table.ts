import { grown } from './columns.ts';

export const NONE = -1;

const FIRST_CAPACITY = 16;
const BUCKETS_PER_SLOT = 4;

/**
 * The open episodes, at most one for each key id, in numbered slots that are used again. Its size follows the number
 * of open episodes and not that of keys, since every partition has a table of its own.
 */
export class EpisodeTable {
  size = 0;
  /** No slot from here on has been used. */
  end = 0;
  /** `NONE` in a free slot. */
  key = new Int32Array(FIRST_CAPACITY);
  /** The time of the opening reading, or else of the first later one that has a time, or else NaN. */
  start = new Float64Array(FIRST_CAPACITY);
  durationMs = new Float64Array(FIRST_CAPACITY);
  extreme = new Float64Array(FIRST_CAPACITY);
  /** 1 once it has lasted long enough to count. */
  counts = new Uint8Array(FIRST_CAPACITY);
  /** Where the opening reading is, and which of the readings at that position. */
  position = new Float64Array(FIRST_CAPACITY);
  part = new Int32Array(FIRST_CAPACITY);

  private buckets = new Int32Array(FIRST_CAPACITY * BUCKETS_PER_SLOT).fill(NONE);
  /** The next slot in the same bucket, or the next free one. */
  private next = new Int32Array(FIRST_CAPACITY);
  private firstFree = NONE;

  slotOf(key: number): number {
    let slot = this.buckets[key & (this.buckets.length - 1)]!;
    while (slot !== NONE && this.key[slot] !== key) slot = this.next[slot]!;
    return slot;
  }

  /** Returns the slot, whose other columns the caller fills. May replace the columns. */
  add(key: number): number {
    let slot = this.firstFree;
    if (slot === NONE) {
      if (this.end === this.key.length) this.grow();
      slot = this.end++;
    } else {
      this.firstFree = this.next[slot]!;
    }
    this.key[slot] = key;
    this.link(slot);
    this.size++;
    return slot;
  }

  remove(slot: number): void {
    const { buckets, next } = this;
    const bucket = this.key[slot]! & (buckets.length - 1);
    let before = buckets[bucket]!;
    if (before === slot) {
      buckets[bucket] = next[slot]!;
    } else {
      while (next[before] !== slot) before = next[before]!;
      next[before] = next[slot]!;
    }
    this.key[slot] = NONE;
    next[slot] = this.firstFree;
    this.firstFree = slot;
    this.size--;
  }

  /** Visits the episodes that have lasted long enough to count. */
  forEachCounting(visit: (slot: number) => void): void {
    for (let slot = 0; slot < this.end; slot++) if (this.key[slot] !== NONE && this.counts[slot]) visit(slot);
  }

  private link(slot: number): void {
    const bucket = this.key[slot]! & (this.buckets.length - 1);
    this.next[slot] = this.buckets[bucket]!;
    this.buckets[bucket] = slot;
  }

  private grow(): void {
    const capacity = this.end * 2;
    this.key = grown(this.key, capacity);
    this.start = grown(this.start, capacity);
    this.durationMs = grown(this.durationMs, capacity);
    this.extreme = grown(this.extreme, capacity);
    this.counts = grown(this.counts, capacity);
    this.position = grown(this.position, capacity);
    this.part = grown(this.part, capacity);
    this.next = new Int32Array(capacity);
    this.buckets = new Int32Array(capacity * BUCKETS_PER_SLOT).fill(NONE);
    for (let slot = 0; slot < this.end; slot++) this.link(slot);
  }
}
