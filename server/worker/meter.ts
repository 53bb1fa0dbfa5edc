import { type Envelope, NEWEST_COUNT } from '../../shared/protocol.ts';
import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import type { OutputInfo } from '../../shared/status.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { addCount, type Checkpoint, type Counts } from '../model/checkpoint.ts';
import { followRejections } from '../model/rejections.ts';
import type { Records } from '../model/sink.ts';
import {
  type IntervalStats,
  mergeEmitted,
  mergeNewest,
  noNewest,
  shownRejection,
  shownText,
} from '../model/summary.ts';
import type { GroupMeter } from './group-meter.ts';
import { Interval, lastPlaces } from './interval.ts';

/** Of the readings that an output's records were made from, each as often as it gave one. */
function envelopeOf({ value }: Batch, { length, output, row }: Records, wanted: number): Envelope {
  let [count, sum, min, max] = [0, 0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let record = 0; record < length; record++) {
    if (output[record] !== wanted) continue;
    const each = value[row[record]!]!;
    count++;
    sum += each;
    min = Math.min(min, each);
    max = Math.max(max, each);
  }
  return { count, min, max, mean: Math.min(max, Math.max(min, sum / count)) };
}

/** Counts every reading, and keeps the interval of the whole pipeline. */
export class Meter extends Interval {
  /** See `Summary.earlier`. The committer takes them out. */
  readonly earlier: IntervalStats[] = [];
  private readonly outputs: OutputInfo[];
  private starts: Record<number, number> = {};
  private emitted: IntervalStats['emitted'];

  constructor(
    bandCount: number,
    outputs: OutputInfo[],
    private readonly groups?: GroupMeter,
  ) {
    super(bandCount);
    // Like those of a shaped output, the records of one with a condition cannot be told from its bands'.
    this.outputs = outputs.map((output) => ({ ...output, shaped: output.shaped || output.where !== undefined }));
  }

  measure(batch: Batch, checkpoint: Checkpoint): void {
    const { counts, revision } = checkpoint;
    if (batch.length > 0) this.starts[batch.partition] ??= batch.positionOf(0);
    const inBatch = this.add(batch, batch, revision);
    for (let band = 0; band < this.bandCount; band++) counts.bands[band]! += inBatch[band]!;
    if (inBatch[REJECTED]! > 0) {
      const now = Date.now();
      const rejected = this.countReasons(batch, counts).map((row) => shownRejection(batch, row, revision, now));
      this.newest = mergeNewest({ ...noNewest(this.bandCount), rejected }, this.newest);
    }
    counts.untimed += batch.untimed;
    checkpoint.held = batch.held ?? checkpoint.held;
    checkpoint.rejections = followRejections(checkpoint.rejections, batch, inBatch[REJECTED]!);
    this.groups?.measure(batch, revision);
    if (batch.shownAt) this.earlier.push(this.take(batch.shownAt));
  }

  measureOutputs(batch: Batch, records: Records, { counts }: Checkpoint): void {
    const { length, output, start, end, noOutput } = records;
    if (noOutput !== undefined) counts.noOutput = (counts.noOutput ?? 0) + noOutput;
    const written = new Int32Array(this.outputs.length);
    for (let record = 0; record < length; record++) written[output[record]!]!++;

    for (const [index, { name, shaped, takes }] of this.outputs.entries()) {
      if (written[index] === 0) continue;
      addCount(counts.written, name, written[index]!);
      if (takes.length === 0) this.emitted = mergeEmitted(this.emitted, { [name]: envelopeOf(batch, records, index) });
      if (!shaped) continue;
      const texts = lastPlaces(output, length, index, written[index]!).map((at) =>
        shownText(batch, start[at]!, end[at]!),
      );
      this.newest = mergeNewest({ ...noNewest(this.bandCount), outputs: { [name]: texts } }, this.newest);
    }
  }

  override take(at: number): IntervalStats {
    const byGroup = this.groups?.take(at);
    const { starts, emitted } = this;
    [this.starts, this.emitted] = [{}, undefined];
    return { ...super.take(at), starts, ...(emitted && { emitted }), ...(byGroup && { byGroup }) };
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
}
