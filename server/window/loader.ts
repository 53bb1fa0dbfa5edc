// Reads into the cache what a window needs, from the newest readings backwards.
import type { WindowProgress } from '../../shared/window.ts';
import { firstIndex, shares, sum } from '../base/arithmetic.ts';
import type { ChunkCache } from './cache/cache.ts';
import type { Chunk } from './cache/chunk.ts';
import type { Stretch } from './cache/fill.ts';

export const ALL = Number.POSITIVE_INFINITY;

/** Rounds start small, so that the newest readings can be shown at once. Between two, other queries get a turn. */
const ROUND = { least: 65_536, growth: 4, most: 4_000_000, partitions: 32 };
const LEAST_READ = 256;

/** The rows of a chunk from `start` up to `end`. */
export interface Cut {
  chunk: Chunk;
  start: number;
  end: number;
}

/** What the cache has of a stretch, from its end back to the first hole or to enough rows. */
export interface Held {
  /** Oldest first. */
  cuts: Cut[];
  rows: number;
  /** What must be read next; undefined once the stretch's beginning is reached. */
  hole: Stretch | undefined;
}

/** Equal shares of `count`. What a partition is known to lack goes to the others. */
export function quotasOf(count: number, held: Pick<Held, 'rows' | 'hole'>[]): number[] {
  if (count === ALL) return held.map(() => ALL);
  const room = held.map(({ rows, hole }) => (hole ? ALL : rows));
  // Capped at one level, so that where the remainder goes does not depend on which partitions were read whole.
  const level = Math.max(0, ...shares(count, room));
  return shares(
    count,
    room.map((rows) => Math.min(rows, level)),
  );
}

export class Loader {
  /** By partition: a multiplier on the readings that are asked for. It doubles while reads bring too few, as after compaction. */
  private readonly factors = new Map<number, number>();

  constructor(
    private readonly cache: ChunkCache,
    /** One for each partition. One that ends in half a record is shortened. */
    readonly stretches: Stretch[],
    private readonly signal: AbortSignal,
    private readonly onProgress: (progress: WindowProgress) => void,
  ) {}

  held(count: number): Promise<Held[]> {
    return Promise.all(this.stretches.map((stretch) => this.heldOf(stretch, count)));
  }

  /** Reads for one turn. Gives what is held once that is the newest `count` readings, or all that there are. */
  async read(count: number): Promise<Held[] | undefined> {
    for (let readRows = 0; ; ) {
      const held = await this.held(count);
      const progress = this.progressOf(held, count);
      this.cache.protect(held.flatMap(({ cuts }) => cuts.map(({ chunk }) => chunk)));
      const quotas = quotasOf(count, held);
      const lacking = held.flatMap(({ hole, rows }, at) =>
        hole && rows < quotas[at]! ? { hole, rows, need: quotas[at]! - rows } : [],
      );
      if (lacking.length === 0) {
        this.onProgress({ readings: sum(held.map(({ rows }, at) => Math.min(rows, quotas[at]!))), share: 1 });
        return held;
      }
      if (readRows >= ROUND.most / 2) return undefined;

      const chosen = lacking.sort((one, other) => one.rows - other.rows).slice(0, ROUND.partitions);
      const size = Math.min(ROUND.most, Math.max(ROUND.least, sum(held.map(({ rows }) => rows)) * ROUND.growth));
      const wanted = chosen.map(({ need }) => Math.max(LEAST_READ, Math.min(need, Math.ceil(size / chosen.length))));
      const holes = await Promise.all(
        chosen.map(({ hole }, at) => (this.isOldestFirst ? this.firstHoleBefore(hole) : this.endOf(hole, wanted[at]!))),
      );
      const gained = new Map<number, number>();
      const [own, shared] = await this.share(holes, wanted);
      const ends = await this.cache.fill(own, shared, this.signal, (partition, rows, positions) => {
        gained.set(partition, (gained.get(partition) ?? 0) + rows);
        readRows += rows;
        this.onProgress(progress(rows, positions));
      });
      for (const [at, { partition }] of holes.entries()) {
        const isSparse = (gained.get(partition) ?? 0) < wanted[at]! / 2;
        this.factors.set(partition, isSparse ? (this.factors.get(partition) ?? 1) * 2 : 1);
      }
      for (const [at, { partition, to }] of [...own, ...shared].entries()) {
        const stretch = this.stretches.find((each) => each.partition === partition)!;
        if (to === stretch.to) stretch.to = ends[at]!;
      }
    }
  }

  /** Gives about half of a large round to the second thread: whole holes, or the newer half of the only one. */
  private async share(holes: Stretch[], wanted: number[]): Promise<[own: Stretch[], shared: Stretch[]]> {
    const { feeds, sizes } = this.cache;
    const rows = holes.map(({ from, to }, at) => Math.min(to - from, wanted[at]!));
    if (!feeds.plain.fillInThread || this.isOldestFirst || sum(rows) < sizes.sharedRows) return [holes, []];
    if (holes.length === 1) {
      const newer = await this.endOf(holes[0]!, Math.ceil(rows[0]! / 2));
      return newer.from > holes[0]!.from ? [[{ ...holes[0]!, to: newer.from }], [newer]] : [holes, []];
    }
    const sides: [Stretch[], Stretch[]] = [[], []];
    let excess = 0;
    for (const at of [...holes.keys()].sort((one, other) => rows[other]! - rows[one]!)) {
      sides[excess > 0 ? 1 : 0].push(holes[at]!);
      excess += excess > 0 ? -rows[at]! : rows[at]!;
    }
    return sides;
  }

  /** Gives a function that adds what has been read since. */
  private progressOf(held: Held[], count: number): (rows: number, positions: number) => WindowProgress {
    const total = sum(this.stretches.map(({ from, to }) => to - from));
    let readings = sum(held.map(({ rows }) => rows));
    let done = sum(held.map(({ hole }, at) => this.stretches[at]!.to - (hole?.to ?? this.stretches[at]!.from)));
    return (rows, positions) => {
      readings += rows;
      done += positions;
      return { readings, share: Math.min(1, Math.max(done / total, this.isOldestFirst ? 0 : readings / count)) };
    };
  }

  /** Where a reading's outcome depends on those before it, no chunk can be made until all earlier ones are. */
  private get isOldestFirst(): boolean {
    return this.cache.derived.formulas.isStateful;
  }

  /** The oldest stretch that is not cached, among those that a hole depends on. */
  private firstHoleBefore({ partition, to }: Stretch): Stretch {
    const { cache } = this;
    let from = Math.max(cache.extentOf(partition).first, cache.derived.originOf(partition, to - 1));
    for (const chunk of cache.chunksOf(partition)) {
      if (chunk.from > from) return { partition, from, to: Math.min(to, chunk.from) };
      from = Math.max(from, chunk.to);
    }
    return { partition, from, to };
  }

  /** The last part of a hole, with about so many readings. */
  private async endOf(hole: Stretch, wanted: number): Promise<Stretch> {
    const { partition, from, to } = hole;
    const cursor = { position: to, mark: this.cache.extentOf(partition).mark };
    for (let readings = wanted * (this.factors.get(partition) ?? 1); readings < to - from; readings *= 2) {
      const start = await this.cache.source.before(partition, cursor, readings);
      if (start < to) return { partition, from: Math.max(from, start), to };
    }
    return hole;
  }

  private async heldOf({ partition, from, to }: Stretch, count: number): Promise<Held> {
    const chunks = this.cache.chunksOf(partition).slice();
    const cuts: Cut[] = [];
    let [rows, cursor] = [0, to];
    let index = firstIndex(chunks.length, (at) => chunks[at]!.from >= to) - 1;
    for (; cursor > from && rows <= count && index >= 0 && chunks[index]!.to >= cursor; index--) {
      const chunk = chunks[index]!;
      const cut = { chunk, start: await this.rowAt(chunk, from), end: await this.rowAt(chunk, to) };
      cuts.push(cut);
      rows += cut.end - cut.start;
      cursor = chunk.from;
    }
    const hole = cursor > from ? { partition, from: Math.max(from, chunks[index]?.to ?? from), to: cursor } : undefined;
    return { cuts: cuts.reverse(), rows, hole };
  }

  private async rowAt(chunk: Chunk, position: number): Promise<number> {
    if (position <= chunk.from || position >= chunk.to) return position <= chunk.from ? 0 : chunk.length;
    const positions = await this.cache.section(chunk, 'position', (length) => new Float64Array(length), this.signal);
    return firstIndex(chunk.length, (row) => positions[row]! + row >= position);
  }
}
