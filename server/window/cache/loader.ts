// Loads the chunks of a window, reading each partition backwards from its end.

import { DEFAULT_WINDOW_READINGS } from '../../../shared/read-defaults.ts';
import type { Coverage, WindowProgress, WindowSpec } from '../../../shared/window.ts';
import { shares, sum } from '../../base/arithmetic.ts';
import type { Cursor, Extent, Source } from '../../model/source.ts';
import { READ_AHEAD_SHARE, SEARCHED_WHOLE_READINGS } from '../limits.ts';
import type { Chunk, ChunkCache } from './chunks.ts';

/** Seeking stops when it is about this many readings from the time that it looks for. */
const NEAR_READINGS = 20_000;
const STRIDE_GROWTH = 8;

/** Whether the readings at `position` are all later than `time`. Those without a time prove nothing. */
async function isLater(source: Source, extent: Extent, position: number, time: number, signal: AbortSignal) {
  const { partition, mark, end } = extent;
  const options = { until: new Map([[partition, end]]), signal };
  for await (const batch of source.read(new Map([[partition, { position, mark }]]), options)) {
    if (batch.length === 0) continue;
    const own = batch.time.subarray(0, batch.length).filter((at) => !Number.isNaN(at));
    if (own.length > 0) return own.every((at) => at > time);
    const stamp = batch.timeOf(0);
    return (Number.isNaN(stamp) ? position : stamp) > time;
  }
  return false;
}

/** A position soon after the last reading up to `time`, in a partition whose times rise. */
async function seek(source: Source, extent: Extent, time: number, signal: AbortSignal): Promise<number> {
  const { partition, mark, first } = extent;
  let found = extent.end;
  let isBracketed = false;
  for (
    let stride = NEAR_READINGS;
    stride >= NEAR_READINGS;
    stride = isBracketed ? stride / 2 : stride * STRIDE_GROWTH
  ) {
    signal.throwIfAborted();
    const position = await source.before(partition, { position: found, mark }, stride);
    if (position > first && (await isLater(source, extent, position, time, signal))) found = position;
    else isBracketed = true;
  }
  return found;
}

const ALL = Number.POSITIVE_INFINITY;

/** The progress of loading one partition, from its end backwards. */
class PartitionScan {
  /** Newest first. */
  readonly chunks: Chunk[] = [];
  readings = 0;
  /** All from here on has been looked at. */
  cursor: number;
  /** The first and the last chunk with times that were looked at, whether or not they were kept. */
  newest: Chunk | undefined;
  oldest: Chunk | undefined;

  constructor(readonly extent: Extent) {
    this.cursor = extent.end;
  }

  get isExhausted(): boolean {
    return this.cursor <= this.extent.first;
  }
}

/** Says when enough of each partition has been loaded. */
interface Goal {
  /** How many readings each scan should have in all. */
  quotas(): number[];
  /** The times to keep. */
  range(): { from: number; to: number };
  /** Whether the window would include readings from before this scan's cursor, if there were any. */
  wantsOlder(scan: PartitionScan): boolean;
}

const ANY_TIME = { from: -ALL, to: ALL };

function newestReadings(count: number, scans: PartitionScan[]): Goal {
  const roomOf = (scan: PartitionScan) => (scan.isExhausted ? scan.readings : ALL);
  return {
    quotas() {
      const room = scans.map(roomOf);
      // Capped at one level, so that where the remainder goes does not depend on which partitions were read whole.
      const level = Math.max(...shares(count, room));
      const capped = room.map((readings) => Math.min(readings, level));
      return shares(count, capped);
    },
    range: () => ANY_TIME,
    wantsOlder: () => sum(scans.map(({ readings }) => readings)) < count,
  };
}

/** `inOrder` trusts the times to rise, and so stops at the first chunk that lies wholly before the range. */
function timeRange({ spanMs, from = -ALL, to = ALL }: WindowSpec, scans: PartitionScan[], inOrder: boolean): Goal {
  const newestOf = ({ newest }: PartitionScan) => newest?.clock.findLast((time) => !Number.isNaN(time)) ?? -ALL;
  const range = () => ({ from: spanMs === undefined ? from : Math.max(...scans.map(newestOf)) - spanMs, to });
  return {
    quotas() {
      const { from } = range();
      return scans.map(({ oldest, readings }) => (inOrder && oldest && oldest.latest < from ? readings : ALL));
    },
    range,
    wantsOlder: ({ oldest }) => !oldest || oldest.earliest > range().from,
  };
}

const isTimeRange = ({ spanMs, from, to }: WindowSpec) => (spanMs ?? from ?? to) !== undefined;

function goalOf(spec: WindowSpec, scans: PartitionScan[], inOrder: boolean): Goal {
  if (spec.all || isTimeRange(spec)) return timeRange(spec, scans, inOrder);
  return newestReadings(spec.last ?? DEFAULT_WINDOW_READINGS, scans);
}

/** Rounds start small, until the size of a reading is known, and then grow. */
const FIRST_ROUND_READINGS = 8192;
const ROUND_GROWTH = 8;
const LEAST_READ = 256;

/** The rows of a chunk from `skip` on. */
export interface Piece {
  chunk: Chunk;
  skip: number;
}

/** The pieces of a source that a window is made from. */
export interface Selection {
  /** For each partition, oldest first. */
  partitions: Piece[][];
  range: { from: number; to: number };
  cutShort: Coverage['cutShort'];
}

export interface QueryContext {
  signal: AbortSignal;
  onProgress(progress: WindowProgress): void;
}

function piecesOf({ chunks }: PartitionScan, quota: number): Piece[] {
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
  private readonly scans: PartitionScan[];
  /** How many times the readings that it needs each scan asks for. It grows where positions hold few readings. */
  private readonly readFactor = new Map<PartitionScan, number>();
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
    this.scans = extents.map((extent) => new PartitionScan(extent));
  }

  /** `losesPast`: a first position above 0 means that older readings are gone. */
  async run(losesPast = false): Promise<Selection> {
    const { spec, scans, context } = this;
    const inOrder = isTimeRange(spec) && (await Promise.all(scans.map((scan) => this.isLarge(scan)))).includes(true);
    if (inOrder && spec.to !== undefined) {
      for (const scan of scans) await this.skipLaterThan(scan, spec.to);
    }
    const goal = goalOf(spec, scans, inOrder);
    while (!this.isFull && (await this.round(goal))) context.signal.throwIfAborted();

    const quotas = goal.quotas();
    const isLost = (scan: PartitionScan) =>
      losesPast && scan.isExhausted && scan.extent.first > 0 && goal.wantsOlder(scan);
    return {
      partitions: scans.map((scan, index) => piecesOf(scan, quotas[index]!)),
      range: goal.range(),
      cutShort: this.isFull ? 'memory' : scans.some(isLost) ? 'source' : null,
    };
  }

  /** Whether a partition is too long to search whole. What is cached costs nothing to search, and is not counted. */
  private async isLarge({ extent }: PartitionScan): Promise<boolean> {
    const probe = this.skipCached(new PartitionScan(extent), Number.NEGATIVE_INFINITY);
    const share = Math.ceil(SEARCHED_WHOLE_READINGS / this.scans.length);
    return !probe.isExhausted && (await this.before(probe, share)) > extent.first;
  }

  /** Moves a scan back over the cached chunks whose readings are all later than `time`. */
  private skipCached(scan: PartitionScan, time: number): PartitionScan {
    for (let chunk = this.cached(scan); chunk && chunk.earliest > time; chunk = this.cached(scan))
      scan.cursor = chunk.from;
    return scan;
  }

  private async skipLaterThan(scan: PartitionScan, time: number): Promise<void> {
    if (this.cached(this.skipCached(scan, time))) return;
    scan.cursor = await seek(this.source, { ...scan.extent, end: scan.cursor }, time, this.context.signal);
  }

  private before({ extent: { partition, mark }, cursor }: PartitionScan, readings: number): Promise<number> {
    return this.source.before(partition, { position: cursor, mark }, readings);
  }

  /** Returns false when no scan needs more. */
  private async round(goal: Goal): Promise<boolean> {
    const quotas = goal.quotas();
    const needs = new Map(this.scans.map((scan, index) => [scan, quotas[index]! - scan.readings]));
    for (const [scan, need] of needs) if (need <= 0 || scan.isExhausted) needs.delete(scan);
    const limit = Math.ceil(this.roundReadings() / needs.size);

    const missing = new Map<PartitionScan, number>();
    for (const [scan, need] of needs) {
      if (this.cached(scan)) this.take(scan, Math.min(need, limit), goal);
      else missing.set(scan, Math.min(need, limit));
    }
    if (missing.size === 0 || this.isFull) return needs.size > 0;

    await this.read(missing);
    for (const [scan, need] of missing) {
      const isSparse = this.take(scan, need, goal) < need / 2;
      this.readFactor.set(scan, isSparse ? (this.readFactor.get(scan) ?? 1) * 2 : 1);
    }
    return true;
  }

  private roundReadings(): number {
    const fitting = (this.cache.windowBytes * READ_AHEAD_SHARE * this.seenReadings) / this.seenBytes;
    return this.seenReadings === 0 ? FIRST_ROUND_READINGS : Math.min(fitting, this.seenReadings * ROUND_GROWTH);
  }

  private cached({ extent, cursor }: PartitionScan): Chunk | undefined {
    const chunk = this.cache.before(extent.partition, cursor);
    return chunk && chunk.to >= cursor ? chunk : undefined;
  }

  /** Moves a scan back through the cache by about `need` readings, and returns how many it passed. */
  private take(scan: PartitionScan, need: number, goal: Goal): number {
    const { from, to } = goal.range();
    let passed = 0;
    for (let chunk = this.cached(scan); chunk && passed < need && !scan.isExhausted; chunk = this.cached(scan)) {
      if (!chunk.hasClock || (chunk.latest >= from && chunk.earliest <= to)) {
        this.isFull ||= this.heldBytes + chunk.bytes > this.cache.windowBytes;
        if (this.isFull) break;
        this.cache.hold(chunk);
        this.heldBytes += chunk.bytes;
        scan.chunks.push(chunk);
        scan.readings += chunk.length;
      }
      if (chunk.hasClock) {
        scan.newest ??= chunk;
        scan.oldest = chunk;
      }
      scan.cursor = chunk.from;
      passed += chunk.length;
      this.seenBytes += chunk.bytes;
    }
    this.seenReadings += passed;
    return passed;
  }

  private async startOf(scan: PartitionScan, need: number): Promise<number> {
    const { partition, first } = scan.extent;
    const floor = Math.max(first, this.cache.before(partition, scan.cursor)?.to ?? first);
    for (let readings = Math.max(LEAST_READ, need) * (this.readFactor.get(scan) ?? 1); ; readings *= 2) {
      const start = await this.before(scan, readings);
      if (start < scan.cursor) return Math.max(floor, start);
      // The source has lost everything before the cursor since it gave its extents.
      if (readings > Number.MAX_SAFE_INTEGER) return floor;
    }
  }

  private async read(needs: Map<PartitionScan, number>): Promise<void> {
    const { signal, onProgress } = this.context;
    const from = new Map<number, Cursor>();
    const until = new Map<number, number>();
    const plan = async ([scan, need]: [PartitionScan, number]) => {
      const { partition, mark } = scan.extent;
      from.set(partition, { position: await this.startOf(scan, need), mark });
      until.set(partition, scan.cursor);
    };
    await Promise.all([...needs].map(plan));

    const reached = new Map([...from].map(([partition, { position }]) => [partition, position]));
    let readings = this.seenReadings;
    let positions = sum(this.scans.map(({ extent, cursor }) => extent.end - cursor));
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
    for (const scan of needs.keys()) scan.cursor = reached.get(scan.extent.partition)!;
  }

  private shareDone(readings: number, positions: number): number | null {
    if (isTimeRange(this.spec)) return null;
    const ofSource = positions / sum(this.scans.map(({ extent }) => extent.end - extent.first));
    const ofLimit = this.spec.all ? 0 : readings / (this.spec.last ?? DEFAULT_WINDOW_READINGS);
    return Math.min(1, Math.max(ofSource, ofLimit, this.heldBytes / this.cache.windowBytes));
  }
}
