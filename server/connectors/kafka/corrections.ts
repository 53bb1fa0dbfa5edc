// The topic that corrections go to.
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { findTopic, limitsOf, retentionOf } from '../../kafka/admin.ts';
import type { Cluster, Topic } from '../../kafka/cluster.ts';
import type { SealedBatch } from '../../kafka/producer.ts';
import { writeField, writeHeaders } from '../../kafka/records.ts';
import { testWrite } from '../../kafka/rights.ts';
import type { Batch } from '../../model/batch.ts';
import type { Correction, Selection } from '../../model/correction.ts';
import type { Plan } from '../../model/plan.ts';
import { Records } from '../../model/sink.ts';
import { checkSinkTopics, createSinkTopics } from './output-topics.ts';
import { TopicWriter, writeHeader } from './sink.ts';

/** As if the topic were the pipeline's only output, so that it is checked, made and written as one. */
const planFor = (plan: Plan, topic: string): Plan => ({
  ...plan,
  outputs: { corrections: { main: false, to: [{ kafka: topic }] } },
});

/** Makes the topic if it is missing, and refuses one that would not keep the records. */
export async function openCorrectionsTopic(
  cluster: Cluster,
  plan: Plan,
  name: string,
  { selection, partitions, log }: { selection: Selection; partitions: number; log: Pick<Log, 'warn'> },
): Promise<Topic> {
  await testWrite(cluster, name);
  if ((await findTopic(cluster, name)) && (await retentionOf(cluster, name))?.compacts) {
    const message = `Topic ${name} is compacted, and would keep only one correction for each key. Choose another.`;
    throw new SidestreamError('usage', 'invalid_topic', message);
  }
  const positions = new Map(
    Array.from({ length: partitions }, (_, partition): [number, number] => [partition, Number.POSITIVE_INFINITY]),
  );
  for (const { partition, spans } of selection.partitions) positions.set(partition, spans[0]!.from);
  await checkSinkTopics(cluster, planFor(plan, name), positions, log);
  await createSinkTopics(cluster, planFor(plan, name), partitions);
  return cluster.topic(name);
}

/** Gathers records, each as the source has it but with four more headers. It sends nothing itself. */
export class CorrectionBatches {
  private sealedBytes = 0;
  private readonly sealed: SealedBatch[] = [];
  private writer!: TopicWriter;
  private readonly records = new Records();
  private bands = { was: '', band: '' };

  static async open(cluster: Cluster, plan: Plan, correction: Correction, sourcePartitions: number) {
    const topic = await findTopic(cluster, correction.topic);
    if (topic?.id !== correction.topicId) {
      const message = `Topic ${correction.topic} was deleted while corrections were written to it. Send them to another.`;
      throw new SidestreamError('fatal', 'topic_deleted', message);
    }
    const batches = new CorrectionBatches();
    const limits = await limitsOf(cluster, topic.name);
    const send = (batch: SealedBatch) => {
      batches.sealed.push(batch);
      batches.sealedBytes += batch.bytes.length;
    };
    const write = (batch: Batch, row: number) => batches.writeValueAndHeaders(batch, row);
    batches.writer = new TopicWriter(topic, limits, planFor(plan, topic.name), sourcePartitions, { send }, { write });
    return batches;
  }

  get bytes(): number {
    return this.sealedBytes + this.writer.unsealedBytes;
  }

  add(batch: Batch, row: number, was: string, band: string): void {
    this.bands = { was, band };
    this.records.length = 0;
    this.records.add(0, row, batch.start[row]!, batch.end[row]!);
    this.writer.write(batch, this.records);
  }

  /** All that was added since the last call. */
  take(): SealedBatch[] {
    this.writer.seal();
    this.sealedBytes = 0;
    return this.sealed.splice(0);
  }

  private writeValueAndHeaders(batch: Batch, row: number): void {
    const { data, messages } = batch;
    const message = batch.message[row]!;
    const headers = Object.entries({ ...this.bands, partition: batch.partition, offset: batch.positionOf(row) });
    writeField(data, batch.start[row]!, batch.end[row]!);
    writeHeaders(data, messages.recordStart[message]!, messages.recordEnd[message]!, headers.length);
    for (const [name, value] of headers) writeHeader(data, name, String(value));
  }
}
