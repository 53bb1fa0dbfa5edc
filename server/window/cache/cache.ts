import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { WindowProgress } from '../../../shared/window.ts';
import { firstIndex, sum } from '../../base/arithmetic.ts';
import { Turns } from '../../base/turns.ts';
import type { Column } from '../../base/typed-arrays.ts';
import type { Batch } from '../../model/batch.ts';
import type { KeyState } from '../../model/key-state.ts';
import type { Extent, Source } from '../../model/source.ts';
import type { Input } from '../../model/watch/inputs.ts';
import type { Sizes } from '../limits.ts';
import { ChunkBuilder } from './builder.ts';
import { type Body, type Built, CHUNK_FORMAT, type Chunk, type SectionName, unpack } from './chunk.ts';
import type { Derived } from './derived.ts';
import { type CacheOptions, DiskCache } from './disk.ts';
import type { Feed, InputFeeds } from './feeds.ts';
import {
  type FillListener,
  fillHoles,
  type MarkedStretch,
  readStretches,
  type Stretch,
  sourceChanged,
} from './fill.ts';
import { hasInputs } from './inputs.ts';

/** So many short chunks at a partition's end are dropped, to be read again as one. */
const MAX_SHORT_CHUNKS = 32;
/** How many chunks that are neither on disk nor in memory are read from the source at a time, over all partitions. */
const STREAMED_CHUNKS = 32;
/** How many chunks on disk are read again at a time for an input that they lack. */
const EXTENDED_CHUNKS = 32;
/** Where a source may change in place, looking for that takes at most a tenth of the time, unless it is quick or known. */
const RECHECK = { share: 0.1, quickMs: 200 };

/** What the chunks on disk were read from. */
interface Index {
  /** The format, the source and its read settings. */
  subject: string;
  /** New whenever positions have come to mean other readings. */
  lineage: string;
  partitions: Map<number, { extent: Extent; version: string | undefined; prefix: string }>;
}

/** What has been read of a source. The headers of chunks stay, also where there is no room for their bodies. */
export class ChunkCache {
  readonly source: Source;
  readonly derived: Derived;
  private readonly disk: DiskCache;
  private readonly index: Index;
  /** By position. They never overlap, but there may be holes between them. */
  private readonly chunks = new Map<number, Chunk[]>();
  private readonly inMemory: LRUCache<Chunk, Built>;
  /** By partition: the keys' state where a chunk was last read to, which is mostly where the next one begins. */
  private readonly states = new Map<number, { state: KeyState; position: number }>();
  /** The last check for changes in place. If it found some, `costMs` includes reading the source again. */
  private recheck = { at: 0, costMs: 0, isIntact: true, sourceVersion: '' };
  /** Two queries that lack the same input take turns, and the second finds it there. */
  private readonly extending = new Turns();

  constructor(
    readonly feeds: InputFeeds,
    subject: string,
    readonly hasTimeField: boolean,
    /** Left out, nothing is kept on disk. */
    options: CacheOptions | undefined,
    readonly sizes: Sizes,
  ) {
    ({ source: this.source, derived: this.derived } = feeds.plain);
    this.disk = new DiskCache(options ?? { folder: '', maxBytes: 0 });
    this.inMemory = new LRUCache({ maxSize: sizes.memoryBytes, sizeCalculation: ({ bytes }) => bytes.length + 2048 });
    const fresh: Index = { subject: `${CHUNK_FORMAT} ${subject}`, lineage: randomUUID(), partitions: new Map() };
    const saved = this.disk.loadIndex<Index>();
    this.index = saved?.subject === fresh.subject ? saved : fresh;
    for (const chunk of this.disk.restore(new Set([...this.index.partitions.values()].map(({ prefix }) => prefix)))) {
      const chunks = this.chunksOf(chunk.partition);
      // Where the pipeline's state now begins elsewhere, the chunks before both places are still right.
      const isCurrent = [chunk.from, chunk.to - 1].every(
        (at) => this.derived.originOf(chunk.partition, at) === chunk.origin,
      );
      if (isCurrent && chunk.from >= (chunks.at(-1)?.to ?? 0)) chunks.push(chunk);
      else this.disk.remove(chunk);
    }
  }

  get lineage(): string {
    return this.index.lineage;
  }

  extentOf(partition: number): Extent {
    return this.index.partitions.get(partition)!.extent;
  }

  chunksOf(partition: number): Chunk[] {
    if (!this.chunks.has(partition)) this.chunks.set(partition, []);
    return this.chunks.get(partition)!;
  }

  /** Drops what the source no longer has as it was read, and tells whether there was any such. */
  async refresh(extents: Extent[], sourceVersion = ''): Promise<boolean> {
    const { source, index } = this;
    const began = performance.now();
    const mayRecheck =
      sourceVersion !== this.recheck.sourceVersion ||
      this.recheck.costMs < RECHECK.quickMs ||
      began > this.recheck.at + this.recheck.costMs / RECHECK.share;
    const [earlier] = index.partitions.values();
    const checked = mayRecheck ? await source.recheck?.(earlier?.version) : undefined;
    const { version, isIntact } = checked ?? { version: earlier?.version, isIntact: true };
    if (checked) this.recheck = { at: began, costMs: performance.now() - began, isIntact, sourceVersion };

    let hasLost = false;
    for (const extent of extents) {
      const known = index.partitions.get(extent.partition);
      const isContinued = known !== undefined && (await this.continues(known.extent, extent));
      if (known && !isContinued) index.lineage = randomUUID();
      const isKept = isContinued && isIntact;
      const oldest = this.chunksOf(extent.partition)[0];
      if (oldest && (!isKept || oldest.from < extent.first)) {
        this.drop(extent.partition, ({ from }) => !isKept || from < extent.first);
        hasLost = true;
      }
      index.partitions.set(extent.partition, { extent, version, prefix: isKept ? known.prefix : randomUUID() });
      this.dropShortChunks(extent.partition);
    }
    for (const partition of index.partitions.keys()) {
      if (partition < extents.length) continue;
      this.forget(partition);
      index.partitions.delete(partition);
    }
    this.disk.saveIndex(index);
    return hasLost;
  }

  forget(partition: number): void {
    this.drop(partition, () => true);
  }

  protect(chunks: Iterable<Chunk>): void {
    this.disk.protect(chunks);
  }

  /** As `fillHoles`, for `own` here and for `shared` in the other thread. */
  fill(
    own: Stretch[],
    shared: Stretch[],
    signal: AbortSignal,
    onRead: Required<FillListener>['onRead'],
  ): Promise<number[]> {
    return this.feeds.use([], async (feed) => {
      const began = performance.now();
      const onShared = (built: Built) => {
        const { partition, length, from, to } = built.chunk;
        this.add(built);
        onRead(partition, length, to - from);
      };
      const fillings = [
        shared.length > 0 ? feed.fillInThread!(this.marked(shared), signal, onShared) : [],
        this.fillHere(feed, own, signal, onRead),
      ];
      // Neither may still add chunks when the next turn looks for holes.
      await Promise.allSettled(fillings);
      if (!this.recheck.isIntact) this.recheck.costMs += performance.now() - began;
      return (await Promise.all(fillings)).reverse().flat();
    });
  }

  /**
   * Reads those of some chunks again that are on disk without one of the inputs. Any other gets them when it is needed,
   * since it might be gone by then.
   */
  async addInputs(
    chunks: Chunk[],
    inputs: Input[],
    signal: AbortSignal,
    onProgress?: (progress: WindowProgress) => void,
  ) {
    const lacks = (chunk: Chunk) => this.disk.has(chunk) && !hasInputs(this.bodyOf(chunk)!.layout, inputs);
    const lacking = chunks.filter(lacks).sort((one, other) => one.partition - other.partition || one.from - other.from);
    const isLacking = new Set(lacking);
    const total = sum(lacking.map(({ length }) => length));
    let readings = 0;
    for (const chunk of lacking) {
      let ahead = 0;
      const onRows = (rows: number) => {
        ahead += rows;
        onProgress?.({ readings: readings + ahead, share: (readings + ahead) / total });
      };
      await this.extending.take(signal, async () => {
        if (!lacks(chunk)) return;
        const run = this.runFrom(chunk, EXTENDED_CHUNKS, (next) => isLacking.has(next) && lacks(next));
        await this.reread(run, inputs, signal, onRows);
      });
      readings += chunk.length;
    }
    if (total > 0) onProgress?.({ readings, share: 1 });
    this.feeds.noteUse(inputs);
  }

  private async fillHere(feed: Feed, stretches: Stretch[], signal: AbortSignal, onRead: FillListener['onRead']) {
    const holes = [];
    for (const hole of this.marked(stretches))
      holes.push({ ...hole, builder: await this.builderAt(hole, feed, signal) });
    const onChunk = (built: Built) => this.add(built);
    const ends = await fillHoles(feed.source, holes, this.sizes.chunkRows, signal, { onChunk, onRead });
    for (const { partition, builder } of holes)
      this.states.set(partition, { state: builder.state, position: builder.from });
    return ends;
  }

  /**
   * Unpacks a section, or some rows of it, into the column that `columnFor` gives for its length. For an input's section,
   * `inputs` must include that input. A chunk whose body is gone is read from the source again.
   */
  async section<T extends Column>(
    chunk: Chunk,
    name: SectionName,
    columnFor: (length: number) => T,
    signal: AbortSignal,
    rows?: Int32Array,
    inputs: Input[] = [],
  ) {
    for (
      let body = this.bodyOf(chunk);
      ;
      body = bodyIn(await this.reread(this.missingFrom(chunk, inputs), inputs, signal))
    ) {
      const section = body?.layout[name];
      const column = section && columnFor(rows?.length ?? section.length);
      if (column && unpack(body!, name, column, rows)) return column;
    }
  }

  private bodyOf(chunk: Chunk): Body | undefined {
    const built = this.inMemory.get(chunk);
    return built ? bodyIn(built) : this.disk.bodyOf(chunk);
  }

  /** A chunk, and with it those after it that are missing too. */
  private missingFrom(chunk: Chunk, inputs: Input[]): Chunk[] {
    return this.runFrom(chunk, STREAMED_CHUNKS / this.chunks.size, (next) => {
      const body = this.bodyOf(next);
      return !body || !hasInputs(body.layout, inputs);
    });
  }

  /** Chunks that can be built in one read. */
  private runFrom(first: Chunk, most: number, isWanted: (chunk: Chunk) => boolean): Chunk[] {
    const { partition } = first;
    const run = [first];
    for (const next of this.chunksOf(partition).slice(this.indexAt(partition, first.to))) {
      const goesOn = next.from === run.at(-1)!.to && next.from !== this.derived.startOf(partition);
      if (run.length >= most || !goesOn || !isWanted(next)) break;
      run.push(next);
    }
    return run;
  }

  /** Builds chunks from the source again, and gives the first. */
  private reread(run: Chunk[], inputs: Input[], signal: AbortSignal, onRows?: (rows: number) => void): Promise<Built> {
    const { partition, from } = run[0]!;
    return this.feeds.use(inputs, async (feed) => {
      const builder = await this.builderAt(run[0]!, feed, signal);
      let first: Built | undefined;
      let done = 0;
      const finish = () => {
        const chunk = run[done++]!;
        const built = builder.finish(chunk.to, chunk.badClocks.before);
        if (built.chunk.length !== chunk.length || built.chunk.rejected !== chunk.rejected) {
          this.forget(partition);
          throw sourceChanged();
        }
        this.store({ ...built, chunk });
        first ??= built;
      };
      for await (const batch of this.read([{ partition, from, to: run.at(-1)!.to }], signal, feed.source)) {
        for (let start = 0; done < run.length; finish()) {
          const { to } = run[done]!;
          const end = batch.rowAt(to);
          builder.add(batch, start, end);
          onRows?.(end - start);
          start = end;
          if (batch.next < to) break;
        }
      }
      while (done < run.length) finish();
      this.states.set(partition, { state: builder.state, position: builder.from });
      return first!;
    });
  }

  read(stretches: Stretch[], signal: AbortSignal, source = this.source): AsyncGenerator<Batch> {
    return readStretches(source, this.marked(stretches), signal);
  }

  private marked(stretches: Stretch[]): MarkedStretch[] {
    return stretches.map(({ partition, from, to }) => {
      const { mark, end } = this.extentOf(partition);
      return { partition, from, to, mark, isLast: to >= end };
    });
  }

  private async builderAt({ partition, from }: Stretch, { derived }: Feed, signal: AbortSignal): Promise<ChunkBuilder> {
    const state = await this.stateAt(partition, from, signal);
    const before = this.chunksOf(partition)[this.indexAt(partition, from) - 1];
    return new ChunkBuilder(partition, from, this.hasTimeField, derived, state, before?.badClocks.after);
  }

  /** The keys' state at a position, from the changes in the chunks before it. It leaves `states`, as the caller changes it. */
  private async stateAt(partition: number, position: number, signal: AbortSignal): Promise<KeyState> {
    const { derived } = this;
    const known = this.states.get(partition);
    this.states.delete(partition);
    const base = derived.originOf(partition, position);
    const goesOn = known !== undefined && known.position > base && known.position <= position;
    let state = goesOn ? known.state : derived.firstState();
    if (!derived.formulas.isStateful) return state;
    const earlier = this.chunksOf(partition).filter(
      ({ from }) => from >= (goesOn ? known.position : base) && from < position,
    );
    for (const chunk of earlier) {
      const body = this.bodyOf(chunk);
      const changes = new Uint8Array(body?.layout.state.length ?? 0);
      if (!body || !unpack(body, 'state', changes)) {
        for await (const batch of this.read([{ partition, from: chunk.from, to: position }], signal))
          for (const _ of derived.compute(batch, state, 0, batch.rowAt(position)));
        state.takeChanged();
        break;
      }
      if (chunk.renewsState) state = derived.computer.newState();
      state.decode(changes);
    }
    return state;
  }

  /** Whether a partition still has, but for its oldest, the readings that it had. */
  async continues({ end, mark }: Pick<Extent, 'end' | 'mark'>, now: Extent): Promise<boolean> {
    return now.end >= end && (now.mark === mark || Boolean(await this.source.holds?.({ position: end, mark }, now)));
  }

  private indexAt(partition: number, position: number): number {
    const chunks = this.chunksOf(partition);
    return firstIndex(chunks.length, (index) => chunks[index]!.from >= position);
  }

  private isListed(chunk: Chunk): boolean {
    return this.chunksOf(chunk.partition)[this.indexAt(chunk.partition, chunk.from)] === chunk;
  }

  private add(built: Built): void {
    const { partition, from } = built.chunk;
    this.chunksOf(partition).splice(this.indexAt(partition, from), 0, built.chunk);
    this.store(built);
  }

  /** A chunk that was dropped may still be in a window, but must not come back at a restart. */
  private store(built: Built): void {
    const { chunk } = built;
    const prefix = this.isListed(chunk) && this.index.partitions.get(chunk.partition)?.prefix;
    this.disk.remove(chunk);
    this.inMemory.delete(chunk);
    if (!prefix || !this.disk.write(prefix, built)) this.inMemory.set(chunk, built);
  }

  private dropShortChunks(partition: number): void {
    const chunks = this.chunksOf(partition);
    const first = chunks.findLastIndex(({ length }) => length >= this.sizes.chunkRows / 2) + 1;
    if (chunks.length - first >= MAX_SHORT_CHUNKS) this.drop(partition, ({ from }) => from >= chunks[first]!.from);
  }

  private drop(partition: number, isDropped: (chunk: Chunk) => boolean): void {
    const chunks = this.chunksOf(partition);
    const dropped = new Set(chunks.filter(isDropped));
    for (const chunk of dropped) this.disk.remove(chunk);
    if (dropped.size === 0) return;
    // Chunks that were dropped before serve only old windows, and would otherwise fill the memory.
    for (const chunk of [...this.inMemory.keys()])
      if (chunk.partition === partition && !this.isListed(chunk)) this.inMemory.delete(chunk);
    this.states.delete(partition);
    this.chunks.set(
      partition,
      chunks.filter((chunk) => !dropped.has(chunk)),
    );
  }
}

const bodyIn = ({ layout, bytes }: Built): Body => ({ layout, bytes: (at) => bytes.subarray(at) });
