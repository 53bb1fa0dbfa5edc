import { ByteWriter } from '../base/bytes.ts';
import { SidestreamError } from '../base/errors.ts';
import { CACHED_KEYS, grown, keep } from '../base/typed-arrays.ts';
import type { KeyTable } from './key-table.ts';

export const NONE = -1;

/** Slots are this far apart, because columns are woven together in fours, so that an episode lies in two cache lines. */
const STEP = 4;
const FIRST_LENGTH = 16 * STEP;

const unwoven = <Column extends Int32Array | Float64Array>(woven: Column) =>
  [0, 1, 2, 3].map((offset) => woven.subarray(offset)) as [Column, Column, Column, Column];

/**
 * The open episodes, at most one for each key id, in numbered slots that are used again. Its size follows the number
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

  slotOf(key: number): number {
    let slot = this.buckets[key & (this.buckets.length - 1)]!;
    while (slot !== NONE && this.key[slot] !== key) slot = this.next[slot]!;
    return slot;
  }

  prefetch(keys: Int32Array, from: number, to: number): void {
    if (this.size <= CACHED_KEYS) return;
    const { buckets, key, start } = this;
    let read = 0;
    for (let row = from; row < to; row++) {
      const slot = buckets[keys[row]! & (buckets.length - 1)]!;
      const slotOrFirst = slot & ~(slot >> 31);
      read += key[slotOrFirst]! + start[slotOrFirst]!;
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
    this.buckets = new Int32Array(length).fill(NONE);
    this.forEachOpen((slot) => this.link(slot));
  }
}

const FORMAT_VERSION = 1;

/** The snapshot's header, which the name of the watched band follows. */
const HEADER = { version: 0, bandBytes: 1, size: 2 };
/** One episode, little-endian, which its key follows. */
const EPISODE = { start: 0, durationMs: 8, extreme: 16, position: 24, part: 32, keyBytes: 36, counts: 40, size: 41 };

/** Open episodes, with what gives their numbers a meaning. */
export interface WatchedEpisodes {
  band: string;
  table: EpisodeTable;
  keys: KeyTable;
}

/** Keys are written as bytes, since ids mean nothing to another key table. */
export function encodeEpisodes({ band, table, keys }: WatchedEpisodes): Uint8Array {
  const out = new ByteWriter(256 + table.size * (EPISODE.size + 16));
  out.writeByte(FORMAT_VERSION);
  out.writeByte(Buffer.byteLength(band));
  out.writeText(band);
  table.forEachOpen((slot) => {
    const at = out.size;
    out.reserve(EPISODE.size);
    out.size += EPISODE.size;
    keys.writeKey(table.key[slot]!, out);
    const { view } = out;
    view.setFloat64(at + EPISODE.start, table.start[slot]!, true);
    view.setFloat64(at + EPISODE.durationMs, table.durationMs[slot]!, true);
    view.setFloat64(at + EPISODE.extreme, table.extreme[slot]!, true);
    view.setFloat64(at + EPISODE.position, table.position[slot]!, true);
    view.setInt32(at + EPISODE.part, table.part[slot]!, true);
    view.setInt32(at + EPISODE.keyBytes, out.size - at - EPISODE.size, true);
    view.setUint8(at + EPISODE.counts, table.counts[slot]!);
  });
  return out.written();
}

export function decodeEpisodes(snapshot: Uint8Array, keys: KeyTable): WatchedEpisodes {
  const version = snapshot[HEADER.version];
  if (version !== FORMAT_VERSION) {
    const message = `The open episodes were saved in format ${version}, and this Sidestream reads format ${FORMAT_VERSION}. Upgrade it.`;
    throw new SidestreamError('fatal', 'newer_format', message);
  }
  const source = new ByteWriter();
  source.writeBytes(snapshot);
  const { view } = source;
  const table = new EpisodeTable();
  let at = HEADER.size + snapshot[HEADER.bandBytes]!;
  const band = source.bytes.toString('utf8', HEADER.size, at);
  while (at < source.size) {
    const end = at + EPISODE.size + view.getInt32(at + EPISODE.keyBytes, true);
    const slot = table.add(keys.idOf(source, at + EPISODE.size, end));
    table.start[slot] = view.getFloat64(at + EPISODE.start, true);
    table.durationMs[slot] = view.getFloat64(at + EPISODE.durationMs, true);
    table.extreme[slot] = view.getFloat64(at + EPISODE.extreme, true);
    table.position[slot] = view.getFloat64(at + EPISODE.position, true);
    table.part[slot] = view.getInt32(at + EPISODE.part, true);
    table.counts[slot] = view.getUint8(at + EPISODE.counts);
    at = end;
  }
  return { band, table, keys };
}
