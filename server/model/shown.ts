import { MAX_SHOWN_BYTES, type Reading, type Rejection, type ShownRecord } from '../../shared/protocol.ts';
import type { Batch } from './batch.ts';

/** A range of a batch as text, cut to what a page shows. */
export const shownText = ({ data }: Batch, start: number, end: number): string =>
  start < 0 ? '' : data.bytes.toString('utf8', start, Math.min(end, start + MAX_SHOWN_BYTES));

export const shownKey = (batch: Batch, row: number): string =>
  shownText(batch, batch.keyStart[row]!, batch.keyEnd[row]!);

function shownRecord(batch: Batch, row: number, revision: number, at: number): ShownRecord {
  const [start, end] = [batch.start[row]!, batch.end[row]!];
  const size = start < 0 ? 0 : end - start;
  return {
    partition: batch.partition,
    offset: batch.positionOf(row),
    at,
    revision,
    text: shownText(batch, start, end),
    size,
  };
}

export function shownReading(batch: Batch, row: number, revision: number, at: number): Reading {
  const time = batch.timeOf(row);
  const facts = { key: shownKey(batch, row), time: Number.isNaN(time) ? null : time, value: batch.value[row]! };
  return Object.assign(shownRecord(batch, row, revision, at), facts);
}

export function shownRejection(batch: Batch, row: number, revision: number, at: number): Rejection {
  const cause = { reason: batch.reasonOf(row), detail: batch.details.get(row)?.slice(0, MAX_SHOWN_BYTES) };
  return Object.assign(shownRecord(batch, row, revision, at), cause);
}
