import { firstIndex } from '../../base/arithmetic.ts';
import { ByteWriter } from '../../base/bytes.ts';
import { ABSENT, type Batch, REJECTED } from '../../model/batch.ts';
import { KeyTable } from '../../model/key-table.ts';
import { READ_AHEAD_SHARE } from '../limits.ts';

/** The size of the objects around the columns, which matters when a quiet source gives many small chunks. */
const OVERHEAD_BYTES = 2048;

/** A copy of the readings at the positions `from` to `to` of one partition. It never changes. */
export class Chunk {
  readonly partition: number;
  readonly length: number;
  readonly key: Int32Array;
  readonly value: Float64Array;
  /** `REJECTED`, or 0. */
  readonly band: Uint8Array;
  readonly position: Float64Array;
  /** The time that episodes run on, as in live tracking. */
  readonly time: Float64Array;
  /**
   * Where a reading lies on a chart. It is NaN where the time field cannot be read, since the source's stamp may be
   * years from the other readings; it is the position where there is no time at all.
   */
  readonly clock: Float64Array;
  readonly earliest: number;
  readonly latest: number;
  readonly bytes: number;
  private readonly texts: ByteWriter;
  private readonly textEnd: Int32Array;

  constructor(
    batch: Batch,
    readonly from: number,
    readonly to: number,
    keys: KeyTable,
    hasTimeField: boolean,
  ) {
    let { length } = batch;
    while (length > 0 && batch.positionOf(length - 1) >= to) length--;
    keys.identify(batch);
    this.partition = batch.partition;
    this.length = length;
    this.key = batch.key.slice(0, length);
    this.value = batch.value.slice(0, length);
    this.band = batch.band.slice(0, length);
    this.position = new Float64Array(length);
    this.time = new Float64Array(length);
    this.textEnd = new Int32Array(length);

    const clock = new Float64Array(length);
    let earliest = Number.POSITIVE_INFINITY;
    let latest = Number.NEGATIVE_INFINITY;
    let clockIsTime = true;
    let textBytes = 0;
    for (let row = 0; row < length; row++) {
      const isRejected = this.band[row] === REJECTED;
      const time = batch.timeOf(row);
      this.position[row] = batch.positionOf(row);
      this.time[row] = time;
      let at = Number.isNaN(time) ? this.position[row]! : time;
      if (hasTimeField) at = isRejected ? Number.NaN : batch.time[row]!;
      clock[row] = at;
      if (at < earliest) earliest = at;
      if (at > latest) latest = at;
      if (at !== time) clockIsTime = false;
      if (batch.start[row] !== ABSENT) textBytes += batch.end[row]! - batch.start[row]!;
      this.textEnd[row] = textBytes;
    }
    this.clock = clockIsTime ? this.time : clock;
    this.earliest = earliest;
    this.latest = latest;
    this.texts = textsOf(batch, length, textBytes);

    const columns = new Set([this.key, this.value, this.band, this.position, this.time, this.clock, this.textEnd]);
    this.bytes = [...columns].reduce((sum, column) => sum + column.byteLength, textBytes + OVERHEAD_BYTES);
  }

  /** False when `clock` is NaN for every reading. */
  get hasClock(): boolean {
    return this.earliest <= this.latest;
  }

  /** The original bytes, not copied. */
  textOf(row: number): Buffer {
    return this.texts.bytes.subarray(this.textEnd[row - 1] ?? 0, this.textEnd[row]);
  }

  /** Which of the readings at its position this one is. */
  partOf(row: number): number {
    return row - firstIndex(row, (other) => this.position[other]! >= this.position[row]!);
  }
}

function textsOf({ data, start, end }: Batch, length: number, bytes: number): ByteWriter {
  const texts = new ByteWriter(bytes + 8);
  for (let row = 0; row < length; row++) if (start[row] !== ABSENT) texts.writeRange(data, start[row]!, end[row]!);
  return texts;
}

/** What has been read of a source. The least recently used chunks are evicted first. */
export class ChunkCache {
  keys = new KeyTable();
  /** The chunks of the window that is being loaded, which must stay. */
  readonly held = new Set<Chunk>();
  /** By position. They never overlap, but there may be holes between them. */
  private readonly partitions = new Map<number, Chunk[]>();
  private readonly evictable = new Set<Chunk>();
  private bytes = 0;

  constructor(
    readonly windowBytes: number,
    private readonly hasTimeField: boolean,
  ) {}

  /** Releases the last window's chunks. Empties the cache once its key table, which never shrinks, is too large. */
  begin(): void {
    for (const chunk of this.held) this.evictable.add(chunk);
    this.held.clear();
    if (this.keys.byteLength <= this.windowBytes * READ_AHEAD_SHARE) return;
    this.keys = new KeyTable();
    for (const partition of this.partitions.keys()) this.forget(partition);
  }

  /** Only between `begin` and the first `hold`. */
  forget(partition: number): void {
    for (const chunk of this.chunksOf(partition).toReversed()) this.remove(chunk);
  }

  has(chunk: Chunk): boolean {
    return this.held.has(chunk) || this.evictable.has(chunk);
  }

  /** The nearest chunk that starts before `position`. */
  before(partition: number, position: number): Chunk | undefined {
    return this.chunksOf(partition)[this.indexAt(partition, position) - 1];
  }

  add(batch: Batch, from: number, to: number): void {
    const chunk = new Chunk(batch, from, to, this.keys, this.hasTimeField);
    this.bytes += chunk.bytes;
    for (const oldest of this.evictable) {
      if (this.bytes <= this.windowBytes * (1 + READ_AHEAD_SHARE)) break;
      this.remove(oldest);
    }
    this.chunksOf(chunk.partition).splice(this.indexAt(chunk.partition, from), 0, chunk);
    this.evictable.add(chunk);
  }

  hold(chunk: Chunk): void {
    this.evictable.delete(chunk);
    this.held.add(chunk);
  }

  private chunksOf(partition: number): Chunk[] {
    if (!this.partitions.has(partition)) this.partitions.set(partition, []);
    return this.partitions.get(partition)!;
  }

  private indexAt(partition: number, position: number): number {
    const chunks = this.chunksOf(partition);
    return firstIndex(chunks.length, (index) => chunks[index]!.from >= position);
  }

  private remove(chunk: Chunk): void {
    this.chunksOf(chunk.partition).splice(this.indexAt(chunk.partition, chunk.from), 1);
    this.evictable.delete(chunk);
    this.bytes -= chunk.bytes;
  }
}
