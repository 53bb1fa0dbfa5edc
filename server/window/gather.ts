import { type Coverage, DEFAULT_WINDOW_READINGS, type WindowProgress, type WindowSpec } from '../../shared/window.ts';
import type { Cursor, Extent, Source } from '../model/source.ts';
import type { Chunk } from './chunk.ts';
import type { ChunkCache } from './chunk-cache.ts';
import { type Goal, goalOf, isTimeRange, Tail } from './goals.ts';
import { READ_AHEAD_SHARE, SEARCHED_WHOLE_READINGS } from './limits.ts';
import { seek } from './seek.ts';

/** Rounds start small, until the size of a reading is known, and then grow. */
const FIRST_ROUND_READINGS = 8192;
const ROUND_GROWTH = 8;
const LEAST_READ = 256;

/** The rows of a chunk from `skip` on. */
export interface Piece {
  chunk: Chunk;
  skip: number;
}

/** The part of a source that a window is made from. */
export interface Stretch {
  /** For each partition, oldest first. */
  partitions: Piece[][];
  range: { from: number; to: number };
  cutShort: Coverage['cutShort'];
}

export interface QueryContext {
  signal: AbortSignal;
  onProgress(progress: WindowProgress): void;
}

function piecesOf({ chunks }: Tail, quota: number): Piece[] {
  const pieces: Piece[] = [];
  let left = quota;
  for (const chunk of chunks) {
    if (left > 0) pieces.push({ chunk, skip: Math.max(0, chunk.length - left) });
    left -= chunk.length;
  }
  return pieces.reverse();
}

/** Walks all partitions backwards in rounds: each takes what the cache has, and then reads into it what comes next. */
export class WindowLoader {
  private readonly tails: Tail[];
  /** How many times as far as it needs a tail asks to go back. It grows where positions hold few readings. */
  private readonly reach = new Map<Tail, number>();
  private heldBytes = 0;
  private seenBytes = 0;
  private seenReadings = 0;
  private isFull = false;

  constructor(
    private readonly source: Source,
    private readonly cache: ChunkCache,
    extents: Extent[],
    private readonly spec: WindowSpec,
    private readonly context: QueryContext,
  ) {
    this.tails = extents.map((extent) => new Tail(extent));
  }

  /** `losesPast`: a first position above 0 means that older readings are gone. */
  async run(losesPast = false): Promise<Stretch> {
    const { spec, tails, context } = this;
    const inOrder = isTimeRange(spec) && (await Promise.all(tails.map((tail) => this.isLarge(tail)))).includes(true);
    if (inOrder && spec.to !== undefined) {
      for (const tail of tails) await this.skipPast(tail, spec.to);
    }
    const goal = goalOf(spec, tails, inOrder);
    while (!this.isFull && (await this.round(goal))) context.signal.throwIfAborted();

    const quotas = goal.quotas();
    const isLost = (tail: Tail) => losesPast && tail.isExhausted && tail.extent.first > 0 && goal.reachesPast(tail);
    return {
      partitions: tails.map((tail, index) => piecesOf(tail, quotas[index]!)),
      range: goal.range(),
      cutShort: this.isFull ? 'memory' : tails.some(isLost) ? 'source' : null,
    };
  }

  /** Whether a partition is too long to search whole. What is cached costs nothing to search, and is not counted. */
  private async isLarge({ extent }: Tail): Promise<boolean> {
    const scout = this.passCached(new Tail(extent), Number.NEGATIVE_INFINITY);
    const share = Math.ceil(SEARCHED_WHOLE_READINGS / this.tails.length);
    return !scout.isExhausted && (await this.before(scout, share)) > extent.first;
  }

  /** Moves a tail back over the cached chunks that have nothing up to `time`. */
  private passCached(tail: Tail, time: number): Tail {
    for (let chunk = this.cached(tail); chunk && chunk.earliest > time; chunk = this.cached(tail))
      tail.cursor = chunk.from;
    return tail;
  }

  private async skipPast(tail: Tail, time: number): Promise<void> {
    if (this.cached(this.passCached(tail, time))) return;
    tail.cursor = await seek(this.source, { ...tail.extent, end: tail.cursor }, time, this.context.signal);
  }

  private before({ extent: { partition, mark }, cursor }: Tail, readings: number): Promise<number> {
    return this.source.before(partition, { position: cursor, mark }, readings);
  }

  /** Returns false when no tail needs more. */
  private async round(goal: Goal): Promise<boolean> {
    const quotas = goal.quotas();
    const needs = new Map(this.tails.map((tail, index) => [tail, quotas[index]! - tail.readings]));
    for (const [tail, need] of needs) if (need <= 0 || tail.isExhausted) needs.delete(tail);
    const limit = Math.ceil(this.roundReadings() / needs.size);

    const missing = new Map<Tail, number>();
    for (const [tail, need] of needs) {
      if (this.cached(tail)) this.take(tail, Math.min(need, limit), goal);
      else missing.set(tail, Math.min(need, limit));
    }
    if (missing.size === 0 || this.isFull) return needs.size > 0;

    await this.read(missing);
    for (const [tail, need] of missing) {
      const isSparse = this.take(tail, need, goal) < need / 2;
      this.reach.set(tail, isSparse ? (this.reach.get(tail) ?? 1) * 2 : 1);
    }
    return true;
  }

  private roundReadings(): number {
    const fitting = (this.cache.windowBytes * READ_AHEAD_SHARE * this.seenReadings) / this.seenBytes;
    return this.seenReadings === 0 ? FIRST_ROUND_READINGS : Math.min(fitting, this.seenReadings * ROUND_GROWTH);
  }

  private cached({ extent, cursor }: Tail): Chunk | undefined {
    const chunk = this.cache.before(extent.partition, cursor);
    return chunk && chunk.to >= cursor ? chunk : undefined;
  }

  /** Moves a tail back through the cache by about `need` readings, and returns how many it passed. */
  private take(tail: Tail, need: number, goal: Goal): number {
    const { from, to } = goal.range();
    let passed = 0;
    for (let chunk = this.cached(tail); chunk && passed < need && !tail.isExhausted; chunk = this.cached(tail)) {
      if (!chunk.hasClock || (chunk.latest >= from && chunk.earliest <= to)) {
        this.isFull ||= this.heldBytes + chunk.bytes > this.cache.windowBytes;
        if (this.isFull) break;
        this.cache.hold(chunk);
        this.heldBytes += chunk.bytes;
        tail.chunks.push(chunk);
        tail.readings += chunk.length;
      }
      if (chunk.hasClock) {
        tail.newest ??= chunk;
        tail.oldest = chunk;
      }
      tail.cursor = chunk.from;
      passed += chunk.length;
      this.seenBytes += chunk.bytes;
    }
    this.seenReadings += passed;
    return passed;
  }

  private async startOf(tail: Tail, need: number): Promise<number> {
    const { partition, first } = tail.extent;
    const floor = Math.max(first, this.cache.before(partition, tail.cursor)?.to ?? first);
    for (let readings = Math.max(LEAST_READ, need) * (this.reach.get(tail) ?? 1); ; readings *= 2) {
      const start = await this.before(tail, readings);
      if (start < tail.cursor) return Math.max(floor, start);
      // The source has lost everything before the cursor since it gave its extents.
      if (readings > Number.MAX_SAFE_INTEGER) return floor;
    }
  }

  private async read(needs: Map<Tail, number>): Promise<void> {
    const { signal, onProgress } = this.context;
    const from = new Map<number, Cursor>();
    const until = new Map<number, number>();
    const plan = async ([tail, need]: [Tail, number]) => {
      const { partition, mark } = tail.extent;
      from.set(partition, { position: await this.startOf(tail, need), mark });
      until.set(partition, tail.cursor);
    };
    await Promise.all([...needs].map(plan));

    const reached = new Map([...from].map(([partition, { position }]) => [partition, position]));
    let readings = this.seenReadings;
    let positions = this.tails.reduce((sum, { extent, cursor }) => sum + extent.end - cursor, 0);
    for await (const batch of this.source.read(from, { until, signal })) {
      const start = reached.get(batch.partition)!;
      const end = Math.min(batch.next, until.get(batch.partition)!);
      if (end <= start) continue;
      this.cache.add(batch, start, end);
      reached.set(batch.partition, end);
      readings += batch.length;
      positions += end - start;
      onProgress({ readings, share: this.shareDone(readings, positions) });
    }
    signal.throwIfAborted();
    // Reading stops early where the rest holds no whole reading, as in a line that is still being written.
    for (const tail of needs.keys()) tail.cursor = reached.get(tail.extent.partition)!;
  }

  private shareDone(readings: number, positions: number): number | null {
    if (isTimeRange(this.spec)) return null;
    const ofSource = positions / this.tails.reduce((sum, { extent }) => sum + extent.end - extent.first, 0);
    const ofLimit = this.spec.all ? 0 : readings / (this.spec.last ?? DEFAULT_WINDOW_READINGS);
    return Math.min(1, Math.max(ofSource, ofLimit, this.heldBytes / this.cache.windowBytes));
  }
}
