import { CACHED_KEYS, grown, keep } from '../../base/typed-arrays.ts';

export const NONE = -1;

/** Slots are this far apart, because columns are woven together in fours, so that an episode lies in few cache lines. */
const STEP = 4;
const FIRST_LENGTH = 16 * STEP;

const unwoven = <Column extends Int32Array | Float64Array>(woven: Column) =>
  [0, 1, 2, 3].map((offset) => woven.subarray(offset)) as [Column, Column, Column, Column];

/**
 * One watch's open episodes, at most one for each key id, in numbered slots that are used again. Its size follows the number
 * of open episodes and not that of keys, since every partition has a table of its own.
 */
export class EpisodeTable {
  size = 0;
  /** `NONE` in a free slot. */
  key = new Int32Array(0);
  /** The time of the opening reading, or else of the first later one that has a time, or else NaN. */
  start = new Float64Array(0);
  durationMs = this.start;
  extreme = this.start;
  /** 1 once it has lasted long enough to count. */
  counts = this.key;
  /** Where the opening reading is, and which of the readings at that position. */
  position = this.start;
  part = this.key;
  /** Of the newest reading that was judged. */
  value = this.start;
  group = this.key;
  limit = this.start;
  /** The values between which it stayed open at that reading. */
  low = this.start;
  high = this.start;
  /** That of `extreme`. */
  band = this.key;
  /** The time that skipped readings have added since. It counts once another is judged. */
  skippedMs = this.start;
  /** For `silent`: the partition's clock at the opening reading, and the slots that were opened before and after. */
  heardAt = this.start;
  earlier = this.key;
  later = this.key;
  /** In a window: the opening reading's partition, and its time or row number. */
  partition = this.start;
  shownStart = this.start;

  private buckets = this.key;
  /** The next slot in the same bucket, or the next free one. */
  private next = this.key;
  private firstFree = NONE;
  /** No slot from here on has been used. */
  private end = 0;

  constructor() {
    this.grow(FIRST_LENGTH);
  }

  /** Up to a limit, gives each of so many keys a bucket of its own, which saves a window the search. */
  reserve(keys: number): void {
    while (this.buckets.length < Math.min(keys, CACHED_KEYS)) this.grow(this.buckets.length * 2);
  }

  /** So that the columns stay as they are while so many episodes are added. */
  makeRoom(count: number): void {
    while ((this.size + count) * STEP > this.key.length) this.grow(this.key.length * 2);
  }

  slotOf(key: number): number {
    let slot = this.buckets[key & (this.buckets.length - 1)]!;
    while (slot !== NONE && this.key[slot] !== key) slot = this.next[slot]!;
    return slot;
  }

  /** The first row that has this mark or whose key may have an episode, or else `to`. */
  nextRow(keys: Int32Array, marks: Uint8Array, mark: number, from: number, to: number): number {
    const { buckets } = this;
    const mask = buckets.length - 1;
    let row = from;
    // Four at a time, since V8 checks the arrays anew in each turn. `NONE` has all bits set.
    for (; row + 4 <= to; row += 4) {
      const first = buckets[keys[row]! & mask]! & buckets[keys[row + 1]! & mask]!;
      if ((first & buckets[keys[row + 2]! & mask]! & buckets[keys[row + 3]! & mask]!) !== NONE) break;
      if (marks[row] === mark || marks[row + 1] === mark || marks[row + 2] === mark || marks[row + 3] === mark) break;
    }
    while (row < to && marks[row] !== mark && buckets[keys[row]! & mask] === NONE) row++;
    return row;
  }

  prefetch(keys: Int32Array, from: number, to: number): void {
    if (this.size <= CACHED_KEYS) return;
    const { buckets, key, start, value, group, skippedMs } = this;
    let read = 0;
    for (let row = from; row < to; row++) {
      const slot = buckets[keys[row]! & (buckets.length - 1)]!;
      const slotOrFirst = slot & ~(slot >> 31);
      read +=
        key[slotOrFirst]! + start[slotOrFirst]! + value[slotOrFirst]! + group[slotOrFirst]! + skippedMs[slotOrFirst]!;
    }
    keep(read);
  }

  /** Returns the slot, whose other columns the caller fills. May replace the columns. */
  add(key: number): number {
    let slot = this.firstFree;
    if (slot === NONE) {
      if (this.end === this.key.length) this.grow(this.end * 2);
      slot = this.end;
      this.end += STEP;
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

  forEachOpen(visit: (slot: number) => void): void {
    for (let slot = 0; slot < this.end; slot += STEP) if (this.key[slot] !== NONE) visit(slot);
  }

  /** Visits the episodes that have lasted long enough to count. */
  forEachCounting(visit: (slot: number) => void): void {
    this.forEachOpen((slot) => this.counts[slot] && visit(slot));
  }

  private link(slot: number): void {
    const bucket = this.key[slot]! & (this.buckets.length - 1);
    this.next[slot] = this.buckets[bucket]!;
    this.buckets[bucket] = slot;
  }

  private grow(length: number): void {
    [this.key, this.next, this.counts, this.part] = unwoven(grown(this.key, length));
    [this.start, this.durationMs, this.extreme, this.position] = unwoven(grown(this.start, length));
    [this.value, this.limit, this.low, this.high] = unwoven(grown(this.value, length));
    [this.group, this.band, this.earlier, this.later] = unwoven(grown(this.group, length));
    [this.skippedMs, this.heardAt, this.partition, this.shownStart] = unwoven(grown(this.skippedMs, length));
    this.buckets = new Int32Array(length).fill(NONE);
    this.forEachOpen((slot) => this.link(slot));
  }
}

export type NumberColumn = {
  [Name in keyof EpisodeTable]: EpisodeTable[Name] extends Float64Array ? Name : never;
}[keyof EpisodeTable];
