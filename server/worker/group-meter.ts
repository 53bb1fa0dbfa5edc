import { liveGroupName, MAX_LIVE_GROUPS } from '../../shared/protocol.ts';
import { sum } from '../base/arithmetic.ts';
import { roomFor } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { KeyTable } from '../model/key-table.ts';
import type { GroupStats, IntervalStats } from '../model/summary.ts';
import { Interval } from './interval.ts';

/** As many as a band's panel lists. */
const NEWEST_OF_GROUP = 6;
/** A summary must fit in one Kafka record, however long the keys and the records are. */
const MAX_GROUP_CHARS = 8192;
const FEW_POINTS = 2;
const NOT_KEPT = -1;
/** How many of routing's ids are remembered within a batch. A power of two. */
const REMEMBERED = 64;

function fitted(stats: IntervalStats): IntervalStats {
  const { points, newest } = stats;
  const texts = [...points.map(([key]) => key), ...newest.bands.flat().map(({ text }) => text)];
  if (sum(texts.map(({ length }) => length)) <= MAX_GROUP_CHARS) return stats;
  const hasLongKeys = sum(points.map(([key]) => key.length)) > MAX_GROUP_CHARS / 2;
  return {
    ...stats,
    ...(hasLongKeys && { points: points.slice(-FEW_POINTS), sampled: true }),
    newest: { ...newest, bands: newest.bands.map((readings) => readings.slice(0, 1)) },
  };
}

/**
 * Keeps an interval for each group. If more than `MAX_LIVE_GROUPS` come in one, it keeps only those that pages have
 * chosen, so neither its work nor a summary grows with the number of groups.
 */
export class GroupMeter {
  /** Of the interval under way, with the chosen groups first. */
  private names: KeyTable | undefined;
  private chosenCount = 0;
  /** By id. */
  private readonly intervals: Interval[] = [];
  /** By row of a batch. */
  private ids = new Int32Array(0);
  /** The kept rows of a batch, each group's together. */
  private sorted = { rows: new Int32Array(0), band: new Uint8Array(0), value: new Float64Array(0) };

  constructor(
    private readonly bandCount: number,
    private readonly chosen: () => string[],
  ) {}

  measure(batch: Batch, revision: number): void {
    if (batch.length === 0) return;
    const names = this.names ?? this.begin();
    if (this.isLimited && this.chosenCount === 0) return;
    const counts = this.identify(batch, names).subarray(0, this.keptCount);
    const ends = this.sort(batch, counts);
    const { rows, band, value } = this.sorted;
    for (const [id, length] of counts.entries()) {
      if (length === 0) continue;
      const start = ends[id]! - length;
      const selection = {
        length,
        rows: rows.subarray(start),
        band: band.subarray(start),
        value: value.subarray(start),
      };
      this.intervalOf(id).add(batch, selection, revision);
    }
  }

  /** Ends the interval. */
  take(at: number): GroupStats | undefined {
    const { names, isLimited, keptCount } = this;
    if (!names) return undefined;
    this.names = undefined;
    const all = Array.from({ length: Math.min(names.size, this.capacity) }, (_, id) => this.intervalOf(id).take(at));
    return {
      groups: all.slice(0, keptCount).map((stats, id) => [liveGroupName(names.textOf(id)), fitted(stats)]),
      isLimited,
    };
  }

  private get capacity(): number {
    return this.chosenCount + MAX_LIVE_GROUPS;
  }

  private get isLimited(): boolean {
    return (this.names?.size ?? 0) > this.capacity;
  }

  private get keptCount(): number {
    return this.isLimited ? this.chosenCount : this.capacity;
  }

  private intervalOf(id: number): Interval {
    this.intervals[id] ??= new Interval(this.bandCount, NEWEST_OF_GROUP);
    return this.intervals[id];
  }

  private begin(): KeyTable {
    this.names = new KeyTable();
    for (const group of this.chosen()) this.names.idOfText(group);
    this.chosenCount = this.names.size;
    return this.names;
  }

  /** Fills `ids`, and returns how many rows each id has. */
  private identify(batch: Batch, names: KeyTable): Int32Array {
    const { length, data, band, groupStart, groupEnd, group, hasGroupIds } = batch;
    if (this.ids.length < length) {
      const room = roomFor(length);
      this.ids = new Int32Array(room);
      this.sorted = { rows: new Int32Array(room), band: new Uint8Array(room), value: new Float64Array(room) };
    }
    const { ids, capacity } = this;
    const counts = new Int32Array(capacity);
    // Where routing has numbered the groups, a name is looked up once and not for each row.
    const [routed, own] = [new Int32Array(REMEMBERED).fill(NOT_KEPT), new Int32Array(REMEMBERED)];
    for (let row = 0; row < length; row++) {
      if (band[row] === REJECTED) {
        ids[row] = NOT_KEPT;
        continue;
      }
      const slot = group[row]! & (REMEMBERED - 1);
      if (!hasGroupIds || routed[slot] !== group[row]) {
        routed[slot] = group[row]!;
        own[slot] = names.idOf(data, groupStart[row]!, groupEnd[row]!);
      }
      const id = own[slot]!;
      ids[row] = id;
      if (id < capacity) counts[id]!++;
    }
    return counts;
  }

  /** Fills `sorted`, and returns where each group's rows end. */
  private sort({ length, band, value }: Batch, counts: Int32Array): Int32Array {
    const { ids } = this;
    const { rows, band: sortedBand, value: sortedValue } = this.sorted;
    const next = new Int32Array(counts.length);
    for (let id = 1; id < counts.length; id++) next[id] = next[id - 1]! + counts[id - 1]!;
    for (let row = 0; row < length; row++) {
      const id = ids[row]!;
      if (id === NOT_KEPT || id >= next.length) continue;
      const at = next[id]!++;
      rows[at] = row;
      sortedBand[at] = band[row]!;
      sortedValue[at] = value[row]!;
    }
    return next;
  }
}
