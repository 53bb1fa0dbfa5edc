import type { ReadSettings } from '../../shared/read.ts';
import { Batch, REJECTED } from '../model/batch.ts';
import { createTextReader } from './reader.ts';

/** A range of the sample's bytes. */
export interface SampleRow {
  start: number;
  end: number;
}

/** How much of a file is looked at for a few rows, before all of the sample is. */
const BYTES_PER_ROW = 200;

/**
 * The well-formed rows that a layout finds in a sample, which is left as it is. A `byteAddressed` sample is the top
 * of a file, and is all of it if `next` has reached `sourceEnd`.
 */
export function framedRows(sample: Batch, layout: ReadSettings, limit = Number.POSITIVE_INFINITY): SampleRow[] {
  const { messages, byteAddressed } = sample;
  const frame = (maxBytes: number) => {
    const batch = Object.assign(new Batch(), { byteAddressed });
    batch.data.writeBytes(sample.data.written());
    for (let message = 0; message < messages.length; message++) {
      const start = messages.start[message]!;
      batch.messages.add(start, Math.min(messages.end[message]!, start + maxBytes), 0, Number.NaN);
    }
    const reader = createTextReader(layout);
    if (byteAddressed) reader.readChunk(batch, isWhole(sample) && batch.messages.end[0] === messages.end[0]);
    else reader.read(batch);

    const rows: SampleRow[] = [];
    for (let row = 0; row < batch.length && rows.length < limit; row++) {
      if (batch.band[row] !== REJECTED) rows.push({ start: batch.start[row]!, end: batch.end[row]! });
    }
    return rows;
  };
  if (!byteAddressed || limit * BYTES_PER_ROW >= sample.data.size) return frame(Number.POSITIVE_INFINITY);
  const rows = frame(limit * BYTES_PER_ROW);
  return rows.length === limit ? rows : frame(Number.POSITIVE_INFINITY);
}

export const isWhole = (sample: Batch): boolean => sample.byteAddressed && sample.next >= sample.sourceEnd;
