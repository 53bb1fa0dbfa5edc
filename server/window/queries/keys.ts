import type { z } from 'zod';
import type { KeyPage, KeyRow, keysQuerySchema } from '../../../shared/window.ts';
import { clamp } from '../../base/arithmetic.ts';
import { Top } from '../../base/top.ts';
import { grown } from '../../base/typed-arrays.ts';
import { REJECTED } from '../../model/batch.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Columns } from '../rows.ts';
import type { Window } from '../window.ts';
import { Replay } from './replay.ts';

type KeysQuery = z.infer<typeof keysQuerySchema>;

/** A key is quiet when it has been silent for longer than each of these, and has enough readings to tell. */
const QUIET = { meanIntervals: 10, longestIntervals: 2, ms: 5000, leastReadings: 4 };

/** Puts `sensor_2` before `sensor_10`. */
const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The numbers of one key, which lie together in a cache line. Its counts by band follow in a column of their own. */
const STATS = { count: 0, last: 1, min: 2, max: 3, sum: 4, firstSeen: 5, lastSeen: 6, longestInterval: 7 };
const STRIDE = 8;

/** Statistics by key id. An odd time counts as the nearer end of the window. */
class KeyStats {
  /** Those with a reading in the window. */
  ids: number[] = [];
  quietCount = 0;
  private stats = new Float64Array(0);
  private inBand = new Float64Array(0);
  private readonly names: string[] = [];

  constructor(
    private readonly window: Window,
    private readonly bandCount: number,
  ) {}

  get byteLength(): number {
    return this.stats.byteLength + this.inBand.byteLength;
  }

  add({ length, key, value, time, band }: Columns): void {
    const { bandCount, window } = this;
    const { size } = window.keys;
    if (this.stats.length < size * STRIDE) {
      const room = Math.ceil(size * 1.25);
      [this.stats, this.inBand] = [grown(this.stats, room * STRIDE), grown(this.inBand, room * bandCount)];
    }
    const { stats, inBand } = this;
    const { count, last, min, max, sum, firstSeen, lastSeen, longestInterval } = STATS;
    const [from, to] = [window.covered.from!, window.covered.to!];
    for (let row = 0; row < length; row++) {
      if (band[row] === REJECTED) continue;
      const at = key[row]! * STRIDE;
      const reading = value[row]!;
      const seen = clamp(time[row]!, from, to);
      if (stats[at + count]!++ === 0) {
        stats[at + min] = stats[at + max] = reading;
        stats[at + firstSeen] = stats[at + lastSeen] = seen;
      }
      const interval = seen - stats[at + lastSeen]!;
      if (interval >= 0) {
        stats[at + last] = reading;
        stats[at + lastSeen] = seen;
        if (interval > stats[at + longestInterval]!) stats[at + longestInterval] = interval;
      } else if (seen < stats[at + firstSeen]!) {
        stats[at + firstSeen] = seen;
      }
      if (reading < stats[at + min]!) stats[at + min] = reading;
      if (reading > stats[at + max]!) stats[at + max] = reading;
      stats[at + sum]! += reading;
      inBand[key[row]! * bandCount + band[row]!]!++;
    }
  }

  finish(): this {
    for (let id = 0; id < this.stats.length / STRIDE; id++) if (this.statOf(id, 'count') > 0) this.ids.push(id);
    this.quietCount = this.ids.filter((id) => this.isQuiet(id)).length;
    return this;
  }

  nameOf(id: number): string {
    this.names[id] ??= this.window.keys.textOf(id);
    return this.names[id];
  }

  /** Compares in ascending order. */
  comparer({ sort, band }: KeysQuery): (one: number, other: number) => number {
    if (sort === 'key') return (one, other) => byName(this.nameOf(one), this.nameOf(other));
    let figureOf = (id: number) =>
      band < this.bandCount ? this.inBand[id * this.bandCount + band]! / this.statOf(id, 'count') : 0;
    if (sort === 'mean') figureOf = (id) => this.meanOf(id);
    else if (sort !== 'share') figureOf = (id) => this.statOf(id, sort);
    return (one, other) => figureOf(one) - figureOf(other);
  }

  rowOf(id: number): KeyRow {
    return {
      key: this.nameOf(id),
      count: this.statOf(id, 'count'),
      last: this.statOf(id, 'last'),
      min: this.statOf(id, 'min'),
      mean: this.meanOf(id),
      max: this.statOf(id, 'max'),
      bands: [...this.inBand.subarray(id * this.bandCount, (id + 1) * this.bandCount)],
      lastSeen: this.statOf(id, 'lastSeen'),
      quiet: this.isQuiet(id),
    };
  }

  private statOf(id: number, name: keyof typeof STATS): number {
    return this.stats[id * STRIDE + STATS[name]]!;
  }

  private meanOf(id: number): number {
    return this.statOf(id, 'sum') / this.statOf(id, 'count');
  }

  /** Silence is measured up to the newest reading of the window, so an old file does not make every key quiet. */
  private isQuiet(id: number): boolean {
    const { to, timed } = this.window.covered;
    const [count, lastSeen] = [this.statOf(id, 'count'), this.statOf(id, 'lastSeen')];
    if (!timed || count < QUIET.leastReadings) return false;
    const mean = (lastSeen - this.statOf(id, 'firstSeen')) / (count - 1);
    const usual = Math.max(
      mean * QUIET.meanIntervals,
      this.statOf(id, 'longestInterval') * QUIET.longestIntervals,
      QUIET.ms,
    );
    return to! - lastSeen > usual;
  }
}

export async function keyPage(
  window: Window,
  history: HistorySnapshot,
  query: KeysQuery,
  signal: AbortSignal,
): Promise<KeyPage> {
  const replay = new Replay(window, history);
  const gather = async () => {
    const stats = new KeyStats(window, currentRule(history).bands.length);
    const parts = window.inOrder(await window.areKeysSpread(signal), ['key', 'value', 'band'], signal, (rows) =>
      replay.route(rows),
    );
    for await (const columns of parts) stats.add(columns);
    return stats.finish();
  };
  const stats = await window.remember('keys', replay.version, gather, ({ byteLength }) => byteLength);
  const search = query.search.toLowerCase();
  const matching = search ? stats.ids.filter((id) => stats.nameOf(id).toLowerCase().includes(search)) : stats.ids;

  const rising = stats.comparer(query);
  const direction = query.descending ? -1 : 1;
  const top = new Top<number>(query.skip + query.take, (one, other) => direction * rising(one, other) || one - other);
  for (const id of matching) top.add(id);
  return {
    rows: top
      .best()
      .slice(query.skip)
      .map((id) => stats.rowOf(id)),
    matching: matching.length,
    total: stats.ids.length,
    quiet: stats.quietCount,
    covered: window.covered,
  };
}
