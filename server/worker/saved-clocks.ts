import { ByteWriter } from '../base/bytes.ts';
import { grown } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import type { PartitionState, StateParts } from '../model/checkpoint.ts';
import { CLOCK_SIZE, Clocks, doubtOf } from '../model/clocks.ts';
import { KeyTable } from '../model/key-table.ts';

/** For each partition. Past either, the staler half is forgotten, and such a key's next time is its first. */
export const MAX_CLOCKS = 200_000;
const MAX_KEY_BYTES = 16 << 20;
const MAX_PARTS = 64;

const NUMBER_BYTES = 8;
/** One saved clock, little-endian: its numbers, the length of its key, and the key. */
const KEY_LENGTH_AT = CLOCK_SIZE * NUMBER_BYTES;
const KEY_AT = KEY_LENGTH_AT + 4;

/** The first saved part has all keys, and each later one those that one commit changed. */
class PartitionClocks {
  keys = new KeyTable();
  clocks = new Clocks();
  readonly changed = new Set<number>();
  private isChanged = new Uint8Array(0);
  /** The size of each saved part. */
  private saved: number[];
  private mustSaveAll = false;

  constructor(parts: Uint8Array[] = []) {
    for (const part of parts) this.decode(part);
    this.saved = parts.map(({ length }) => length);
  }

  noteChanged(key: Int32Array, length: number): void {
    if (this.isChanged.length < this.keys.size) this.isChanged = grown(this.isChanged, this.keys.size * 2);
    const { isChanged } = this;
    for (let row = 0; row < length; row++) {
      if (isChanged[key[row]!]) continue;
      isChanged[key[row]!] = 1;
      this.changed.add(key[row]!);
    }
  }

  makeRoom(): void {
    const { keys, clocks } = this;
    if (keys.size <= MAX_CLOCKS && keys.byteLength <= MAX_KEY_BYTES) return;
    const newestOf = (id: number) => clocks.newestOf(id) || 0;
    const kept = this.encode(
      this.ids()
        .sort((one, other) => newestOf(other) - newestOf(one))
        .slice(0, keys.size >> 1),
    );
    [this.keys, this.clocks, this.mustSaveAll] = [new KeyTable(), new Clocks(), true];
    this.forgetChanges();
    this.decode(kept);
  }

  takeChanges(): StateParts {
    const { saved, changed } = this;
    if (changed.size === 0 && !this.mustSaveAll) return [];
    const [all = 0, ...later] = saved;
    const change = this.encode(changed);
    this.forgetChanges();
    const laterBytes = later.reduce((sum, bytes) => sum + bytes, change.length);
    if (!this.mustSaveAll && saved.length < MAX_PARTS && laterBytes < all)
      return [[saved.push(change.length) - 1, change]];

    const whole = this.encode(this.ids());
    [this.saved, this.mustSaveAll] = [[whole.length], false];
    return [[0, whole], ...later.map((_, index): StateParts[number] => [index + 1, new Uint8Array()])];
  }

  private ids(): number[] {
    return Array.from({ length: this.keys.size }, (_, id) => id);
  }

  private forgetChanges(): void {
    for (const id of this.changed) this.isChanged[id] = 0;
    this.changed.clear();
  }

  private encode(ids: Iterable<number>): Uint8Array {
    const out = new ByteWriter();
    for (const id of ids) {
      const at = out.size;
      out.reserve(KEY_AT);
      out.size += KEY_AT;
      this.keys.writeKey(id, out);
      for (let number = 0; number < CLOCK_SIZE; number++)
        out.view.setFloat64(at + number * NUMBER_BYTES, this.clocks.times[id * CLOCK_SIZE + number]!, true);
      out.view.setInt32(at + KEY_LENGTH_AT, out.size - at - KEY_AT, true);
    }
    return out.written();
  }

  private decode(part: Uint8Array): void {
    const source = new ByteWriter();
    source.writeBytes(part);
    for (let at = 0, end = 0; at < source.size; at = end) {
      end = at + KEY_AT + source.view.getInt32(at + KEY_LENGTH_AT, true);
      const id = this.keys.idOf(source, at + KEY_AT, end);
      this.clocks.reserve(id + 1);
      for (let number = 0; number < CLOCK_SIZE; number++)
        this.clocks.times[id * CLOCK_SIZE + number] = source.view.getFloat64(at + number * NUMBER_BYTES, true);
    }
  }
}

const hasTimeField = ({ untimed, time, band, length }: Batch) =>
  untimed > 0 || time.subarray(0, length).some((at, row) => !Number.isNaN(at) && band[row] !== REJECTED);

/** The clocks of a worker's partitions. Each has its own, as it has its own episodes. */
export class SavedClocks implements PartitionState {
  private readonly partitions = new Map<number, PartitionClocks>();
  private key = new Int32Array(0);
  private doubt = new Uint8Array(0);
  private step = new Float64Array(0);

  restore(partition: number, parts: Uint8Array[]): void {
    this.partitions.set(partition, new PartitionClocks(parts));
  }

  changes(partition: number): StateParts {
    return this.partitions.get(partition)?.takeChanges() ?? [];
  }

  /** See `Clocks.advance`. The column is valid until the next call. */
  stepsOf(batch: Batch): Float64Array {
    const { length, partition, data, keyStart, keyEnd, band, time } = batch;
    if (this.step.length < length) {
      this.key = new Int32Array(time.length);
      this.doubt = new Uint8Array(time.length);
      this.step = new Float64Array(time.length);
    }
    const { key, doubt, step } = this;
    if (!hasTimeField(batch)) return step.fill(Number.NaN, 0, length);

    const own = this.partitions.get(partition) ?? new PartitionClocks();
    this.partitions.set(partition, own);
    own.makeRoom();
    const { keys, clocks } = own;
    for (let row = 0; row < length; row++) {
      key[row] = keys.idOf(data, keyStart[row]!, keyEnd[row]!);
      doubt[row] = doubtOf(batch, row);
    }
    clocks.reserve(keys.size);
    clocks.advance({ length, key, band, time, doubt }, step);
    own.noteChanged(key, length);
    return step;
  }
}
