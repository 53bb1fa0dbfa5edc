// The requests that kafkajs lacks, or whose replies it decodes into an object for each record.

import type { MemberIdentity, ProducerIdentity } from './calls.ts';
import { Decoder, Encoder, type Exchange } from './kafkajs.ts';

export const READ_COMMITTED = 1;
const NONE = -1;
const ALL_REPLICAS = -1;
const UUID_BYTES = 16;
/** Ends a header or a structure in the flexible versions. kafkajs's request header lacks it. */
const NO_TAGS = 0;

const MAX_PARTITION_BYTES = 1 << 20;
const MAX_FETCH_BYTES = 8 << 20;

function exchange<Reply extends object>(
  [apiName, apiKey, apiVersion]: [string, number, number],
  body: Encoder | Buffer[],
  read: (reply: Decoder) => Reply,
): Exchange<Reply> {
  return {
    request: { apiName, apiKey, apiVersion, encode: async () => body },
    response: { decode: async (bytes) => read(new Decoder(bytes)) },
  };
}

const readInt64 = (reply: Decoder) => Number(reply.readInt64().toString());

function readList<Item>(reply: Decoder, readItem: () => Item): Item[] {
  return Array.from({ length: Math.max(0, reply.readInt32()) }, readItem);
}

function skipTags(reply: Decoder): void {
  for (let left = reply.readUVarInt(); left > 0; left--) {
    reply.readUVarInt();
    reply.forward(reply.readUVarInt());
  }
}

function readStructures<Item>(reply: Decoder, readItem: () => Item): Item[] {
  return Array.from({ length: Math.max(0, reply.readUVarInt() - 1) }, () => {
    const item = readItem();
    skipTags(reply);
    return item;
  });
}

/** Passes over a flexible reply's header and throttle time. */
function skipPreamble(reply: Decoder): void {
  skipTags(reply);
  reply.readInt32();
}

interface TopicMetadata {
  errorCode: number;
  name: string;
  /** Differs when a topic has been deleted and created again. */
  id: string;
  partitions: { partition: number; leader: number; epoch: number }[];
}

/** Metadata 10, the first with topic ids. Null asks for every topic. */
export function metadata(topics: string[] | null) {
  const body = new Encoder().writeInt8(NO_TAGS).writeUVarInt(topics ? topics.length + 1 : 0);
  for (const topic of topics ?? []) {
    body.writeBuffer(Buffer.alloc(UUID_BYTES)).writeUVarIntString(topic).writeInt8(NO_TAGS);
  }
  const [autoCreate, clusterRights, topicRights] = [0, 0, 0];
  body.writeInt8(autoCreate).writeInt8(clusterRights).writeInt8(topicRights).writeInt8(NO_TAGS);

  return exchange(['Metadata', 3, 10], body, (reply) => {
    skipPreamble(reply);
    const brokers = readStructures(reply, () => {
      const broker = { nodeId: reply.readInt32(), host: reply.readUVarIntString()!, port: reply.readInt32() };
      const _rack = reply.readUVarIntString();
      return broker;
    });
    const _clusterId = reply.readUVarIntString();
    const controller = reply.readInt32();
    const readPartition = () => {
      const _errorCode = reply.readInt16();
      const partition = { partition: reply.readInt32(), leader: reply.readInt32(), epoch: reply.readInt32() };
      for (const _nodes of ['replicas', 'in sync', 'offline']) reply.forward((reply.readUVarInt() - 1) * 4);
      return partition;
    };
    const readTopic = (): TopicMetadata => {
      const errorCode = reply.readInt16();
      const name = reply.readUVarIntString()!;
      const id = reply.readBytes(UUID_BYTES)!.toString('base64url');
      const _isInternal = reply.forward(1);
      const partitions = readStructures(reply, readPartition);
      const _rights = reply.readInt32();
      return { errorCode, name, id, partitions };
    };
    return { brokers, controller, topics: readStructures(reply, readTopic) };
  });
}

export interface FetchedPartition {
  partition: number;
  errorCode: number;
  highWatermark: number;
  lastStableOffset: number;
  aborted: { producerId: number; firstOffset: number }[];
  /** Record batches; the last may be cut off. */
  bytes: Buffer;
}

/**
 * Fetch 11, read committed. The broker fills the reply in the order of `positions`, and gives the first batch whole
 * whatever its size. It refuses a partition that has had an election since `epochs` were learnt.
 */
export function fetch(
  { name: topic, epochs }: { name: string; epochs: number[] },
  positions: ReadonlyMap<number, number>,
  { maxWaitMs, maxBytes }: { maxWaitMs: number; maxBytes: number },
) {
  const [replicaId, minBytes, sessionId, sessionEpoch, forgottenTopics, rack] = [NONE, 1, 0, NONE, 0, ''];
  const body = new Encoder().writeInt32(replicaId).writeInt32(maxWaitMs).writeInt32(minBytes);
  body.writeInt32(Math.min(maxBytes, MAX_FETCH_BYTES)).writeInt8(READ_COMMITTED);
  body.writeInt32(sessionId).writeInt32(sessionEpoch);
  body.writeInt32(1).writeString(topic).writeInt32(positions.size);
  for (const [partition, offset] of positions) {
    const [leaderEpoch, logStart] = [epochs[partition] ?? NONE, NONE];
    body.writeInt32(partition).writeInt32(leaderEpoch).writeInt64(offset).writeInt64(logStart);
    body.writeInt32(MAX_PARTITION_BYTES);
  }
  body.writeInt32(forgottenTopics).writeString(rack);

  return exchange(['Fetch', 1, 11], body, (reply) => {
    const readPartition = (): FetchedPartition => {
      const partition = reply.readInt32();
      const errorCode = reply.readInt16();
      const highWatermark = readInt64(reply);
      const lastStableOffset = readInt64(reply);
      const _logStart = reply.forward(8);
      const aborted = readList(reply, () => ({ producerId: readInt64(reply), firstOffset: readInt64(reply) }));
      const _preferredReplica = reply.readInt32();
      const bytes = reply.readBytes() ?? Buffer.alloc(0);
      return { partition, errorCode, highWatermark, lastStableOffset, aborted, bytes };
    };
    const clientSideThrottleTime = reply.readInt32();
    const errorCode = reply.readInt16();
    const _sessionId = reply.readInt32();
    const partitions = readList(reply, () => {
      const _topic = reply.readString();
      return readList(reply, readPartition);
    });
    return { clientSideThrottleTime, errorCode, partitions: partitions.flat() };
  });
}

/** OffsetForLeaderEpoch 3: where an earlier epoch ends in the present leader's log, or -1 if it cannot tell. */
export function endOfEpoch(topic: string, partition: number, presentEpoch: number, epoch: number) {
  const replicaId = NONE;
  const body = new Encoder().writeInt32(replicaId).writeInt32(1).writeString(topic);
  body.writeInt32(1).writeInt32(partition).writeInt32(presentEpoch).writeInt32(epoch);

  return exchange(['OffsetForLeaderEpoch', 23, 3], body, (reply) => {
    const clientSideThrottleTime = reply.readInt32();
    const [_topics, _topic, _partitions] = [reply.readInt32(), reply.readString(), reply.readInt32()];
    const errorCode = reply.readInt16();
    const _partitionAndEpoch = reply.forward(8);
    return { clientSideThrottleTime, errorCode, offset: readInt64(reply) };
  });
}

interface OutgoingBatch {
  topic: string;
  partition: number;
  bytes: Buffer;
}

/** Produce 7 with ready-made batches, at most one for each partition. */
export function produce(transactionalId: string | null, batches: OutgoingBatch[], timeoutMs: number) {
  const topics = new Set(batches.map(({ topic }) => topic));
  const head = new Encoder().writeString(transactionalId).writeInt16(ALL_REPLICAS).writeInt32(timeoutMs);
  const body = [head.writeInt32(topics.size).buffer];
  for (const topic of topics) {
    const own = batches.filter((batch) => batch.topic === topic);
    body.push(new Encoder().writeString(topic).writeInt32(own.length).buffer);
    for (const { partition, bytes } of own)
      body.push(new Encoder(8).writeInt32(partition).writeInt32(bytes.length).buffer, bytes);
  }

  return exchange(['Produce', 0, 7], body, (reply) => {
    const results = readList(reply, () => {
      const topic = reply.readString()!;
      return readList(reply, () => {
        const result = { topic, partition: reply.readInt32(), errorCode: reply.readInt16(), offset: readInt64(reply) };
        const _appendTimeAndLogStart = reply.forward(16);
        return result;
      });
    });
    return { results: results.flat(), clientSideThrottleTime: reply.readInt32() };
  });
}

/** Reads a flexible reply's topics and their partitions, each of which ends in an error code. */
function readPartitions<Fields>(reply: Decoder, readFields: () => Fields) {
  skipPreamble(reply);
  const partitions = readStructures(reply, () => {
    const _topic = reply.readUVarIntString();
    return readStructures(reply, () => ({
      partition: reply.readInt32(),
      ...readFields(),
      errorCode: reply.readInt16(),
    }));
  }).flat();
  return { partitions, errorCode: partitions.find(({ errorCode }) => errorCode !== 0)?.errorCode ?? 0 };
}

/** A consumer group's position in one partition. */
export interface GroupOffset {
  offset: number;
  metadata: string | null;
}

/** TxnOffsetCommit 3: with the generation, the broker can refuse a member that has been expelled. */
export function commitOffsets(
  producer: ProducerIdentity,
  member: MemberIdentity,
  topic: string,
  positions: ReadonlyMap<number, GroupOffset>,
) {
  const body = new Encoder().writeInt8(NO_TAGS).writeUVarIntString(producer.transactionalId);
  body.writeUVarIntString(member.groupId).writeInt64(producer.producerId).writeInt16(producer.producerEpoch);
  body.writeInt32(member.generationId).writeUVarIntString(member.memberId).writeUVarIntString(member.groupInstanceId);
  body.writeUVarInt(1 + 1).writeUVarIntString(topic);
  body.writeUVarInt(positions.size + 1);
  for (const [partition, { offset, metadata }] of positions) {
    const leaderEpoch = NONE;
    body.writeInt32(partition).writeInt64(offset).writeInt32(leaderEpoch);
    body.writeUVarIntString(metadata).writeInt8(NO_TAGS);
  }
  body.writeInt8(NO_TAGS).writeInt8(NO_TAGS);

  return exchange(['TxnOffsetCommit', 28, 3], body, (reply) => readPartitions(reply, () => ({})));
}

/** OffsetFetch 7. With `requireStable`, it fails for as long as a transaction has offsets pending. */
export function fetchOffsets(groupId: string, topic: string, partitions: number[], requireStable: boolean) {
  const body = new Encoder().writeInt8(NO_TAGS).writeUVarIntString(groupId);
  body.writeUVarInt(1 + 1).writeUVarIntString(topic);
  body.writeUVarInt(partitions.length + 1);
  for (const partition of partitions) body.writeInt32(partition);
  body.writeInt8(NO_TAGS).writeInt8(Number(requireStable)).writeInt8(NO_TAGS);

  return exchange(['OffsetFetch', 9, 7], body, (reply) => {
    const { partitions, errorCode } = readPartitions(reply, (): GroupOffset => {
      const offset = readInt64(reply);
      const _leaderEpoch = reply.readInt32();
      return { offset, metadata: reply.readUVarIntString() };
    });
    const committed = partitions.filter(({ offset }) => offset !== NONE);
    const offsets = new Map<number, GroupOffset>(committed.map((each) => [each.partition, each]));
    return { errorCode: reply.readInt16() || errorCode, offsets };
  });
}
