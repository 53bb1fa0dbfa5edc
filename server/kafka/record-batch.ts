// The header of Kafka's record batch, format 2: https://kafka.apache.org/documentation/#recordbatch

import type { ProducerIdentity } from './calls.ts';
import { Codec, compressLz4, crc32c, inflateAside } from './codecs.ts';
import type { FetchedPartition } from './own-calls.ts';

export const HEADER_BYTES = 61;

const At = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  sequence: 53,
  count: 57,
} as const;

const Flag = { codec: 7, appendTime: 8, transactional: 16, control: 32 } as const;
const EMPTY_HEADER = Buffer.alloc(HEADER_BYTES);
const MAGIC = 2;
const SEQUENCE_RANGE = 2 ** 31;
/** Compressing less than this gains nothing. */
const MIN_COMPRESSED_BYTES = 512;

const readInt64 = (bytes: Buffer, at: number) => bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);

/** A whole batch as it was fetched. */
export class RecordBatch {
  /** Set by `inflateAhead`, until it is used. */
  inflating: Promise<Buffer[]> | undefined;

  constructor(readonly bytes: Buffer) {}

  inflateAhead(): void {
    this.inflating = inflateAside(this.codec, this.body);
    this.inflating?.catch(() => {});
  }

  get baseOffset(): number {
    return readInt64(this.bytes, At.baseOffset);
  }

  /** From the header, because compaction may have removed the last records. */
  get nextOffset(): number {
    return this.baseOffset + (this.isCurrentFormat ? this.bytes.readInt32BE(At.lastOffsetDelta) : 0) + 1;
  }

  /** Of the leader that wrote it; -1 where the broker keeps none. */
  get leaderEpoch(): number {
    return this.isCurrentFormat ? this.bytes.readInt32BE(At.leaderEpoch) : -1;
  }

  get isCurrentFormat(): boolean {
    return this.bytes[At.magic] === MAGIC && this.bytes.length >= HEADER_BYTES;
  }

  get isIntact(): boolean {
    return this.isCurrentFormat && crc32c(this.bytes.subarray(At.attributes)) === this.bytes.readUInt32BE(At.crc);
  }

  get codec(): number {
    return this.flag(Flag.codec);
  }

  get count(): number {
    return this.bytes.readInt32BE(At.count);
  }

  get body(): Buffer {
    return this.bytes.subarray(HEADER_BYTES);
  }

  get producerId(): number {
    return readInt64(this.bytes, At.producerId);
  }

  /** With the broker's time, every record has the batch's stamp and its own delta does not count. */
  get hasAppendTime(): boolean {
    return this.flag(Flag.appendTime) !== 0;
  }

  get baseTimestamp(): number {
    return readInt64(this.bytes, this.hasAppendTime ? At.maxTimestamp : At.firstTimestamp);
  }

  flag(mask: number): number {
    return this.isCurrentFormat ? this.bytes[At.attributes + 1]! & mask : 0;
  }
}

/** The batches of a fetch that hold committed records, the offset after all that it holds, and their newest epoch. */
export function committedBatches(
  { bytes, aborted }: FetchedPartition,
  from: number,
): [batches: RecordBatch[], next: number, epoch: number | undefined] {
  // Brokers list transactions in the order of their aborts.
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<number>();
  const batches = [];
  let next = from;
  let epoch: number | undefined;
  for (let start = 0; start + At.magic < bytes.length; ) {
    const end = start + At.leaderEpoch + bytes.readUInt32BE(start + At.length);
    if (end > bytes.length || end <= start + At.magic) break;
    const batch = new RecordBatch(bytes.subarray(start, end));
    start = end;

    while (upcoming.length > 0 && upcoming.at(-1)!.firstOffset < batch.nextOffset) {
      aborting.add(upcoming.pop()!.producerId);
    }
    if (batch.flag(Flag.control)) aborting.delete(batch.producerId);
    else if (batch.nextOffset > from && !(batch.flag(Flag.transactional) && aborting.has(batch.producerId))) {
      batches.push(batch);
    }
    next = Math.max(next, batch.nextOffset);
    epoch = batch.leaderEpoch;
  }
  return [batches, next, epoch];
}

/** Puts a header before encoded records. The batch must still be signed. */
export function sealBatch(records: Buffer, count: number, firstTimestamp: number, maxTimestamp: number): Buffer {
  const compressed = records.length >= MIN_COMPRESSED_BYTES ? compressLz4(records) : [records];
  const gains = compressed.reduce((size, piece) => size + piece.length, 0) < records.length;
  const bytes = Buffer.concat([EMPTY_HEADER, ...(gains ? compressed : [records])]);
  bytes.writeInt32BE(bytes.length - At.leaderEpoch, At.length);
  bytes.writeInt32BE(-1, At.leaderEpoch);
  bytes[At.magic] = MAGIC;
  bytes.writeInt16BE(gains ? Codec.lz4 : Codec.none, At.attributes);
  bytes.writeInt32BE(count - 1, At.lastOffsetDelta);
  bytes.writeBigInt64BE(BigInt(firstTimestamp), At.firstTimestamp);
  bytes.writeBigInt64BE(BigInt(maxTimestamp), At.maxTimestamp);
  bytes.writeInt32BE(count, At.count);
  return bytes;
}

/** Writes the producer, if there is one, and the checksum into a batch. Returns the partition's next sequence. */
export function signBatch(bytes: Buffer, producer?: ProducerIdentity, sequence = -1): number {
  if (producer) bytes[At.attributes + 1]! |= Flag.transactional;
  bytes.writeBigInt64BE(BigInt(producer?.producerId ?? -1), At.producerId);
  bytes.writeInt16BE(producer?.producerEpoch ?? -1, At.producerEpoch);
  bytes.writeInt32BE(sequence, At.sequence);
  bytes.writeUInt32BE(crc32c(bytes.subarray(At.attributes)), At.crc);
  return (sequence + bytes.readInt32BE(At.count)) % SEQUENCE_RANGE;
}
