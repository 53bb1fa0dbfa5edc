import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { QUICK_JAVA } from './cluster.ts';
import { waitFor } from './wait-for.ts';

export const RUN_PEER = join(import.meta.dirname, '../peers/run');
/** Helpers should start quickly and stay small, which peers in a race need not. */
export const LIGHT_JAVA = { JAVA_OPTS: ['-Xmx1g', ...QUICK_JAVA].join(' ') };

export type Codec = 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
/** Properties of a topic, or of Kafka's Java client. */
type Config = Record<string, string | number | boolean>;
type Bytes = string | Uint8Array | null;

export interface Outgoing {
  key?: Bytes;
  value: Bytes;
  headers?: [name: string, value: Bytes][];
  partition?: number;
  timestamp?: number;
}

export interface Place {
  partition: number;
  offset: number;
}

export interface Stored extends Place {
  key: string | null;
  value: string | null;
  headers: [name: string, value: string | null][];
  timestamp: number;
}

export interface Transaction {
  send(topic: string, records: (string | Outgoing)[]): Promise<Place[]>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

const toBase64 = (bytes: Bytes = null) => (bytes === null ? null : Buffer.from(bytes).toString('base64'));

function encode(record: string | Outgoing) {
  const { key, value, headers = [], ...rest }: Outgoing = typeof record === 'string' ? { value: record } : record;
  const named = headers.map(([name, bytes]) => ({ name, value: toBase64(bytes) }));
  return { ...rest, key: toBase64(key), value: toBase64(value), headers: named };
}

/** Kafka's own Java client, so that Sidestream's output is never judged by Sidestream's reader. */
export class Judge {
  private readonly java: ChildProcessByStdio<Writable, Readable, null>;
  private readonly replies: AsyncIterator<string>;

  constructor(brokers: string, client: Config = {}) {
    this.java = spawn(RUN_PEER, ['Judge', JSON.stringify({ 'bootstrap.servers': brokers, ...client })], {
      stdio: ['pipe', 'pipe', 'inherit'],
      env: { ...process.env, ...LIGHT_JAVA },
    });
    this.replies = createInterface({ input: this.java.stdout })[Symbol.asyncIterator]();
  }

  topics(): Promise<string[]> {
    return this.ask('topics');
  }

  createTopic(topic: string, partitions = 1, config: Config = {}): Promise<void> {
    return this.ask('createTopic', { topic, partitions, config });
  }

  deleteTopic(topic: string): Promise<void> {
    return this.ask('deleteTopic', { topic });
  }

  settings(topic: string): Promise<Record<string, string>> {
    return this.ask('settings', { topic });
  }

  alterTopic(topic: string, config: Config): Promise<void> {
    return this.ask('alterTopic', { topic, config });
  }

  /** Replaces the quotas of a user or a client id. */
  setQuota(entity: { user: string } | { 'client-id': string }, config: Record<string, number>): Promise<void> {
    return this.ask('setQuota', { entity, config });
  }

  /** Leaves clients without a login all their rights on the topic. */
  allowOnlyWriting(topic: string, user: string): Promise<void> {
    return this.ask('allowOnlyWriting', { topic, entity: { user } });
  }

  /** The call that `kafka-consumer-groups.sh --reset-offsets` makes. */
  resetOffset(group: string, topic: string, partition: number, offset: number): Promise<void> {
    return this.ask('resetOffset', { group, topic, partition, offset });
  }

  /** As its offsets' expiry would. */
  deleteGroup(group: string): Promise<void> {
    return this.ask('deleteGroup', { group });
  }

  addPartitions(topic: string, total: number): Promise<void> {
    return this.ask('addPartitions', { topic, partitions: total });
  }

  /** As retention would. */
  deleteRecords(topic: string, partition: number, beforeOffset: number): Promise<void> {
    return this.ask('deleteRecords', { topic, partition, offset: beforeOffset });
  }

  /** By partition, including what is not committed. */
  endOffsets(topic: string): Promise<number[]> {
    return this.ask('endOffsets', { topic });
  }

  /** By partition; null where the group has committed nothing. */
  groupOffsets(group: string, topic: string): Promise<(number | null)[]> {
    return this.ask('groupOffsets', { group, topic });
  }

  /** A string is a record with only a value. */
  send(topic: string, records: (string | Outgoing)[], codec: Codec = 'none', producer: Config = {}): Promise<Place[]> {
    const config = { 'compression.type': codec, ...producer };
    return this.ask('send', { topic, messages: records.map(encode), config });
  }

  /** Any number may be open at once. */
  async begin(codec: Codec = 'none'): Promise<Transaction> {
    const transaction = randomUUID();
    await this.ask('begin', { transaction, config: { 'transactional.id': transaction, 'compression.type': codec } });
    return {
      send: (topic, records) => this.ask('send', { transaction, topic, messages: records.map(encode) }),
      commit: () => this.ask('commit', { transaction }),
      abort: () => this.ask('abort', { transaction }),
    };
  }

  /** All that is committed now, by partition and offset. Read as `hex` or `latin1` to compare any bytes. */
  async read(topic: string, encoding: BufferEncoding = 'utf8', consumer: Config = {}): Promise<Stored[]> {
    const decode = (base64: string | null) => base64 && Buffer.from(base64, 'base64').toString(encoding);
    const messages: (ReturnType<typeof encode> & Place & { timestamp: number })[] = await this.ask('read', {
      topic,
      config: consumer,
    });
    return messages.map(({ key, value, headers, ...place }) => ({
      ...place,
      key: decode(key),
      value: decode(value),
      headers: headers.map((header) => [header.name, decode(header.value)]),
    }));
  }

  /** Waits for the topic to exist and hold at least `count` committed records, and gives all that it holds. */
  readAtLeast(topic: string, count: number, encoding?: BufferEncoding): Promise<Stored[]> {
    return waitFor(
      () => this.read(topic, encoding),
      (records) => records.length >= count,
    );
  }

  close(): void {
    this.java.kill('SIGKILL');
  }

  private async ask<T>(action: string, fields: object = {}): Promise<T> {
    this.java.stdin.write(`${JSON.stringify({ action, ...fields })}\n`);
    const { done, value } = await this.replies.next();
    const { result, error } = done ? { result: undefined, error: 'Java has ended' } : JSON.parse(value);
    if (error) throw new Error(`The judge could not ${action}: ${error}`);
    return result;
  }
}
