import { sum } from '../../base/arithmetic.ts';
import { ByteWriter, digitCount, writeNumber } from '../../base/bytes.ts';
import { limitsOf, type TopicLimits } from '../../kafka/admin.ts';
import type { Topic } from '../../kafka/cluster.ts';
import type { KafkaTransaction, Producer } from '../../kafka/producer.ts';
import {
  type Bodies,
  partitionOfKey,
  RecordWriter,
  writeCount,
  writeField,
  writeHeaders,
  writeTextField,
} from '../../kafka/records.ts';
import { ABSENT, type Batch, REJECTED } from '../../model/batch.ts';
import { isKafkaSink, type Plan, sinkTopicsOf } from '../../model/plan.ts';
import { type Records, type Sink, type SinkState, WriteMode } from '../../model/sink.ts';

/** Room for the key and the headers of a record whose value has to be cut. */
const CUT_MARGIN_BYTES = 16 << 10;
const MAX_DETAIL_LENGTH = 1000;
const HEADERS_ALWAYS_ADDED = 4;
/** Allows for the difference between our clock and the broker's. */
const CLOCK_MARGIN_MS = 60_000;

const { SKIP, UNCHANGED, WITH_REASONS } = WriteMode;

export function writeHeader(out: ByteWriter, name: string, value: string): void {
  writeTextField(out, `sidestream.${name}`);
  writeTextField(out, value);
}

/** Lays out the value and the headers of a record that gets headers of ours. */
interface Explainer {
  write(batch: Batch, row: number): void;
}

/** Lays out the value and the headers of rejected records, which say why and where from. */
class ReasonWriter {
  private readonly maxValueBytes: number;
  /** By partition and reason: the headers up to the offset's value, which are the same for many records. */
  private readonly openings: ByteWriter[][] = [];

  constructor(
    private readonly source: string,
    maxBatchBytes: number,
  ) {
    this.maxValueBytes = Math.max(0, maxBatchBytes - CUT_MARGIN_BYTES);
  }

  write(batch: Batch, row: number): void {
    const { data, messages } = batch;
    const [start, end, message] = [batch.start[row]!, batch.end[row]!, batch.message[row]!];
    const detail = batch.details.get(row);
    // A rejected record must not stop the pipeline, and its origin leads to the whole of it.
    const isCut = end - start > this.maxValueBytes;
    writeField(data, start, isCut ? start + this.maxValueBytes : end);

    const added = HEADERS_ALWAYS_ADDED + Number(detail !== undefined) + Number(isCut);
    writeHeaders(data, messages.recordStart[message]!, messages.recordEnd[message]!, added);
    const opening = this.openingOf(batch, row);
    data.writeRange(opening, 0, opening.size);
    const offset = batch.positionOf(row);
    writeCount(data, digitCount(offset));
    writeNumber(data, offset);
    if (detail !== undefined) writeHeader(data, 'detail', detail.slice(0, MAX_DETAIL_LENGTH));
    if (isCut) writeHeader(data, 'size', String(end - start));
  }

  private openingOf(batch: Batch, row: number): ByteWriter {
    this.openings[batch.partition] ??= [];
    const byReason = this.openings[batch.partition]!;
    let opening = byReason[batch.reason[row]!];
    if (!opening) {
      opening = byReason[batch.reason[row]!] = new ByteWriter(128);
      writeHeader(opening, 'reason', batch.reasonOf(row));
      writeHeader(opening, 'source', this.source);
      writeHeader(opening, 'partition', String(batch.partition));
      writeTextField(opening, 'sidestream.offset');
    }
    return opening;
  }
}

function modesFor(topic: string, { outputs }: Plan): Uint8Array {
  return Uint8Array.from(Object.values(outputs), ({ takes, to }) => {
    if (!to.filter(isKafkaSink).some(({ kafka }) => kafka === topic)) return SKIP;
    // An output that gets rejected records only by taking `all` passes them on untouched, like the rest.
    return [takes].flat().includes('rejected') ? WITH_REASONS : UNCHANGED;
  });
}

/** Writes every output that goes to a topic. What it sends becomes durable with the producer's next commit. */
export class KafkaSink implements Sink {
  private constructor(
    private readonly writers: TopicWriter[],
    private readonly producer: Producer,
  ) {}

  static async open(plan: Plan, sourcePartitions: number, { cluster, producer }: KafkaTransaction) {
    const writers = sinkTopicsOf(plan).map(async (name) => {
      const [topic, limits] = await Promise.all([cluster.topic(name), limitsOf(cluster, name)]);
      return new TopicWriter(topic, limits, plan, sourcePartitions, producer);
    });
    return new KafkaSink(await Promise.all(writers), producer);
  }

  write(batch: Batch, records: Records): void {
    for (const writer of this.writers) writer.write(batch, records);
    // Otherwise the commit would find more in half-filled batches than a slow link can take in time.
    if (sum(this.writers.map((writer) => writer.unsealedBytes)) > this.producer.allowedBytes) this.seal();
  }

  ready(): Promise<void> {
    return this.producer.ready();
  }

  async flush(): Promise<SinkState> {
    this.seal();
    return {};
  }

  async close(): Promise<void> {}

  private seal(): void {
    for (const writer of this.writers) writer.seal();
  }
}

/** A reading that was not a Kafka record is given its own key, so that each key keeps its order. */
function keyStartOf({ messages, message, keyStart, keyEnd }: Batch, row: number): number {
  if (messages.recordStart[message[row]!] !== ABSENT) return messages.keyStart[message[row]!]!;
  return keyStart[row] === keyEnd[row] ? ABSENT : keyStart[row]!;
}

const keyEndOf = ({ messages, message, keyEnd }: Batch, row: number): number =>
  messages.recordStart[message[row]!] === ABSENT ? keyEnd[row]! : messages.keyEnd[message[row]!]!;

const bodiesFor = (count: number): Bodies => ({
  start: new Int32Array(count),
  end: new Int32Array(count),
  timestamp: new Float64Array(count),
});

/** Turns rows into the records of one topic. */
export class TopicWriter {
  private readonly writers: RecordWriter[];
  /** By output. */
  private readonly modes: Uint8Array;
  private readonly keepsPartition: boolean;
  private readonly explainer: Explainer;
  private readonly explainsAll: boolean;
  private bodies = bodiesFor(0);
  private picked = new Int32Array(0);

  constructor(
    topic: Topic,
    private readonly limits: TopicLimits,
    plan: Plan,
    sourcePartitions: number,
    producer: Pick<Producer, 'send'>,
    /** For every record. Without it, only rejected ones are explained. */
    explainer?: Explainer,
  ) {
    this.writers = topic.leaders.map(
      (_, partition) => new RecordWriter(limits.maxBatchBytes, (bytes) => producer.send({ topic, partition, bytes })),
    );
    this.modes = modesFor(topic.name, plan);
    this.keepsPartition = plan.traits.topic !== undefined && this.writers.length === sourcePartitions;
    this.explainsAll = explainer !== undefined;
    this.explainer = explainer ?? new ReasonWriter(plan.traits.name, limits.maxBatchBytes);
  }

  get unsealedBytes(): number {
    return this.writers.reduce((bytes, writer) => bytes + writer.unsealedBytes, 0);
  }

  /** Writes the records of the outputs that go to this topic. */
  write(batch: Batch, records: Records): void {
    const count = this.pick(records);
    if (count === 0) return;
    this.findBodies(batch, records, count);
    const { writers, bodies, picked } = this;
    if (this.keepsPartition || writers.length === 1) {
      this.writerOfPartition(batch).append(batch.data, bodies, 0, count);
    } else {
      for (let at = 0; at < count; at++)
        this.writerOfKey(batch, records.row[picked[at]!]!).append(batch.data, bodies, at, at + 1);
    }
  }

  seal(): void {
    for (const writer of this.writers) writer.seal();
  }

  /** Lists this topic's records in `picked` without a branch, which a processor would guess wrong half the time. */
  private pick({ length, output }: Records): number {
    if (this.picked.length <= length) {
      this.picked = new Int32Array(length * 2);
      this.bodies = bodiesFor(length * 2);
    }
    const { picked, modes } = this;
    let count = 0;
    for (let record = 0; record < length; record++) {
      picked[count] = record;
      count += +(modes[output[record]!] !== SKIP);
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

  /** A record that is forwarded whole already lies in the batch as Kafka wants it. The others are laid out there. */
  private findBodies(batch: Batch, { row: rowOf, start, end, output }: Records, count: number): void {
    const { picked, modes, limits, explainsAll } = this;
    const { start: bodyStart, end: bodyEnd, timestamp } = this.bodies;
    const { data, message: messageOf, band } = batch;
    const { start: valueStart, end: valueEnd, recordStart, recordEnd, timestamp: stamps } = batch.messages;
    const now = Date.now();
    const earliest = now - Math.max(0, limits.maxMsBehind - CLOCK_MARGIN_MS);
    const latest = now + Math.max(0, limits.maxMsAhead - CLOCK_MARGIN_MS);

    for (let at = 0; at < count; at++) {
      const record = picked[at]!;
      const row = rowOf[record]!;
      const message = messageOf[row]!;
      // A stamp that the topic would refuse, or none, becomes the present.
      const stamp = stamps[message]!;
      timestamp[at] = stamp >= earliest && stamp <= latest ? stamp : now;
      const isExplained = explainsAll || (band[row] === REJECTED && modes[output[record]!] === WITH_REASONS);
      const isWhole = start[record] === valueStart[message] && end[record] === valueEnd[message];
      if (isWhole && !isExplained && recordStart[message] !== ABSENT) {
        bodyStart[at] = recordStart[message]!;
        bodyEnd[at] = recordEnd[message]!;
        continue;
      }
      bodyStart[at] = data.size;
      writeField(data, keyStartOf(batch, row), keyEndOf(batch, row));
      if (isExplained) {
        this.explainer.write(batch, row);
      } else {
        writeField(data, start[record]!, end[record]!);
        writeHeaders(data, recordStart[message]!, recordEnd[message]!, 0);
      }
      bodyEnd[at] = data.size;
    }
  }
}
