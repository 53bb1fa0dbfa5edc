import { detect } from '../detect/propose.ts';
import { ABSENT, Batch, REJECTED } from '../model/batch.ts';
import { createReader } from './reader.ts';
import { firstTimeIn, RepeatedHour } from './repeated-hour.ts';

/** A message is its value, null for a tombstone, or `{ key, value }`. They lie end to end, as in a fetch. */
export function batchOf(messages) {
  const batch = new Batch();
  const append = (part) => {
    if (part === null) return [ABSENT, ABSENT];
    const start = batch.data.size;
    batch.data.writeBytes(Buffer.from(part));
    return [start, batch.data.size];
  };
  messages.forEach((message, position) => {
    const { key = null, value } = message?.value === undefined ? { value: message } : message;
    const [keyStart, keyEnd] = append(key);
    const [start, end] = append(value);
    const index = batch.messages.add(start, end, position, Number.NaN);
    batch.messages.keyStart[index] = keyStart;
    batch.messages.keyEnd[index] = keyEnd;
  });
  return batch;
}

export function rowsOf(batch) {
  return Array.from({ length: batch.length }, (_, row) => {
    const text =
      batch.start[row] === ABSENT ? null : batch.data.bytes.toString('utf8', batch.start[row], batch.end[row]);
    const position = batch.positionOf(row);
    if (batch.band[row] === REJECTED) {
      return { text, position, outcome: batch.reasonOf(row), detail: batch.details.get(row) };
    }
    return {
      text,
      position,
      outcome: batch.value[row],
      key: batch.keyOf(row),
      time: new Date(batch.time[row]).toJSON(),
    };
  });
}

/** The surroundings of a batch that is all there is. */
export function alone(batch) {
  const first = firstTimeIn(batch);
  return { after: () => [], firstTime: () => first };
}

/** Reads messages with exactly these settings. */
export async function readWith(read, messages, hour = new RepeatedHour()) {
  const batch = batchOf(messages);
  const reader = await createReader(read);
  await reader.read(batch);
  await hour.place(batch, alone(batch));
  const rows = rowsOf(batch);
  return { read, batch, reader, rows, outcomes: rows.map((row) => row.outcome) };
}

/** Detects what is not given, then reads, as a pipeline on a topic does. */
export async function readTopic(messages, given = {}) {
  const detection = await detect(batchOf(messages), given, true);
  return { ...detection, ...(await readWith(JSON.parse(JSON.stringify(detection.read)), messages)) };
}

export const SEEDED = { seed: 20_240_301, numRuns: 600 };
