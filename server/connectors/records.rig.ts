import { ABSENT, Batch } from '../model/batch.ts';
import { Records } from '../model/sink.ts';

/** A batch and its records, from pairs of an output's index and a content. Null is a tombstone. */
export function recordsOf(...pairs: [number, string | Buffer | null][]): [Batch, Records] {
  const batch = new Batch();
  const records = new Records();
  for (const [position, [output, content]] of pairs.entries()) {
    const start = content === null ? ABSENT : batch.data.size;
    batch.data.writeBytes(Buffer.from(content ?? ''));
    const end = batch.data.size;
    records.add(output, batch.addRow(batch.messages.add(start, end, position, 0), start, end), start, end);
  }
  return [batch, records];
}
