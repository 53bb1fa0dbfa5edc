import { isDeepStrictEqual } from 'node:util';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { WindowProgress, WindowSpec } from '../../../shared/window.ts';
import { SidestreamError } from '../../base/errors.ts';
import { KeyTable } from '../../model/key-table.ts';
import type { Plan } from '../../model/plan.ts';
import type { Extent, Source } from '../../model/source.ts';
import type { HistorySnapshot } from '../history.ts';
import { MAX_PINNED_READINGS, MAX_PINS, MAX_WINDOW_BYTES } from '../limits.ts';
import { ChunkCache } from './chunks.ts';
import { type QueryContext, WindowLoader } from './loader.ts';
import { Window } from './window.ts';

interface Pinned {
  window: Window;
  /** What was asked for, and the source's extents at that time. */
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

/** A window over a paced source ends at the pipeline's cursor, since later readings are not yet due. */
function untilCursors(extents: Extent[], { plan, cursors }: HistorySnapshot): Extent[] {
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
  /** Each partition's extent when it was last read. */
  private readonly extents = new Map<number, Extent>();
  private readonly waiting = new Set<QueryContext>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly openSource: (plan: Plan, read: ReadSettings) => Promise<{ source: Source }>,
    private readonly windowBytes = MAX_WINDOW_BYTES,
  ) {}

  async get(spec: WindowSpec, history: HistorySnapshot, context: QueryContext): Promise<Window> {
    const range = rangeOf(spec);
    const pinned = this.pins.get(spec.pin ?? '');
    if (pinned && (range === pinned.range || range === NO_RANGE)) return this.use(pinned).narrowedTo(spec.only);

    // A page asks several things about one window at once, so waiting queries get the progress of the running one.
    const onProgress = (progress: WindowProgress) => {
      for (const waiting of this.waiting) waiting.onProgress(progress);
    };
    this.waiting.add(context);
    const loading = this.queue
      .then(() => this.load(spec, range, history, { ...context, onProgress }))
      .finally(() => this.waiting.delete(context));
    this.queue = loading.catch(() => {});
    return (await loading).narrowedTo(spec.only);
  }

  private async load(
    spec: WindowSpec,
    range: string,
    history: HistorySnapshot,
    context: QueryContext,
  ): Promise<Window> {
    context.signal.throwIfAborted();
    const { plan, read } = history;
    // Nothing readable has arrived, so there is nothing to show either.
    if (!read) return new Window({ partitions: [], range: { from: 0, to: 0 }, cutShort: null }, new KeyTable());

    const cache = await this.cacheFor(read);
    try {
      this.source ??= (await this.openSource(plan, read)).source;
      const extents = untilCursors(await this.source.extents(), history);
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
      const selection = await new WindowLoader(this.source, cache, extents, spec, context).run(plan.traits.losesPast);
      return this.use({ window: new Window(selection, cache.keys), range, extents });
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

  /** Drops pins over the limits, and those that would keep evicted chunks in memory. */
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
