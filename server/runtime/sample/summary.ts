import type { SampleRecord, SampleSummary } from '../../../shared/setup.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { KeyTable } from '../../model/key-table.ts';
import { shownReading } from '../../model/summary.ts';

const SHOWN_RECORDS = 5;

function recordOf(batch: Batch, row: number): SampleRecord {
  const { text, key, time, value } = shownReading(batch, row, 0, 0);
  if (batch.band[row] === REJECTED) return { text, key: '', time: null, value: null, reason: batch.reasonOf(row) };
  return { text, key, time, value: Number.isNaN(value) ? null : value, reason: null };
}

/** Gathers how some rows were understood, for the wizard, `split` and `check`. */
export class Summarizer {
  readonly summary: SampleSummary = {
    records: [],
    in: 0,
    rejected: 0,
    keys: 0,
    untimed: 0,
    span: null,
    isWhole: false,
  };
  readonly values: number[] = [];
  private readonly keys = new KeyTable();

  add(batch: Batch): void {
    const { summary } = this;
    for (let row = 0; row < batch.length; row++) {
      const isRejected = batch.band[row] === REJECTED;
      if (summary.in++ < SHOWN_RECORDS || (isRejected && summary.rejected === 0))
        summary.records.push(recordOf(batch, row));
      if (isRejected) summary.rejected++;
      else this.addReading(batch, row);
    }
    summary.keys = this.keys.size;
    summary.untimed += batch.untimed;
  }

  private addReading(batch: Batch, row: number): void {
    const { summary } = this;
    const { data, keyStart, keyEnd, value } = batch;
    if (keyStart[row]! < keyEnd[row]!) this.keys.idOf(data, keyStart[row]!, keyEnd[row]!);
    if (!Number.isNaN(value[row])) this.values.push(value[row]!);
    const time = batch.timeOf(row);
    if (Number.isNaN(time)) return;
    summary.span ??= { from: time, to: time };
    summary.span.from = Math.min(summary.span.from, time);
    summary.span.to = Math.max(summary.span.to, time);
  }
}
