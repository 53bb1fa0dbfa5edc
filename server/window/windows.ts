import { isDeepStrictEqual } from 'node:util';
import type { ReadSettings } from '../../shared/read.ts';
import type { WindowProgress, WindowSpec } from '../../shared/window.ts';
import { SidestreamError } from '../base/errors.ts';
import { KeyTable } from '../model/key-table.ts';
import type { Plan } from '../model/plan.ts';
import type { Extent, Source } from '../model/source.ts';
import { ChunkCache } from './chunk-cache.ts';
import { type QueryContext, WindowLoader } from './gather.ts';
import { MAX_PINNED_READINGS, MAX_PINS, MAX_WINDOW_BYTES } from './limits.ts';
import type { HistorySnapshot } from './replay.ts';
import { Window } from './window.ts';

interface Pinned {
  window: Window;
  /** What was asked for, and how the source stood then. */
  range: string;
  extents: Extent[];
}

const NO_RANGE = '{}';

function rangeOf({ last, spanMs, from, to, all }: WindowSpec): string {
  const refuse = (message: string) => new SidestreamError('usage', 'invalid_window', message);
  if ([last, spanMs, from ?? to, all || undefined].filter((way) => way !== undefined).length > 1) {
    throw refuse('Give only one of last, spanMs, from with to, and all.');
  }
  if (from !== undefined && to !== undefined && from > to) throw refuse('Give a from that is not later than to.');
  return JSON.stringify({ last, spanMs, from, to, all: all || undefined });
}

/** What a paced source has not yet given to the pipeline has not happened. */
function withoutFuture(extents: Extent[], { plan, cursors }: HistorySnapshot): Extent[] {
  if (!plan.traits.isPaced) return extents;
  return extents.map((extent) => {
    const cursor = cursors.find(({ partition }) => partition === extent.partition);
    return { ...extent, end: cursor?.position ?? extent.first, mark: cursor?.mark ?? extent.mark };
  });
}

/** Whether a partition still holds what it did, and has at most grown. */
const isContinued = async (source: Source, { end, mark }: Extent, now: Extent) =>
  now.end >= end && (now.mark === mark || source.holds?.({ position: end, mark }, now));

/** The windows of one pipeline. One is loaded at a time, and those that are pinned answer meanwhile. */
export class Windows {
  private source: Source | undefined;
  private cached: { read: ReadSettings; cache: ChunkCache } | undefined;
  /** The one that was used last comes last. */
  private readonly pins = new Map<string, Pinned>();
  /** How each partition stood when it was last read. */
  private readonly extents = new Map<number, Extent>();
  private readonly waiting = new Set<QueryContext>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly openSource: (plan: Plan, read: ReadSettings) => Promise<{ source: Source }>,
    private readonly windowBytes = MAX_WINDOW_BYTES,
  ) {}

  async get(spec: WindowSpec, past: HistorySnapshot, context: QueryContext): Promise<Window> {
    const range = rangeOf(spec);
    const pinned = this.pins.get(spec.pin ?? '');
    if (pinned && (range === pinned.range || range === NO_RANGE)) return this.use(pinned).narrowedTo(spec.only);

    // A page asks several things about one window at once, so those that wait hear how the one before them is doing.
    const onProgress = (progress: WindowProgress) => {
      for (const waiting of this.waiting) waiting.onProgress(progress);
    };
    this.waiting.add(context);
    const loading = this.queue
      .then(() => this.load(spec, range, past, { ...context, onProgress }))
      .finally(() => this.waiting.delete(context));
    this.queue = loading.catch(() => {});
    return (await loading).narrowedTo(spec.only);
  }

  private async load(spec: WindowSpec, range: string, past: HistorySnapshot, context: QueryContext): Promise<Window> {
    context.signal.throwIfAborted();
    const { plan, read } = past;
    // Nothing readable has arrived, so there is nothing to show either.
    if (!read) return new Window({ partitions: [], range: { from: 0, to: 0 }, cutShort: null }, new KeyTable());

    const cache = await this.cacheFor(read);
    try {
      this.source ??= (await this.openSource(plan, read)).source;
      const extents = withoutFuture(await this.source.extents(), past);
      const same = [...this.pins.values()].find(
        (pin) => pin.range === range && isDeepStrictEqual(pin.extents, extents),
      );
      if (same) return this.use(same);

      cache.begin();
      for (const extent of extents) {
        const earlier = this.extents.get(extent.partition);
        const isKept = earlier && (await isContinued(this.source, earlier, extent));
        if (!isKept) cache.forget(extent.partition);
        this.extents.set(extent.partition, extent);
      }
      const stretch = await new WindowLoader(this.source, cache, extents, spec, context).run(plan.traits.losesPast);
      return this.use({ window: new Window(stretch, cache.keys), range, extents });
    } catch (error) {
      if (!context.signal.aborted) await this.closeSource();
      throw error;
    } finally {
      this.dropPins(cache);
    }
  }

  private async cacheFor(read: ReadSettings): Promise<ChunkCache> {
    if (this.cached && isDeepStrictEqual(this.cached.read, read)) return this.cached.cache;
    await this.closeSource();
    this.pins.clear();
    this.cached = { read, cache: new ChunkCache(this.windowBytes, read.time != null) };
    return this.cached.cache;
  }

  private async closeSource(): Promise<void> {
    const { source } = this;
    this.source = undefined;
    await source?.close();
  }

  private use(pinned: Pinned): Window {
    const { pin } = pinned.window.covered;
    this.pins.delete(pin);
    this.pins.set(pin, pinned);
    return pinned.window;
  }

  /** A pin must not keep alive what the cache has given up. */
  private dropPins(cache: ChunkCache): void {
    let kept = 0;
    let readings = 0;
    for (const [pin, { window }] of [...this.pins].reverse()) {
      const fits = kept === 0 || (kept < MAX_PINS && readings + window.length <= MAX_PINNED_READINGS);
      if (fits && window.pieces.every(({ chunk }) => cache.has(chunk))) {
        kept++;
        readings += window.length;
      } else {
        this.pins.delete(pin);
      }
    }
  }
}
