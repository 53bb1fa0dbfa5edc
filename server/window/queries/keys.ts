import type { z } from 'zod';
import type { KeyPage, KeyRow, keysQuerySchema } from '../../../shared/window.ts';
import { Top } from '../../base/top.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Window } from '../window.ts';
import { KeyStats } from './key-stats.ts';
import { Replay } from './replay.ts';

type KeysQuery = z.infer<typeof keysQuerySchema>;

/** A key is quiet when it has been silent for longer than each of these, and has enough readings to tell. */
const QUIET = { meanIntervals: 10, longestIntervals: 2, ms: 5000, leastReadings: 4 };

/** Puts `sensor_2` before `sensor_10`. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The statistics of a chunk are kept if it has few keys, or so many readings for each. */
const FEW_KEYS = 8;
const READINGS_TO_KEEP = 24;

async function statsOf(window: Window, replay: Replay, bandCount: number, signal: AbortSignal): Promise<KeyStats> {
  const grouped = window.stores.cache.derived.formulas.group ? (['group'] as const) : [];
  const noGroup = grouped.length > 0 ? window.keys.idOfText('') : 0;
  const all = new KeyStats(bandCount, noGroup);
  const [from, to] = [window.covered.from!, window.covered.to!];
  if ((window.filter.isUnsorted && window.isSortable) || (await window.areKeysSpread(signal))) {
    for await (const columns of window.inTimeOrder(true, ['key', 'value', 'band', ...grouped], signal, (rows) =>
      replay.route(rows),
    ))
      all.reserve(window.keys.size).add(columns, columns.key, from, to);
    return all;
  }

  const { answers } = window.stores;
  for await (const rows of window.scan(signal)) {
    const { chunk } = rows.piece;
    const ids = await rows.keyIds();
    all.reserve(window.keys.size);
    const routed = async () => {
      await replay.route(rows);
      return rows.load('time', 'ownKey', ...grouped);
    };
    const isWorthKeeping = chunk.keyCount <= Math.max(FEW_KEYS, chunk.length / READINGS_TO_KEEP);
    const version = isWorthKeeping ? replay.versionOf(rows.piece) : undefined;
    // Cached under `ids` and not the chunk, since its group ids are valid only in the present key table.
    let own = answers.get<KeyStats>(ids.buffer, 'keys', version);
    if (version && !own) {
      own = new KeyStats(bandCount, noGroup).reserve(ids.length);
      const columns = await routed();
      own.add(columns, columns.ownKey, from, to);
      answers.set(ids.buffer, 'keys', version, own, own.byteLength);
    }
    if (own && all.precedes(own, ids)) all.join(own, ids);
    else all.add(await routed(), (await rows.load('key')).key, from, to);
  }
  return all;
}

/** The keys that have a reading in a window. */
class KeyList {
  readonly ids: number[] = [];
  readonly quietCount: number;
  private readonly names: string[] = [];

  constructor(
    private readonly window: Window,
    readonly stats: KeyStats,
    private readonly bandCount: number,
  ) {
    for (let id = 0; id < window.keys.size; id++) if (stats.statOf(id, 'count') > 0) this.ids.push(id);
    this.quietCount = this.ids.filter((id) => this.isQuiet(id)).length;
  }

  nameOf(id: number): string {
    this.names[id] ??= this.window.keys.textOf(id);
    return this.names[id];
  }

  /** Compares in ascending order. */
  comparer({ sort, band }: KeysQuery): (one: number, other: number) => number {
    if (sort === 'key') return (one, other) => byName(this.nameOf(one), this.nameOf(other));
    let figureOf = (id: number) =>
      band < this.bandCount ? this.stats.statOf(id, 'bands', band) / this.stats.statOf(id, 'count') : 0;
    if (sort === 'mean') figureOf = (id) => this.meanOf(id);
    else if (sort !== 'share') figureOf = (id) => this.stats.statOf(id, sort);
    return (one, other) => figureOf(one) - figureOf(other);
  }

  rowOf(id: number): KeyRow {
    return {
      key: this.nameOf(id),
      ...(this.window.stores.cache.derived.formulas.group && { group: this.nameOf(this.stats.statOf(id, 'group')) }),
      count: this.stats.statOf(id, 'count'),
      last: this.stats.statOf(id, 'last'),
      min: this.stats.statOf(id, 'min'),
      mean: this.meanOf(id),
      max: this.stats.statOf(id, 'max'),
      bands: Array.from({ length: this.bandCount }, (_, band) => this.stats.statOf(id, 'bands', band)),
      lastSeen: this.stats.statOf(id, 'lastSeen'),
      quiet: this.isQuiet(id),
    };
  }

  private meanOf(id: number): number {
    return this.stats.statOf(id, 'sum') / this.stats.statOf(id, 'count');
  }

  /**
   * Silence is measured up to the newest reading of the window, so an old file does not make every key quiet, and
   * then for `idleMs` more. After `limitMs`, a key with few readings or a long pause in its past is quiet too. One with
   * too few readings to have a pace goes by `paceOfOthers`.
   */
  isQuiet(id: number, idleMs = 0, limitMs = Number.POSITIVE_INFINITY, paceOfOthers?: number | null): boolean {
    const { to, timed } = this.window.covered;
    const [count, lastSeen] = [this.stats.statOf(id, 'count'), this.stats.statOf(id, 'lastSeen')];
    if (!timed) return false;
    const silence = to! + idleMs - lastSeen;
    const mean = (lastSeen - this.stats.statOf(id, 'firstSeen')) / Math.max(count - 1, 1);
    if (silence > Math.max(limitMs, mean * QUIET.longestIntervals)) return true;
    const others = count >= QUIET.leastReadings ? 0 : (paceOfOthers ?? Number.POSITIVE_INFINITY);
    const usual = Math.max(
      Math.max(mean, others) * QUIET.meanIntervals,
      this.stats.statOf(id, 'longestInterval') * QUIET.longestIntervals,
      QUIET.ms,
    );
    return silence > usual;
  }
}

export function keyListOf(window: Window, history: HistorySnapshot, signal: AbortSignal): Promise<KeyList> {
  const replay = new Replay(window, history);
  const bandCount = currentRule(history).bands.length;
  const gather = async () => new KeyList(window, await statsOf(window, replay, bandCount, signal), bandCount);
  return window.remember('keys', replay.version, gather, ({ stats }) => stats.byteLength);
}

export async function keyPage(
  window: Window,
  history: HistorySnapshot,
  query: KeysQuery,
  signal: AbortSignal,
): Promise<KeyPage> {
  const list = await keyListOf(window, history, signal);
  const search = query.search.toLowerCase();
  const matching = search ? list.ids.filter((id) => list.nameOf(id).toLowerCase().includes(search)) : list.ids;

  const rising = list.comparer(query);
  const direction = query.descending ? -1 : 1;
  const top = new Top<number>(query.skip + query.take, (one, other) => direction * rising(one, other) || one - other);
  for (const id of matching) top.add(id);
  return {
    rows: top
      .best()
      .slice(query.skip)
      .map((id) => list.rowOf(id)),
    matching: matching.length,
    total: list.ids.length,
    quiet: list.quietCount,
    covered: window.covered,
  };
}
