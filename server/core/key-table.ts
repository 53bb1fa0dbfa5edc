import type { Batch } from './batch.ts';
import { ByteWriter } from './byte-writer.ts';
import { grown } from './columns.ts';

const EMPTY = -1;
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

/** Numbers keys from 0 by their bytes, so that stages index arrays and make no strings. It only grows. */
export class KeyTable {
  size = 0;
  private readonly texts = new ByteWriter();
  /** Key `id` lies from `bounds[id]` to `bounds[id + 1]` in `texts`. */
  private bounds = new Int32Array(FIRST_CAPACITY + 1);
  private slots = new Int32Array(FIRST_CAPACITY * 2).fill(EMPTY);

  /** Fills `batch.key`, unless this table has done so already. */
  identify(batch: Batch): void {
    if (batch.keyedBy === this) return;
    const { data, key, keyStart, keyEnd, length } = batch;
    for (let row = 0; row < length; row++) key[row] = this.idOf(data, keyStart[row]!, keyEnd[row]!);
    batch.keyedBy = this;
  }

  idOf(source: ByteWriter, start: number, end: number): number {
    const slots = this.slots;
    const mask = slots.length - 1;
    for (let slot = hashOf(source.view, start, end) & mask; ; slot = (slot + 1) & mask) {
      const id = slots[slot]!;
      if (id === EMPTY) return this.add(slot, source, start, end);
      if (this.equals(id, source.view, start, end)) return id;
    }
  }

  idOfText(key: string): number {
    const text = new ByteWriter(key.length * 3 + 8);
    text.writeText(key);
    return this.idOf(text, 0, text.size);
  }

  textOf(id: number): string {
    return this.texts.bytes.toString('utf8', this.bounds[id], this.bounds[id + 1]);
  }

  writeKey(id: number, to: ByteWriter): void {
    to.writeRange(this.texts, this.bounds[id]!, this.bounds[id + 1]!);
  }

  get byteLength(): number {
    return this.texts.bytes.length + this.bounds.byteLength + this.slots.byteLength;
  }

  private equals(id: number, view: DataView, start: number, end: number): boolean {
    let own = this.bounds[id]!;
    if (this.bounds[id + 1]! - own !== end - start) return false;
    const texts = this.texts.view;
    let at = start;
    for (; at + WORD_BYTES <= end; at += WORD_BYTES, own += WORD_BYTES) {
      if (texts.getInt32(own, true) !== view.getInt32(at, true)) return false;
    }
    return ((texts.getInt32(own, true) ^ view.getInt32(at, true)) & TAIL_MASKS[end - at]!) === 0;
  }

  private add(slot: number, source: ByteWriter, start: number, end: number): number {
    const id = this.size++;
    this.texts.writeRange(source, start, end);
    this.bounds[id + 1] = this.texts.size;
    this.slots[slot] = id;
    if (this.size === this.bounds.length - 1) this.grow();
    return id;
  }

  private grow(): void {
    this.bounds = grown(this.bounds, this.size * 2 + 1);
    this.slots = new Int32Array(this.size * 4).fill(EMPTY);
    const mask = this.slots.length - 1;
    for (let id = 0; id < this.size; id++) {
      let slot = hashOf(this.texts.view, this.bounds[id]!, this.bounds[id + 1]!) & mask;
      while (this.slots[slot] !== EMPTY) slot = (slot + 1) & mask;
      this.slots[slot] = id;
    }
  }
}
