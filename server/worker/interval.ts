import { MAX_TICK_POINTS, NEWEST_COUNT, type Newest, type Point } from '../../shared/protocol.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { type IntervalStats, mergeNewest, noNewest, shownKey, shownReading } from '../model/summary.ts';

/** All rows of a batch, or a copy of some. */
export interface Selection extends Pick<Batch, 'length' | 'band' | 'value'> {
  /** Where they lie in the batch, if they are only some. */
  rows?: Int32Array;
}

/** The last places of a value in a column, last first. */
export function lastPlaces(column: Uint8Array | Int32Array, length: number, value: number, count: number): number[] {
  const places = [];
  for (let at = length; places.length < Math.min(count, NEWEST_COUNT); places.push(at))
    at = column.lastIndexOf(value, at - 1);
  return places;
}

/** Keeps what a page shows of one interval: envelopes, a sample and the newest readings. */
export class Interval {
  // By band, with a last place for rejected rows so that the loop need not ask.
  private readonly inBatch = new Int32Array(REJECTED + 1);
  private readonly count = new Float64Array(REJECTED + 1);
  private readonly sum = new Float64Array(REJECTED + 1);
  private readonly min = new Float64Array(REJECTED + 1);
  private readonly max = new Float64Array(REJECTED + 1);
  private points: Point[] = [];
  private rowsSeen = 0;
  private nextSampled = 0;
  protected newest!: Newest;

  constructor(
    protected readonly bandCount: number,
    private readonly newestCount = NEWEST_COUNT,
  ) {
    this.reset();
  }

  /** Returns the selection's counts by band, which hold until the next call. */
  add(batch: Batch, selection: Selection, revision: number): Int32Array {
    const { inBatch, sum, min, max, newestCount } = this;
    const { length, band: bands, value: values, rows } = selection;
    inBatch.fill(0);
    for (let at = 0; at < length; at++) {
      const band = bands[at]!;
      const value = values[at]!;
      inBatch[band]!++;
      sum[band]! += value;
      if (value < min[band]!) min[band] = value;
      if (value > max[band]!) max[band] = value;
    }

    const now = Date.now();
    const newest = noNewest(this.bandCount);
    for (let band = 0; band < this.bandCount; band++) {
      this.count[band]! += inBatch[band]!;
      newest.bands[band] = lastPlaces(bands, length, band, Math.min(inBatch[band]!, newestCount)).map((at) =>
        shownReading(batch, rows?.[at] ?? at, revision, now),
      );
    }
    this.count[REJECTED]! += inBatch[REJECTED]!;
    this.newest = mergeNewest(newest, this.newest, newestCount);
    this.sample(batch, selection);
    return inBatch;
  }

  /** Ends the interval. */
  take(at: number): IntervalStats {
    const { count, sum, min, max, points, newest } = this;
    const bands = newest.bands.map((_, band) => {
      if (count[band] === 0) return null;
      // A pipeline without a rule may read no value at all.
      if (min[band]! > max[band]!) return { count: count[band]!, min: Number.NaN, max: Number.NaN, mean: Number.NaN };
      const mean = Math.min(max[band]!, Math.max(min[band]!, sum[band]! / count[band]!));
      return { count: count[band]!, min: min[band]!, max: max[band]!, mean };
    });
    const rejected = count[REJECTED]!;
    const stats = { at, bands, points, sampled: points.length < this.rowsSeen - rejected, rejected, newest };
    this.reset();
    return stats;
  }

  private reset(): void {
    this.count.fill(0);
    this.sum.fill(0);
    this.min.fill(Number.POSITIVE_INFINITY);
    this.max.fill(Number.NEGATIVE_INFINITY);
    this.points = [];
    this.rowsSeen = this.nextSampled = 0;
    this.newest = noNewest(this.bandCount);
  }

  /** Takes every reading until the tick is full, then replaces points at random, ever more rarely. */
  private sample(batch: Batch, { length, band, value, rows }: Selection): void {
    const { points, rowsSeen } = this;
    while (this.nextSampled < rowsSeen + length) {
      const at = this.nextSampled++ - rowsSeen;
      const isFull = points.length === MAX_TICK_POINTS;
      if (isFull) this.nextSampled += Math.floor((Math.random() * 2 * this.nextSampled) / MAX_TICK_POINTS);
      if (band[at] === REJECTED) continue;
      const place = isFull ? Math.floor(Math.random() * MAX_TICK_POINTS) : points.length;
      points[place] = [shownKey(batch, rows?.[at] ?? at), value[at]!, band[at]!];
    }
    this.rowsSeen += length;
  }
}
