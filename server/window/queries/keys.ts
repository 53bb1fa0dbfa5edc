import type { z } from 'zod';
import type { KeyPage, KeyRow, keysQuerySchema } from '../../../shared/window.ts';
import { Top } from '../../base/top.ts';
import { REJECTED } from '../../model/batch.ts';
import type { Window } from '../cache/window.ts';
import type { Replay } from './replay.ts';

type KeysQuery = z.infer<typeof keysQuerySchema>;

/** A key is quiet when it has been silent for longer than each of these, and has enough readings to tell. */
const QUIET = { meanIntervals: 10, longestIntervals: 2, ms: 5000, leastReadings: 4 };

/** Puts `sensor_2` before `sensor_10`. */
const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The keys that have a reading in a window, and for each key id its index among them. */
function keysIn({ length, key, band, keys }: Window): { present: number[]; indexOf: Int32Array } {
  const present: number[] = [];
  const indexOf = new Int32Array(keys.size).fill(-1);
  for (let row = 0; row < length; row++) {
    if (band[row] !== REJECTED && indexOf[key[row]!] === -1) indexOf[key[row]!] = present.push(key[row]!) - 1;
  }
  return { present, indexOf };
}

/** Statistics for each key of a window. They have ids of their own here, as the key table may know far more keys. */
class KeyStats {
  readonly ids: number[];
  readonly quietCount: number;
  private readonly count: Float64Array;
  private readonly last: Float64Array;
  private readonly min: Float64Array;
  private readonly max: Float64Array;
  private readonly sum: Float64Array;
  private readonly firstSeen: Float64Array;
  private readonly lastSeen: Float64Array;
  private readonly longestInterval: Float64Array;
  private readonly inBand: Int32Array;
  private readonly tableIds: number[];
  private readonly names: string[];

  constructor(
    private readonly window: Window,
    band: Uint8Array,
    private readonly bandCount: number,
  ) {
    const { length, key, value, clock } = window;
    const { present, indexOf } = keysIn(window);
    this.tableIds = present;
    this.ids = [...present.keys()];
    const column = (initial = 0) => new Float64Array(present.length).fill(initial);
    this.count = column();
    this.last = column();
    this.sum = column();
    this.longestInterval = column();
    this.min = column(Number.POSITIVE_INFINITY);
    this.max = column(Number.NEGATIVE_INFINITY);
    this.firstSeen = column(Number.POSITIVE_INFINITY);
    this.lastSeen = column(Number.NEGATIVE_INFINITY);
    this.inBand = new Int32Array(present.length * bandCount);
    this.names = new Array(present.length);

    const { count, last, sum, longestInterval, min, max, firstSeen, lastSeen, inBand } = this;
    for (let row = 0; row < length; row++) {
      if (band[row] === REJECTED) continue;
      const id = indexOf[key[row]!]!;
      const reading = value[row]!;
      const time = clock[row]!;
      if (count[id]!++ > 0) longestInterval[id] = Math.max(longestInterval[id]!, time - lastSeen[id]!);
      last[id] = reading;
      sum[id]! += reading;
      min[id] = Math.min(min[id]!, reading);
      max[id] = Math.max(max[id]!, reading);
      firstSeen[id] = Math.min(firstSeen[id]!, time);
      lastSeen[id] = Math.max(lastSeen[id]!, time);
      inBand[id * bandCount + band[row]!]!++;
    }
    this.quietCount = this.ids.filter((id) => this.isQuiet(id)).length;
  }

  nameOf(id: number): string {
    this.names[id] ??= this.window.keys.textOf(this.tableIds[id]!);
    return this.names[id];
  }

  /** Compares in ascending order. */
  comparer({ sort, band }: KeysQuery): (one: number, other: number) => number {
    if (sort === 'key') return (one, other) => byName(this.nameOf(one), this.nameOf(other));
    let statOf = (id: number) =>
      band < this.bandCount ? this.inBand[id * this.bandCount + band]! / this.count[id]! : 0;
    if (sort === 'mean') statOf = (id) => this.meanOf(id);
    else if (sort !== 'share') statOf = (id) => this[sort][id]!;
    return (one, other) => statOf(one) - statOf(other);
  }

  rowOf(id: number): KeyRow {
    return {
      key: this.nameOf(id),
      count: this.count[id]!,
      last: this.last[id]!,
      min: this.min[id]!,
      mean: this.meanOf(id),
      max: this.max[id]!,
      bands: [...this.inBand.subarray(id * this.bandCount, (id + 1) * this.bandCount)],
      lastSeen: this.lastSeen[id]!,
      quiet: this.isQuiet(id),
    };
  }

  private meanOf(id: number): number {
    return this.sum[id]! / this.count[id]!;
  }

  /** Silence is measured up to the newest reading of the window, so an old file does not make every key quiet. */
  private isQuiet(id: number): boolean {
    const { to, timed } = this.window.covered;
    if (!timed || this.count[id]! < QUIET.leastReadings) return false;
    const mean = (this.lastSeen[id]! - this.firstSeen[id]!) / (this.count[id]! - 1);
    const usual = Math.max(mean * QUIET.meanIntervals, this.longestInterval[id]! * QUIET.longestIntervals, QUIET.ms);
    return to! - this.lastSeen[id]! > usual;
  }
}

export function keyPage(window: Window, replay: Replay, bandCount: number, query: KeysQuery): KeyPage {
  const stats = window.remember('keys', replay, () => new KeyStats(window, replay.band, bandCount));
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
