// Small records of text, as the rule log, the checkpoints and the summaries are kept.

import { SidestreamError } from '../base/errors.ts';
import { ABSENT, Batch } from '../model/batch.ts';
import type { Cluster, Topic } from './cluster.ts';
import { fetchTopic } from './fetcher.ts';
import { sendBatches } from './producer.ts';
import { signBatch } from './record-batch.ts';
import { addRecords, RecordWriter } from './records.ts';

export interface TextRecord {
  key: string | null;
  value: string;
}

/** Yields the committed records of each fetch, with the offset that follows them. */
export async function* readTexts(
  cluster: Cluster,
  topic: Topic,
  start: ReadonlyMap<number, number>,
  options: { until?: ReadonlyMap<number, number>; signal: AbortSignal },
): AsyncGenerator<{ records: TextRecord[]; next: number }, void> {
  const batch = new Batch();
  for await (const { batches, from, next } of fetchTopic(cluster, topic, start, options)) {
    const records = [];
    for (const recordBatch of batches) {
      batch.clear();
      const damage = await addRecords(batch, recordBatch, from, next);
      if (damage)
        throw new SidestreamError('fatal', 'state_damaged', `Topic ${topic.name} is damaged. ${damage.detail}.`);
      const { messages, data } = batch;
      for (let message = 0; message < messages.length; message++) {
        const text = (starts: Int32Array, ends: Int32Array) =>
          starts[message] === ABSENT ? null : data.bytes.toString('utf8', starts[message], ends[message]);
        const value = text(messages.start, messages.end);
        if (value !== null) records.push({ key: text(messages.keyStart, messages.keyEnd), value });
      }
    }
    yield { records, next };
  }
}

/** Appends to partition 0, outside any transaction. Resolves to the offset of the last batch. */
export async function appendTexts(cluster: Cluster, topic: Topic, records: TextRecord[]): Promise<number> {
  const batches: Buffer[] = [];
  const writer = new RecordWriter(Number.POSITIVE_INFINITY, (batch) => batches.push(batch));
  for (const { key, value } of records) writer.appendText(key, value);
  writer.seal();
  let offset = -1;
  for (const bytes of batches) {
    signBatch(bytes);
    offset = (await sendBatches(cluster, null, [{ topic, partition: 0, bytes }]))[0]!;
  }
  return offset;
}
