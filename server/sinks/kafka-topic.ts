import { type Batch, REJECTED } from '../core/batch.ts';
import { ABSENT } from '../core/messages.ts';
import { MANNERS, type Records } from '../core/sink.ts';
import type { TopicLimits } from '../kafka/admin.ts';
import type { Topic } from '../kafka/cluster.ts';
import { partitionOfKey } from '../kafka/murmur2.ts';
import type { Producer } from '../kafka/producer.ts';
import { RecordBody, RecordWriter } from '../kafka/record-writer.ts';

const { NOT_AT_ALL, WITH_REASONS } = MANNERS;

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

/** A reading that was not a Kafka record is given its own key, so that each key keeps its order. */
function keyStartOf({ messages, message, keyStart, keyEnd }: Batch, row: number): number {
  if (messages.recordStart[message[row]!] !== ABSENT) return messages.keyStart[message[row]!]!;
  return keyStart[row] === keyEnd[row] ? ABSENT : keyStart[row]!;
}

const keyEndOf = ({ messages, message, keyEnd }: Batch, row: number): number =>
  messages.recordStart[message[row]!] === ABSENT ? keyEnd[row]! : messages.keyEnd[message[row]!]!;

/** Turns rows into the records of one topic. */
export class TopicWriter {
  private readonly writers: RecordWriter[];
  private readonly keepsPartition: boolean;
  private readonly body = new RecordBody();
  private picked = new Int32Array(0);

  constructor(
    topic: Topic,
    private readonly limits: TopicLimits,
    private readonly origin: Origin,
    /** By output. */
    private readonly manners: Uint8Array,
    producer: Producer,
  ) {
    this.writers = topic.leaders.map(
      (_, partition) => new RecordWriter(limits.maxBatchBytes, (bytes) => producer.send({ topic, partition, bytes })),
    );
    this.keepsPartition = this.writers.length === origin.partitions;
  }

  /** Writes the records of the outputs that go to this topic. */
  write(batch: Batch, records: Records): void {
    const count = this.pick(records);
    const { picked, manners, limits } = this;
    const { data, message: messageOf, band } = batch;
    const { start: valueStart, end: valueEnd, recordStart, recordEnd, timestamp: stamps } = batch.messages;
    const { row: rowOf, start, end, output } = records;
    const sameWriter = this.keepsPartition || this.writers.length === 1 ? this.writerOfPartition(batch) : undefined;
    const now = Date.now();
    const earliest = now - Math.max(0, limits.maxMsBehind - CLOCK_MARGIN_MS);
    const latest = now + Math.max(0, limits.maxMsAhead - CLOCK_MARGIN_MS);

    for (let at = 0; at < count; at++) {
      const record = picked[at]!;
      const row = rowOf[record]!;
      const message = messageOf[row]!;
      const writer = sameWriter ?? this.writerOfKey(batch, row);
      // A stamp that the topic would refuse, or none, becomes the present.
      const stamp = stamps[message]!;
      const timestamp = stamp >= earliest && stamp <= latest ? stamp : now;
      const isExplained = band[row] === REJECTED && manners[output[record]!] === WITH_REASONS;
      const isWhole = start[record] === valueStart[message] && end[record] === valueEnd[message];

      if (isWhole && !isExplained && recordStart[message] !== ABSENT) {
        writer.append(data, recordStart[message]!, recordEnd[message]!, timestamp);
      } else {
        this.layOut(batch, row, start[record]!, end[record]!, isExplained);
        writer.append(this.body, 0, this.body.size, timestamp);
      }
    }
  }

  seal(): void {
    for (const writer of this.writers) writer.seal();
  }

  /** Lists this topic's records in `picked` without a branch, which a processor would guess wrong half the time. */
  private pick({ length, output }: Records): number {
    if (this.picked.length <= length) this.picked = new Int32Array(length * 2);
    const { picked, manners } = this;
    let count = 0;
    for (let record = 0; record < length; record++) {
      picked[count] = record;
      count += +(manners[output[record]!] !== NOT_AT_ALL);
    }
    return count;
  }

  private writerOfPartition({ partition }: Batch): RecordWriter {
    return this.writers[partition % this.writers.length]!;
  }

  private writerOfKey(batch: Batch, row: number): RecordWriter {
    const start = keyStartOf(batch, row);
    if (start === ABSENT) return this.writerOfPartition(batch);
    return this.writers[partitionOfKey(batch.data.view, start, keyEndOf(batch, row), this.writers.length)]!;
  }

  private layOut(batch: Batch, row: number, start: number, end: number, isExplained: boolean): void {
    const { body } = this;
    const { messages, data } = batch;
    // A rejected record must not stop the pipeline, and its origin leads to the whole of it.
    const room = Math.max(0, this.limits.maxBatchBytes - CUT_MARGIN_BYTES);
    const isCut = isExplained && end - start > room;
    body.size = 0;
    body.field(data, keyStartOf(batch, row), keyEndOf(batch, row));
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
