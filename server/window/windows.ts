import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { WindowProgress, WindowSpec } from '../../shared/window.ts';
import { SidestreamError } from '../base/errors.ts';
import { Turns } from '../base/turns.ts';
import { uncarriedStretchesOf } from '../model/carried.ts';
import type { Selection } from '../model/correction.ts';
import type { Extent, Source } from '../model/source.ts';
import { type Input, inputsOf } from '../model/watch/inputs.ts';
import { Answers } from './answers.ts';
import { ChunkCache } from './cache/cache.ts';
import { Derived } from './cache/derived.ts';
import type { CacheOptions } from './cache/disk.ts';
import { type Feed, InputFeeds } from './cache/feeds.ts';
import type { Filler, OpenReading, Stretch } from './cache/fill.ts';
import { ChunkKeys } from './cache/keys.ts';
import { currentRule, type HistorySnapshot } from './history.ts';
import { MAX_KEYS, MAX_PARTIAL_READINGS, SIZES } from './limits.ts';
import { ALL, type Held, Loader } from './loader.ts';
import { countOf, decodePin, encodePin, hasTimes, type Pin, piecesIn, type Range, rangeOf, select } from './select.ts';
import { beginningOf, committedIn, lostMeanwhile, requireRevision, sentSpansOf, wasReplacedAfter } from './sent.ts';
import { type Stores, Window } from './window.ts';

const KEPT_WINDOWS = 32;

const NO_SOURCE: Source = { extents: async () => [], before: async () => 0, async *read() {}, async close() {} };

export interface QueryContext {
  signal: AbortSignal;
  onProgress(progress: WindowProgress): void;
}

/** A window over a paced source ends at the pipeline's cursor, since later readings are not yet due. */
function untilCursors(extents: Extent[], { plan, cursors }: HistorySnapshot): Extent[] {
  if (!plan.traits.isPaced) return extents;
  return extents.map((extent) => {
    const cursor = cursors.find(({ partition }) => partition === extent.partition);
    return { ...extent, end: cursor?.position ?? extent.first, mark: cursor?.mark ?? extent.mark };
  });
}

const spanOf = (history: HistorySnapshot, partition: number, wanted: number) =>
  sentSpansOf(history, partition).find(({ revision }) => revision === wanted);

function endOf({ live, positions, revision }: Range, history: HistorySnapshot, { partition, end }: Extent): number {
  if (revision !== undefined) return Math.min(end, spanOf(history, partition, revision)?.to ?? 0);
  if (live) return Math.min(end, committedIn(history, partition));
  return positions ? Math.min(end, positions[partition] ?? 0) : end;
}

/** By partition: from the source's very beginning, from where the pipeline began for `positions`, from a cut-over, or from the pin's `starts`. */
function stretchesOf({ range: { positions, revision }, ends, starts }: Pin, history: HistorySnapshot): Stretch[] {
  return ends.map((to, partition) => {
    if (starts) return { partition, from: Math.min(to, starts[partition] ?? to), to };
    const cutover = revision === undefined ? 0 : Math.min(to, spanOf(history, partition, revision)?.from ?? to);
    return { partition, from: positions ? beginningOf(history, partition, to) : cutover, to };
  });
}

/** What the source still has of some stretches. */
const keptOf = (stretches: Stretch[], extents: Extent[]): Stretch[] =>
  stretches.map((each) => ({ ...each, from: Math.min(each.to, Math.max(each.from, extents[each.partition]!.first)) }));

/** What the pipeline routed before its read settings were last changed. */
const formerStretchesOf = (history: HistorySnapshot): Stretch[] =>
  Object.entries(history.readSince ?? {})
    .filter(([, to]) => to > 0)
    .map(([partition, to]) => ({ partition: +partition, from: beginningOf(history, +partition, to), to }));

/** The windows of one pipeline. They take turns to read the source, and those that are known answer meanwhile. */
export class Windows {
  private opened: { settings: unknown; stores: Stores; extents?: Extent[] } | undefined;
  private readonly known = new LRUCache<string, Window>({ max: KEPT_WINDOWS });
  private readonly waiting = new Map<QueryContext, Range>();
  private lastUsed: Window | undefined;
  private readonly turns = new Turns();
  private readonly listeners: Stores['listeners'] = new WeakMap();

  constructor(
    private readonly openSource: OpenReading,
    private readonly options: CacheOptions,
    private readonly sizes = SIZES,
    private readonly filler?: Filler,
  ) {}

  /** A cached window with this pin is returned without checking the source, unless `rechecks` is set. */
  async get(spec: WindowSpec, history: HistorySnapshot, context: QueryContext, rechecks = false): Promise<Window> {
    this.listeners.set(context.signal, context.onProgress);
    const asked = rangeOf(spec);
    const given = decodePin(spec.pin);
    const pin = given && (Object.keys(asked).length === 0 || isDeepStrictEqual(asked, given.range)) ? given : undefined;
    const range = pin ? rangeOf(pin.range) : asked;
    if (range.revision !== undefined) requireRevision(history, range.revision);
    let window = pin && !rechecks ? this.known.get(encodePin(pin)) : undefined;
    // Nothing readable has arrived, so there is nothing to show either.
    if (!history.read) window = await this.emptyWindow(history, false, context.signal);
    else if (spec.partial) window ??= await this.readSoFar(range, history, context.signal);
    this.waiting.set(context, range);
    try {
      window ??= await this.load(range, pin, history, context);
    } finally {
      this.waiting.delete(context);
    }
    if (window !== this.lastUsed) window.stores.cache.protect(window.pieces.map(({ chunk }) => chunk));
    this.lastUsed = window;
    window.stores.cache.feeds.inForce = inputsOf(currentRule(history));
    const chosen = await window.withOnly(spec, context.signal);
    chosen.covered.underFormerSettings =
      (await chosen.countIn(formerStretchesOf(history), context.signal)) || undefined;
    chosen.covered.uncertainPrevious =
      (await chosen.countIn(uncarriedStretchesOf(history.carried), context.signal)) || undefined;
    return chosen;
  }

  /** The readings of a selection, in the order of positions. Fails if any are gone, but for those before `done`. */
  async select(
    { partitions, filter, acceptLoss }: Omit<Selection, 'readings'>,
    done: Record<number, number>,
    history: HistorySnapshot,
    context: QueryContext,
  ): Promise<Window> {
    const { signal } = context;
    if (partitions.length === 0) return this.emptyWindow(history, false, signal);
    const { stores, extents } = await this.turns.take(signal, () => this.refresh(history));
    const asked = partitions.map(({ partition, spans }) => ({ partition, from: spans[0]!.from, to: spans.at(-1)!.to }));
    for (const [at, { partition, from, to }] of asked.entries()) {
      const [extent, next] = [extents[partition], Math.max(from, done[partition] ?? 0)];
      if (!extent || !(await stores.cache.continues(partitions[at]!, extent))) {
        const message = `Partition ${partition} of the source has been replaced, so its readings can no longer be corrected.`;
        throw new SidestreamError('conflict', 'source_replaced', message);
      }
      if (next < Math.min(to, extent.first) && !acceptLoss) throw lostMeanwhile();
    }
    const held = await this.readerOf(stores.cache, keptOf(asked, extents), context)(ALL);
    const { from = -ALL, to = ALL, isTimed } = filter;
    const facts = { pin: '', partial: false, cutShort: null, goesOn: false };
    const window = await Window.of(stores, piecesIn(held), { from, to, isTimed, isReversed: false }, facts, signal);
    return window.withOnly(filter, signal);
  }

  /** For when the source turns out not to have what a window was made from. */
  forgetWindows(): void {
    this.known.clear();
    this.opened?.stores.answers.forgetWindows();
  }

  private async load(range: Range, given: Pin | undefined, history: HistorySnapshot, context: QueryContext) {
    const { signal } = context;
    const { plan } = history;
    // A page asks several things about one range at once, and all of them wait for the same reading.
    const onProgress = (progress: WindowProgress) => {
      for (const [other, its] of this.waiting) if (countOf(its) === countOf(range)) other.onProgress(progress);
    };
    const { stores, extents } = await this.turns.take(signal, () => this.refresh(history));
    const { cache } = stores;
    const holds = ({ lineage, ends }: Pin) =>
      lineage === cache.lineage && ends.every((end, partition) => end <= (extents[partition]?.end ?? -1));
    const ends = extents.map((extent) => endOf(range, history, extent));
    const starts = range.live ? ends.map((end, partition) => history.liveStarts?.[partition] ?? end) : undefined;
    const pin = given && holds(given) ? given : { lineage: cache.lineage, range, ends, starts };
    const known = this.known.get(encodePin(pin));
    if (known) return known;

    const asked = stretchesOf(pin, history);
    const read = this.readerOf(cache, keptOf(asked, extents), { signal, onProgress });
    // A whole file is read to learn which end is the newest, and one without times to number its rows.
    let held = await read(plan.shown.source.wholeFile ? ALL : countOf(range));
    if (!plan.traits.topic && !hasTimes(held)) held = await read(ALL);
    const { revision } = range;
    const past = revision !== undefined && {
      hasEnded: history.cursors.some(
        ({ partition }) => (sentSpansOf(history, partition).at(-1)?.revision ?? 0) > revision,
      ),
      isReplaced: wasReplacedAfter(history, revision),
    };
    const window = await select(
      stores,
      { plan, range, asked, held, pin: encodePin(pin), partial: false, ...past },
      signal,
    );
    this.known.set(window.covered.pin, window);
    return window;
  }

  /** Gives a function that reads the newest `count` readings of some stretches into the cache. */
  private readerOf(cache: ChunkCache, stretches: Stretch[], { signal, onProgress }: QueryContext) {
    const loader = new Loader(cache, stretches, signal, onProgress);
    return async (count: number) => {
      for (let held: Held[] | undefined; ; ) {
        held = await this.turns.take(signal, () => loader.read(count));
        if (held) return held;
      }
    };
  }

  private async readSoFar(range: Range, history: HistorySnapshot, signal: AbortSignal): Promise<Window> {
    const { stores, extents } = this.opened ?? {};
    if (!stores || !extents || range.live || range.positions || range.revision)
      return this.emptyWindow(history, true, signal);
    const asked = extents.map(({ partition, first, end }) => ({ partition, from: first, to: end }));
    const held = await new Loader(stores.cache, asked, signal, () => {}).held(MAX_PARTIAL_READINGS / asked.length);
    // As if there were no more, so that each partition gives what it has.
    const alone = held.map((each) => ({ ...each, hole: undefined }));
    return select(stores, { plan: history.plan, range, asked, held: alone, pin: '', partial: true }, signal);
  }

  private emptyWindow({ plan }: HistorySnapshot, partial: boolean, signal: AbortSignal): Promise<Window> {
    const filter = { from: 0, to: 0, isTimed: true, isReversed: false };
    const feeds = new InputFeeds({ source: NO_SOURCE, derived: new Derived(plan) });
    const stores = this.storesOf(new ChunkCache(feeds, '', false, undefined, this.sizes));
    return Window.of(stores, [], filter, { pin: '', partial, cutShort: null, goesOn: false }, signal);
  }

  private storesOf(cache: ChunkCache): Stores {
    const { listeners, sizes } = this;
    return { cache, keys: new ChunkKeys(cache), answers: new Answers(sizes.memoryBytes * 3), listeners };
  }

  private async refresh(history: HistorySnapshot): Promise<{ stores: Stores; extents: Extent[] }> {
    const opened = await this.open(history, history.read!);
    const { cache, keys } = opened.stores;
    cache.feeds.inForce = inputsOf(currentRule(history));
    const extents = untilCursors(await cache.source.extents(), history);
    // The key table never shrinks, so a source with ever new keys gets another from time to time.
    const hasManyKeys = keys.table.size > MAX_KEYS / 2 || keys.table.byteLength > this.sizes.keyTableBytes;
    if (hasManyKeys) opened.stores = { ...opened.stores, keys: new ChunkKeys(cache) };
    if ((await cache.refresh(extents, history.sourceVersion)) || hasManyKeys) this.forgetWindows();
    return Object.assign(opened, { extents });
  }

  private async open({ plan, starts, carried }: HistorySnapshot, read: ReadSettings) {
    const given = [read, starts, carried?.id];
    if (this.opened && isDeepStrictEqual(this.opened.settings, given)) return this.opened;
    const {
      filler,
      sizes: { chunkRows },
    } = this;
    const feedOf = async (inputs: Input[]): Promise<Feed> => ({
      derived: new Derived(plan, starts, inputs, carried),
      source: (await this.openSource(plan, read, inputs)).source,
      fillInThread: filler && ((holes, ...rest) => filler({ plan, read, inputs, holes, chunkRows }, ...rest)),
    });
    const feeds = new InputFeeds(await feedOf([]), feedOf);
    await this.opened?.stores.cache.feeds.close();
    this.forgetWindows();
    const { registry, unit: _unit, ...settings } = read;
    const subject = JSON.stringify([
      plan.traits.identity,
      settings,
      feeds.plain.derived.subject,
      registry && URL.parse(registry.url)?.host,
      carried?.id,
    ]);
    const cache = new ChunkCache(feeds, subject, read.time != null, this.options, this.sizes);
    this.opened = { settings: given, stores: this.storesOf(cache) };
    return this.opened;
  }
}
