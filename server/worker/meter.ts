import { MAX_TICK_POINTS, NEWEST_COUNT, type Newest, type Point } from '../../shared/protocol.ts';
import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import type { OutputInfo } from '../../shared/status.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { addCount, type Checkpoint, type Counts } from '../model/checkpoint.ts';
import { followRejections } from '../model/rejections.ts';
import type { Records } from '../model/sink.ts';
import {
  type IntervalStats,
  mergeNewest,
  noNewest,
  shownKey,
  shownReading,
  shownRejection,
  shownText,
} from '../model/summary.ts';

/** The last places of a value in a column, last first. */
function lastPlaces(column: Uint8Array | Int32Array, length: number, value: number, count: number): number[] {
  const places = [];
  for (let at = length; places.length < Math.min(count, NEWEST_COUNT); places.push(at))
    at = column.lastIndexOf(value, at - 1);
  return places;
}

/** Counts every reading, and keeps what a page shows of one interval: envelopes, a sample and the newest. */
export class Meter {
  // By band, with a last place for rejected rows so that the loop need not ask.
  private readonly inBatch = new Int32Array(REJECTED + 1);
  private readonly count = new Float64Array(REJECTED + 1);
  private readonly sum = new Float64Array(REJECTED + 1);
  private readonly min = new Float64Array(REJECTED + 1);
  private readonly max = new Float64Array(REJECTED + 1);
  /** See `Summary.earlier`. The committer takes them out. */
  readonly earlier: IntervalStats[] = [];
  private points: Point[] = [];
  private rowsSeen = 0;
  private nextSampled = 0;
  private newest!: Newest;

  constructor(
    private readonly bandCount: number,
    private readonly outputs: OutputInfo[],
  ) {
    this.reset();
  }

  measure(batch: Batch, checkpoint: Checkpoint): void {
    const { counts, revision } = checkpoint;
    const { inBatch, sum, min, max } = this;
    const { length, band: bands, value: values } = batch;
    inBatch.fill(0);
    for (let row = 0; row < length; row++) {
      const band = bands[row]!;
      const value = values[row]!;
      inBatch[band]!++;
      sum[band]! += value;
      if (value < min[band]!) min[band] = value;
      if (value > max[band]!) max[band] = value;
    }

    const now = Date.now();
    const newest = noNewest(this.bandCount);
    for (let band = 0; band < this.bandCount; band++) {
      counts.bands[band]! += inBatch[band]!;
      this.count[band]! += inBatch[band]!;
      newest.bands[band] = lastPlaces(bands, length, band, inBatch[band]!).map((row) =>
        shownReading(batch, row, revision, now),
      );
    }
    if (inBatch[REJECTED]! > 0) {
      this.count[REJECTED]! += inBatch[REJECTED]!;
      newest.rejected = this.countReasons(batch, counts).map((row) => shownRejection(batch, row, revision, now));
    }
    counts.untimed += batch.untimed;
    checkpoint.held = batch.held ?? checkpoint.held;
    checkpoint.rejections = followRejections(checkpoint.rejections, batch, inBatch[REJECTED]!);
    this.newest = mergeNewest(newest, this.newest);
    this.sample(batch);
    if (batch.shownAt) this.earlier.push(this.take(batch.shownAt));
  }

  measureOutputs(batch: Batch, { length, output, start, end, noOutput }: Records, { counts }: Checkpoint): void {
    if (noOutput !== undefined) counts.noOutput = (counts.noOutput ?? 0) + noOutput;
    const written = new Int32Array(this.outputs.length);
    for (let record = 0; record < length; record++) written[output[record]!]!++;

    for (const [index, { name, shaped }] of this.outputs.entries()) {
      if (written[index] === 0) continue;
      addCount(counts.written, name, written[index]!);
      if (!shaped) continue;
      const texts = lastPlaces(output, length, index, written[index]!).map((at) =>
        shownText(batch, start[at]!, end[at]!),
      );
      this.newest = mergeNewest({ ...noNewest(this.bandCount), outputs: { [name]: texts } }, this.newest);
    }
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

  /** Returns the newest rows of each reason. */
  private countReasons({ length, band, reason }: Batch, counts: Counts): number[] {
    const byReason = new Int32Array(REJECT_REASONS.length);
    const newest = [];
    for (let row = length - 1; row >= 0; row--) {
      if (band[row] === REJECTED && byReason[reason[row]!]!++ < NEWEST_COUNT) newest.push(row);
    }
    for (const [index, count] of byReason.entries())
      if (count > 0) addCount(counts.reasons, REJECT_REASONS[index]!, count);
    return newest;
  }

  /** Takes every reading until the tick is full, then replaces points at random, ever more rarely. */
  private sample(batch: Batch): void {
    const { points, rowsSeen } = this;
    while (this.nextSampled < rowsSeen + batch.length) {
      const row = this.nextSampled++ - rowsSeen;
      const isFull = points.length === MAX_TICK_POINTS;
      if (isFull) this.nextSampled += Math.floor((Math.random() * 2 * this.nextSampled) / MAX_TICK_POINTS);
      if (batch.band[row] === REJECTED) continue;
      const place = isFull ? Math.floor(Math.random() * MAX_TICK_POINTS) : points.length;
      points[place] = [shownKey(batch, row), batch.value[row]!, batch.band[row]!];
    }
    this.rowsSeen += batch.length;
  }
}
