import { firstIndex } from '../base/arithmetic.ts';
import type { Batch } from '../model/batch.ts';
import { KeyTable } from '../model/key-table.ts';
import { Chunk } from './chunk.ts';
import { READ_AHEAD_SHARE } from './limits.ts';

/** What has been read of a source. The chunks that were used longest ago make room for new ones. */
export class ChunkCache {
  keys = new KeyTable();
  /** The chunks of the window that is being loaded, which must stay. */
  readonly held = new Set<Chunk>();
  /** By position. They never overlap, but there may be holes between them. */
  private readonly partitions = new Map<number, Chunk[]>();
  private readonly spare = new Set<Chunk>();
  private bytes = 0;

  constructor(
    readonly windowBytes: number,
    private readonly hasTimeField: boolean,
  ) {}

  /** Starts on a new window, and afresh once the keys of all the earlier ones have become too many. */
  begin(): void {
    for (const chunk of this.held) this.spare.add(chunk);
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
    return this.held.has(chunk) || this.spare.has(chunk);
  }

  /** The nearest chunk that starts before `position`. */
  before(partition: number, position: number): Chunk | undefined {
    return this.chunksOf(partition)[this.indexAt(partition, position) - 1];
  }

  add(batch: Batch, from: number, to: number): void {
    const chunk = new Chunk(batch, from, to, this.keys, this.hasTimeField);
    this.bytes += chunk.bytes;
    for (const oldest of this.spare) {
      if (this.bytes <= this.windowBytes * (1 + READ_AHEAD_SHARE)) break;
      this.remove(oldest);
    }
    this.chunksOf(chunk.partition).splice(this.indexAt(chunk.partition, from), 0, chunk);
    this.spare.add(chunk);
  }

  hold(chunk: Chunk): void {
    this.spare.delete(chunk);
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
    this.spare.delete(chunk);
    this.bytes -= chunk.bytes;
  }
}
