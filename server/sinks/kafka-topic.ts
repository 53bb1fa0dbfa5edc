import { type Batch, REJECTED } from '../core/batch.ts';
import type { ByteWriter } from '../core/byte-writer.ts';
import { ABSENT } from '../core/messages.ts';
import type { TopicLimits } from '../kafka/admin.ts';
import type { Topic } from '../kafka/cluster.ts';
import { partitionOfKey } from '../kafka/murmur2.ts';
import type { Producer } from '../kafka/producer.ts';
import { RecordBody, RecordWriter } from '../kafka/record-writer.ts';

/** Allows for the difference between our clock and the broker's. */
const CLOCK_MARGIN_MS = 60_000;
/** Room for a rejected record's key and headers when its value has to be cut. */
const CUT_MARGIN_BYTES = 16 << 10;

/** What is known of the source's side of a record. */
export interface Origin {
  name: string;
  /** Undefined unless the source is a topic. */
  partitions: number | undefined;
}

/** Turns rows into the records of one topic. */
export class TopicWriter {
  private readonly writers: RecordWriter[];
  private readonly keepsPartition: boolean;
  private readonly body = new RecordBody();
  private now = Number.NaN;
  private earliest = Number.NaN;
  private latest = Number.NaN;

  constructor(
    topic: Topic,
    private readonly limits: TopicLimits,
    private readonly origin: Origin,
    producer: Producer,
  ) {
    this.writers = topic.leaders.map(
      (_, partition) => new RecordWriter(limits.maxBatchBytes, (bytes) => producer.send({ topic, partition, bytes })),
    );
    this.keepsPartition = this.writers.length === origin.partitions;
  }

  /** Must precede each batch. */
  setClock(now: number): void {
    const { maxMsAhead, maxMsBehind } = this.limits;
    this.now = now;
    this.earliest = now - Math.max(0, maxMsBehind - CLOCK_MARGIN_MS);
    this.latest = now + Math.max(0, maxMsAhead - CLOCK_MARGIN_MS);
  }

  /** Writes a range of the batch as the value of a row's record. With `explains`, a rejected row says why it is. */
  write(batch: Batch, row: number, start: number, end: number, explains: boolean): void {
    const { messages, data } = batch;
    const message = batch.message[row]!;
    const recordStart = messages.recordStart[message]!;
    // A reading that was not a Kafka record is given its own key, so that each key keeps its order.
    const fromKafka = recordStart !== ABSENT;
    const keyEnd = fromKafka ? messages.keyEnd[message]! : batch.keyEnd[row]!;
    let keyStart = fromKafka ? messages.keyStart[message]! : batch.keyStart[row]!;
    if (!fromKafka && keyStart === keyEnd) keyStart = ABSENT;

    const writer = this.writerFor(batch.partition, data, keyStart, keyEnd);
    // A stamp that the topic would refuse, or none, becomes the present.
    const stamp = messages.timestamp[message]!;
    const timestamp = stamp >= this.earliest && stamp <= this.latest ? stamp : this.now;
    const isExplained = explains && batch.band[row] === REJECTED;

    if (fromKafka && !isExplained && start === messages.start[message] && end === messages.end[message]) {
      writer.append(data, recordStart, messages.recordEnd[message]!, timestamp);
    } else {
      this.layOut(batch, row, keyStart, keyEnd, start, end, isExplained);
      writer.append(this.body, 0, this.body.size, timestamp);
    }
  }

  seal(): void {
    for (const writer of this.writers) writer.seal();
  }

  private writerFor(partition: number, data: ByteWriter, keyStart: number, keyEnd: number): RecordWriter {
    const { writers } = this;
    if (this.keepsPartition) return writers[partition]!;
    if (keyStart === ABSENT || writers.length === 1) return writers[partition % writers.length]!;
    return writers[partitionOfKey(data.view, keyStart, keyEnd, writers.length)]!;
  }

  private layOut(
    batch: Batch,
    row: number,
    keyStart: number,
    keyEnd: number,
    start: number,
    end: number,
    isExplained: boolean,
  ): void {
    const { body } = this;
    const { messages, data } = batch;
    // A rejected record must not stop the pipeline, and its origin leads to the whole of it.
    const room = Math.max(0, this.limits.maxBatchBytes - CUT_MARGIN_BYTES);
    const isCut = isExplained && end - start > room;
    body.size = 0;
    body.field(data, keyStart, keyEnd);
    body.field(data, start, isCut ? start + room : end);

    const added = isExplained ? 4 + Number(batch.details.has(row)) + Number(isCut) : 0;
    body.headers(data, messages.recordStart[batch.message[row]!]!, messages.recordEnd[batch.message[row]!]!, added);
    if (!isExplained) return;
    body.header('sidestream.reason', batch.reasonOf(row));
    body.header('sidestream.source', this.origin.name);
    body.header('sidestream.partition', String(batch.partition));
    body.header('sidestream.offset', String(batch.positionOf(row)));
    if (batch.details.has(row)) body.header('sidestream.detail', batch.details.get(row)!.slice(0, 1000));
    if (isCut) body.header('sidestream.size', String(end - start));
  }
}
