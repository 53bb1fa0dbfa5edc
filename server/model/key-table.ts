import { ByteWriter } from '../base/bytes.ts';
import { CACHED_KEYS, grown, keep, PREFETCHED_ROWS } from '../base/typed-arrays.ts';
import type { Batch } from './batch.ts';
import { OtherIds } from './other-ids.ts';

/** No entry starts here. */
const EMPTY = 0;
/** An entry, which its key follows. All that a lookup compares lies together. */
const ID_AT = 0;
const LENGTH_AT = 4;
const KEY_AT = 8;
const FIRST_CAPACITY = 1024;
const WORD_BYTES = 4;

/** The bytes of a word that lie inside a range with 0 to 3 bytes left. */
const TAIL_MASKS = new Int32Array([0, 0xff, 0xffff, 0xffffff]);

function hashOf(view: DataView, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + WORD_BYTES <= end; at += WORD_BYTES) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  hash = Math.imul(hash ^ (view.getInt32(at, true) & TAIL_MASKS[end - at]!), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 16), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

let tablesMade = 0;

/** Numbers keys from 0 by their bytes, so that stages index arrays and make no strings. It only grows. */
export class KeyTable {
  size = 0;
  readonly serial = ++tablesMade | 0;
  readonly otherIds = new OtherIds();
  private readonly entries = new ByteWriter();
  private entryOfId = new Int32Array(FIRST_CAPACITY);
  private entryInSlot = new Int32Array(FIRST_CAPACITY * 2);

  constructor() {
    this.entries.size = EMPTY + 1;
  }

  /** Fills `batch.key`, unless this table has done so already. */
  identify(batch: Batch): void {
    if (batch.keyedBy === this) return;
    this.identifyAll(batch, batch.keyStart, batch.keyEnd, batch.key);
    batch.keyedBy = this;
  }

  identifyGroups(batch: Batch): void {
    this.identifyAll(batch, batch.groupStart, batch.groupEnd, batch.group);
    batch.hasGroupIds = true;
  }

  /** Brings the keys of some rows into the processor's cache, for `idOf`. Overwrites those rows of `hashes`. */
  prefetchKeys({ data, keyStart, keyEnd }: Batch, from: number, to: number, hashes: Int32Array): void {
    for (let row = from; row < to; row++) hashes[row] = hashOf(data.view, keyStart[row]!, keyEnd[row]!);
    this.prefetch(hashes, from, to);
  }

  private identifyAll({ data, length }: Batch, keyStart: Int32Array, keyEnd: Int32Array, key: Int32Array): void {
    for (let from = 0; from < length; from += PREFETCHED_ROWS) {
      const to = Math.min(length, from + PREFETCHED_ROWS);
      for (let row = from; row < to; row++) key[row] = hashOf(data.view, keyStart[row]!, keyEnd[row]!);
      if (this.size > CACHED_KEYS) this.prefetch(key, from, to);
      for (let row = from; row < to; row++) key[row] = this.find(key[row]!, data, keyStart[row]!, keyEnd[row]!);
    }
  }

  idOf(source: ByteWriter, start: number, end: number): number {
    return this.find(hashOf(source.view, start, end), source, start, end);
  }

  idOfText(key: string): number {
    const text = ByteWriter.ofText(key);
    return this.idOf(text, 0, text.size);
  }

  textOf(id: number): string {
    const entry = this.entryOfId[id]!;
    return this.entries.bytes.toString('utf8', entry + KEY_AT, this.endOf(entry));
  }

  bytesOf(id: number): Uint8Array {
    const entry = this.entryOfId[id]!;
    return this.entries.bytes.subarray(entry + KEY_AT, this.endOf(entry));
  }

  writeKey(id: number, to: ByteWriter): void {
    const entry = this.entryOfId[id]!;
    to.writeRange(this.entries, entry + KEY_AT, this.endOf(entry));
  }

  get byteLength(): number {
    return this.entries.bytes.length + this.entryOfId.byteLength + this.entryInSlot.byteLength;
  }

  private endOf(entry: number): number {
    return entry + KEY_AT + this.entries.view.getInt32(entry + LENGTH_AT, true);
  }

  private find(hash: number, source: ByteWriter, start: number, end: number): number {
    const { entryInSlot } = this;
    const mask = entryInSlot.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const entry = entryInSlot[slot]!;
      if (entry === EMPTY) return this.add(slot, source, start, end);
      if (this.holds(entry, source.view, start, end)) return this.entries.view.getInt32(entry + ID_AT, true);
    }
  }

  private prefetch(hashes: Int32Array, from: number, to: number): void {
    const { entryInSlot } = this;
    const { bytes } = this.entries;
    const mask = entryInSlot.length - 1;
    let read = 0;
    for (let row = from; row < to; row++) {
      const entry = entryInSlot[hashes[row]! & mask]!;
      read ^= bytes[entry]! ^ bytes[entry + KEY_AT * 2]! ^ bytes[entryInSlot[(hashes[row]! + 1) & mask]! + KEY_AT]!;
    }
    keep(read);
  }

  private holds(entry: number, view: DataView, start: number, end: number): boolean {
    const entries = this.entries.view;
    if (entries.getInt32(entry + LENGTH_AT, true) !== end - start) return false;
    let own = entry + KEY_AT;
    let at = start;
    for (; at + WORD_BYTES <= end; at += WORD_BYTES, own += WORD_BYTES) {
      if (entries.getInt32(own, true) !== view.getInt32(at, true)) return false;
    }
    return ((entries.getInt32(own, true) ^ view.getInt32(at, true)) & TAIL_MASKS[end - at]!) === 0;
  }

  private add(slot: number, source: ByteWriter, start: number, end: number): number {
    const { entries } = this;
    const id = this.size++;
    const entry = entries.size;
    entries.reserve(KEY_AT);
    entries.view.setInt32(entry + ID_AT, id, true);
    entries.view.setInt32(entry + LENGTH_AT, end - start, true);
    entries.size += KEY_AT;
    entries.writeRange(source, start, end);
    this.entryOfId[id] = this.entryInSlot[slot] = entry;
    if (this.size === this.entryOfId.length) this.grow();
    return id;
  }

  private grow(): void {
    const entryInSlot = new Int32Array(this.size * 4);
    const mask = entryInSlot.length - 1;
    for (const entry of this.entryOfId) {
      let slot = hashOf(this.entries.view, entry + KEY_AT, this.endOf(entry)) & mask;
      while (entryInSlot[slot] !== EMPTY) slot = (slot + 1) & mask;
      entryInSlot[slot] = entry;
    }
    this.entryInSlot = entryInSlot;
    this.entryOfId = grown(this.entryOfId, this.size * 2);
  }
}
