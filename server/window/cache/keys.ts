import { LRUCache } from 'lru-cache';
import { ByteWriter } from '../../base/bytes.ts';
import { SidestreamError } from '../../base/errors.ts';
import { KeyTable } from '../../model/key-table.ts';
import { MAX_KEYS } from '../limits.ts';
import type { ChunkCache } from './cache.ts';
import type { Chunk } from './chunk.ts';

const NO_KEY = -1;

type Dictionary = 'key' | 'group';

/** One id for each key and group over all chunks, each of which has numbers of its own. */
export class ChunkKeys {
  readonly table = new KeyTable();
  private readonly ids: Record<Dictionary, LRUCache<Chunk, Int32Array>>;

  constructor(private readonly cache: ChunkCache) {
    const options = { maxSize: cache.sizes.memoryBytes, sizeCalculation: (ids: Int32Array) => ids.byteLength + 256 };
    this.ids = { key: new LRUCache(options), group: new LRUCache(options) };
  }

  /** By the chunk's own numbers. `withRejected` adds those that only rejected rows have, and then `NO_KEY`. */
  async idsIn(chunk: Chunk, signal: AbortSignal, of: Dictionary = 'key', withRejected = false): Promise<Int32Array> {
    const count = chunk[`${of}Count`];
    const known = this.ids[of].get(chunk);
    if (known && !withRejected) return known.subarray(0, count);
    if (known && (known.length > count || chunk.rejected === 0)) return known;
    if (this.table.size > MAX_KEYS) {
      const message = `The range has over ${MAX_KEYS.toLocaleString('en')} keys, which is too many to tell apart. Choose a shorter one.`;
      throw new SidestreamError('usage', 'too_many_keys', message);
    }
    const ends = await this.cache.section(chunk, `${of}Ends`, (length) => new Float64Array(length), signal);
    const text = new ByteWriter(ends.at(-1));
    await this.cache.section(chunk, `${of}Bytes`, () => text.bytes, signal);
    const ids = new Int32Array(withRejected ? ends.length + 1 : count).fill(NO_KEY);
    for (let key = 0; key < Math.min(ids.length, ends.length); key++)
      ids[key] = this.table.idOf(text, key > 0 ? ends[key - 1]! : 0, ends[key]!);
    this.ids[of].set(chunk, ids);
    return ids;
  }
}
