import { DAY_MS } from '../../../shared/time-units.ts';
import { grown } from '../../base/typed-arrays.ts';
import { REJECTED } from '../../model/batch.ts';
import type { Columns, Indexes } from '../rows.ts';

/** The numbers of one key, which lie together. Its counts by band follow them. */
const STATS = {
  count: 0,
  last: 1,
  min: 2,
  max: 3,
  sum: 4,
  firstSeen: 5,
  lastSeen: 6,
  longestInterval: 7,
  group: 8,
  bands: 9,
};
const { count, last, min, max, sum, firstSeen, lastSeen, longestInterval, group, bands } = STATS;

/** Statistics for each of some numbered keys. */
export class KeyStats {
  private stats = new Float64Array(0);
  private readonly stride: number;

  constructor(
    bandCount: number,
    /** The id of the group of a reading that has none. Such a reading leaves its key in the group that it had. */
    private readonly noGroup: number,
  ) {
    this.stride = bands + bandCount;
  }

  get byteLength(): number {
    return this.stats.byteLength;
  }

  reserve(keys: number): this {
    if (this.stats.length < keys * this.stride)
      this.stats = grown(this.stats, Math.max(keys * this.stride, Math.ceil(this.stats.length * 1.25)));
    return this;
  }

  /** With `bands`, `offset` is the band. */
  statOf(key: number, name: keyof typeof STATS, offset = 0): number {
    return this.stats[key * this.stride + STATS[name] + offset] ?? 0;
  }

  /**
   * A time up to a day past `to` is that of a fast clock, and counts as `to`. Any other outside `from` and `to` is odd. It
   * counts as `from`, so that it is never a key's newest.
   */
  add({ length, value, time, band, group: groups }: Columns, key: Indexes, from: number, to: number): void {
    const { stats, stride, noGroup } = this;
    for (let row = 0; row < length; row++) {
      if (band[row] === REJECTED) continue;
      const at = key[row]! * stride;
      const reading = value[row]!;
      let seen = time[row]!;
      if (!(seen >= from && seen <= to)) seen = seen > to && seen <= to + DAY_MS ? to : from;
      if (stats[at + count]!++ === 0) {
        stats[at + min] = stats[at + max] = reading;
        stats[at + firstSeen] = stats[at + lastSeen] = seen;
        stats[at + group] = noGroup;
      }
      const interval = seen - stats[at + lastSeen]!;
      if (interval >= 0) {
        stats[at + last] = reading;
        if (groups.length > 0 && groups[row] !== noGroup) stats[at + group] = groups[row]!;
        stats[at + lastSeen] = seen;
        if (interval > stats[at + longestInterval]!) stats[at + longestInterval] = interval;
      } else if (seen < stats[at + firstSeen]!) {
        stats[at + firstSeen] = seen;
      }
      if (reading < stats[at + min]!) stats[at + min] = reading;
      if (reading > stats[at + max]!) stats[at + max] = reading;
      stats[at + sum]! += reading;
      stats[at + bands + band[row]!]!++;
    }
  }

  /** Whether each key's readings in `later` come after all that it has here. `ids` gives this one's number for each. */
  precedes(later: KeyStats, ids: Int32Array): boolean {
    const { stats, stride } = this;
    for (let key = 0; key < ids.length; key++) {
      const at = ids[key]! * stride;
      if (stats[at + count]! > 0 && later.stats[key * stride + firstSeen]! < stats[at + lastSeen]!) return false;
    }
    return true;
  }

  /** Does what adding the readings of `later` would, if these precede them. */
  join({ stats: later }: KeyStats, ids: Int32Array): void {
    const { stats, stride } = this;
    for (let key = 0; key < ids.length; key++) {
      const [at, own] = [ids[key]! * stride, key * stride];
      if (stats[at + count] === 0) {
        stats.set(later.subarray(own, own + stride), at);
        continue;
      }
      const between = later[own + firstSeen]! - stats[at + lastSeen]!;
      stats[at + longestInterval] = Math.max(stats[at + longestInterval]!, between, later[own + longestInterval]!);
      stats[at + min] = Math.min(stats[at + min]!, later[own + min]!);
      stats[at + max] = Math.max(stats[at + max]!, later[own + max]!);
      stats[at + last] = later[own + last]!;
      if (later[own + group] !== this.noGroup) stats[at + group] = later[own + group]!;
      stats[at + lastSeen] = later[own + lastSeen]!;
      stats[at + count]! += later[own + count]!;
      stats[at + sum]! += later[own + sum]!;
      for (let band = bands; band < stride; band++) stats[at + band]! += later[own + band]!;
    }
  }
}
