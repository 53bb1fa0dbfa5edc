import { Batch } from './batch.ts';

/** A batch as a reader would leave it. A reading is `[key, value]`, with a group or without; a null value is rejected. */
export function batchOf(readings, { partition = 0, first = 0 } = {}) {
  const batch = Object.assign(new Batch(), { partition, next: first + readings.length });
  for (const [index, [key, value, group = '']] of readings.entries()) {
    const start = batch.data.size;
    batch.data.writeText(`${key},${value}`);
    const row = batch.addRow(
      batch.messages.add(start, batch.data.size, first + index, Number.NaN),
      start,
      batch.data.size,
    );
    batch.keyStart[row] = start;
    batch.keyEnd[row] = start + Buffer.byteLength(key);
    batch.groupStart[row] = batch.data.size;
    batch.data.writeText(group);
    batch.groupEnd[row] = batch.data.size;
    batch.value[row] = value ?? Number.NaN;
    if (value === null) batch.reject(row, 'value_missing');
  }
  return batch;
}
