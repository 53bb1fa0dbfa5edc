import { ByteWriter } from '../base/bytes.ts';
import { CACHED_KEYS, grown, keep, PREFETCHED_ROWS } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from './batch.ts';
import { CLOCK_SIZE, Clocks } from './clocks.ts';
import { KeyTable } from './key-table.ts';
import { PartReader, PartWriter } from './part-bytes.ts';
import { Values } from './values.ts';

/** In place of the start of a text: the key has no previous value yet. */
export const UNKNOWN = -3;
const MAX_KEY_BYTES = 64 << 20;
const LEAST_TEXT_BYTES = 1 << 20;

/** What is kept of each key. A saved part begins with its own, so that it can be read under other settings. */
export interface KeyLayout {
  hasClock: boolean;
  /** One for each previous value. */
  names: string[];
}

/** More that is kept of each key, and saved with it. */
export interface KeyExtras {
  write(id: number, out: PartWriter): void;
  /** Replaces what the key has by what lies from `source.at` up to `end`. */
  read(id: number, source: PartReader, end: number): void;
  /** Such keys are the last to make room. */
  matters(id: number): boolean;
  /** All keys are about to get other ids, and all but `kept` to be forgotten. Calls `renumber`, which reads those back. */
  renew(kept: number[], renumber: () => void): void;
}

/**
 * What one partition remembers of its keys. When it is full, the half that was silent for longest is forgotten. That
 * depends on the readings alone, and not on where batches or commits end.
 */
export class KeyState {
  keys = new KeyTable();
  clocks = new Clocks();
  /** By name, and then by key id. Their texts lie in `texts`. */
  previous: Values[] = [];
  texts = new ByteWriter();
  /** Whether keys were forgotten or have other ids since `takeChanged`. */
  isRenewed = false;
  /** The number of each key's last reading, which also tells the newer of two saved entries. */
  private seen = new Float64Array(0);
  readings = 0;
  private readingsSaved = 0;
  private changed: number[] = [];
  private keyBytes = 0;
  private textLimit = LEAST_TEXT_BYTES;

  constructor(
    private readonly layout: KeyLayout,
    private readonly maxKeys: number,
    private readonly extras?: KeyExtras,
  ) {
    this.previous = layout.names.map(() => new Values());
  }

  /**
   * Fills `ids`, and returns where it stopped because room must be made first. Rejected rows get -1, unless they have
   * a key and `withRejected` is given.
   */
  identify(batch: Batch, from: number, to: number, ids: Int32Array, withRejected = false): number {
    if (this.isFull) this.makeRoom();
    if (this.texts.size > this.textLimit) this.dropOldTexts();
    const { data, keyStart, keyEnd, band, keyedBy } = batch;
    const routed = keyedBy?.otherIds.reserve(keyedBy.size);
    for (let start = from; start < to; start += PREFETCHED_ROWS) {
      let end = Math.min(to, start + PREFETCHED_ROWS);
      const isLarge = this.keys.size > CACHED_KEYS;
      if (routed) routed.find(this.keys.serial, batch.key, start, end, ids);
      else if (isLarge) this.keys.prefetchKeys(batch, start, end, ids);
      for (let row = start; row < end; row++) {
        if (band[row] === REJECTED && !(withRejected && keyEnd[row]! > keyStart[row]!)) ids[row] = -1;
        else if (routed === undefined || ids[row] === -1) {
          ids[row] = this.idOf(data, keyStart[row]!, keyEnd[row]!);
          routed?.note(this.keys.serial, batch.key[row]!, ids[row]!);
          if (this.isFull) end = row + 1;
        }
      }
      if (isLarge) this.prefetch(ids, start, end);
      for (let row = start; row < end; row++) if (ids[row] !== -1) this.touch(ids[row]!);
      if (this.isFull) return end;
    }
    return to;
  }

  private prefetch(ids: Int32Array, from: number, to: number): void {
    const { seen } = this;
    const { times } = this.clocks;
    const { hasClock } = this.layout;
    let read = 0;
    for (let row = from; row < to; row++) {
      const id = Math.max(0, ids[row]!);
      read += seen[id]! + (hasClock ? times[id * CLOCK_SIZE]! : 0);
    }
    keep(read);
  }

  /** Has a key saved with the next commit. */
  touch(id: number): void {
    if (this.seen[id]! <= this.readingsSaved) this.changed.push(id);
    this.seen[id] = ++this.readings;
  }

  idOfText(key: string): number {
    const text = ByteWriter.ofText(key);
    return this.idOf(text, 0, text.size);
  }

  /** Keeps a row's value, whose text lies in `data`. */
  remember(index: number, id: number, values: Values, row: number, data: ByteWriter): void {
    const { texts } = this;
    const start = values.start[row]!;
    const length = values.end[row]! - start;
    if (start < 0) this.previous[index]!.set(id, values.number[row]!, start);
    else this.previous[index]!.set(id, values.number[row]!, texts.size, texts.size + length);
    if (start >= 0) texts.writeRange(data, start, start + length);
  }

  forget(): void {
    this.keep([]);
  }

  /** The ids of the keys that have changed since the last call. */
  takeChanged(): number[] {
    const changed = this.isRenewed ? this.ids() : this.changed;
    [this.changed, this.readingsSaved, this.isRenewed] = [[], this.readings, false];
    return changed;
  }

  /**
   * A part with the keys from `ids[from]` on, up to about `maxBytes`. After the layout, each has its text, `seen`, its
   * clock, for each previous value the number and the text, and its extras.
   */
  encode(ids: number[], from = 0, maxBytes = Number.POSITIVE_INFINITY): { bytes: Uint8Array; count: number } {
    const { keys, previous, layout, seen, extras } = this;
    const { times } = this.clocks;
    const out = new PartWriter();
    out.sized(() => out.writeText(JSON.stringify(layout)));
    let at = from;
    for (; at < ids.length && out.size < maxBytes; at++) {
      const id = ids[at]!;
      out.sized(() => keys.writeKey(id, out));
      out.double(seen[id]!);
      for (let number = 0; layout.hasClock && number < CLOCK_SIZE; number++)
        out.double(times[id * CLOCK_SIZE + number]!);
      for (const { number, start, end } of previous) {
        out.double(number[id]!);
        if (start[id]! < 0) out.integer(start[id]!);
        else out.sized(() => out.writeRange(this.texts, start[id]!, end[id]!));
      }
      if (extras) out.sized(() => extras.write(id, out));
    }
    return { bytes: out.written(), count: at - from };
  }

  /** Takes the entries of a part that are newer than its own, in any order of parts, and tells of each entry. */
  decode(part: Uint8Array, onEntry?: (id: number, isNewer: boolean) => void): void {
    const source = new PartReader(part);
    const saved: KeyLayout = JSON.parse(source.bytes.toString('utf8', source.sized(), source.at));
    const indexes = saved.names.map((name) => this.layout.names.indexOf(name));
    const value = new Values(1);
    while (source.at < source.size) {
      const id = this.idOf(source, source.sized(), source.at);
      const seen = source.double();
      const isNewer = seen > this.seen[id]!;
      if (isNewer) this.seen[id] = seen;
      if (seen > this.readings) this.readings = this.readingsSaved = seen;
      for (let number = 0; saved.hasClock && number < CLOCK_SIZE; number++) {
        const time = source.double();
        if (isNewer && this.layout.hasClock) this.clocks.times[id * CLOCK_SIZE + number] = time;
      }
      for (const index of indexes) {
        value.set(0, source.double(), source.sized(), source.at);
        if (isNewer && index >= 0) this.remember(index, id, value, 0, source);
      }
      if (this.extras) {
        const end = source.integer() + source.at;
        if (isNewer) this.extras.read(id, source, end);
        source.at = end;
      }
      onEntry?.(id, isNewer);
    }
  }

  private get isFull(): boolean {
    return this.keys.size >= this.maxKeys || this.keyBytes >= MAX_KEY_BYTES;
  }

  ids(): number[] {
    return Array.from({ length: this.keys.size }, (_, id) => id);
  }

  /** Of the keys that were read after `readings` had this value. */
  idsSince(readings: number): number[] {
    return this.ids().filter((id) => this.seen[id]! > readings);
  }

  idOf(data: ByteWriter, start: number, end: number): number {
    const { size } = this.keys;
    const id = this.keys.idOf(data, start, end);
    if (id < size) return id;
    this.keyBytes += end - start;
    if (id >= this.seen.length) this.seen = grown(this.seen, Math.max(256, id * 2));
    if (this.layout.hasClock) this.clocks.reserve(id + 1);
    for (const values of this.previous) values.reserve(id + 1).set(id, Number.NaN, UNKNOWN);
    return id;
  }

  private makeRoom(): void {
    const { seen, readings, extras } = this;
    const ranks = Float64Array.from(this.ids(), (id) => seen[id]! + (extras?.matters(id) ? readings : 0));
    const ids = this.ids().sort((one, other) => ranks[other]! - ranks[one]!);
    this.keep(ids.slice(0, ids.length >> 1));
  }

  private keep(ids: number[]): void {
    const { bytes } = this.encode(ids);
    const renumber = () => {
      const fresh = new KeyState(this.layout, this.maxKeys, this.extras);
      Object.assign(this, fresh, { readings: this.readings, isRenewed: true });
      this.decode(bytes);
    };
    if (this.extras) this.extras.renew(ids, renumber);
    else renumber();
  }

  private dropOldTexts(): void {
    const { texts, keys } = this;
    this.texts = new ByteWriter();
    for (const [index, values] of this.previous.entries())
      for (let id = 0; id < keys.size; id++) this.remember(index, id, values, id, texts);
    this.textLimit = LEAST_TEXT_BYTES + this.texts.size * 2 + keys.size;
  }
}
