import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Connection } from '../../../shared/connection.ts';
import type { Gap } from '../../../shared/status.ts';
import { offsetAfterEpoch, offsetsOf, partitionsOf, retentionOf } from '../../kafka/admin.ts';
import { Cluster, type Topic } from '../../kafka/cluster.ts';
import { type Fetched, fetchTopic } from '../../kafka/fetcher.ts';
import { addRecords } from '../../kafka/records.ts';
import { Batch } from '../../model/batch.ts';
import type { Cursor, Extent, Reader, ReadOptions, Source } from '../../model/source.ts';
import { PartitionHours, type PartitionPast } from './hours.ts';

/** Small enough that a batch and its columns stay in the processor's cache through every stage. */
const BATCH_BYTES = 256 << 10;
/** A batch that has grown past this, for one huge record, is not kept. */
const KEPT_BATCH_BYTES = 16 << 20;
/** The longest that sockets and timers wait for their turn. */
const TURN_MS = 4;
/** How long a topic's cleanup policy is taken to stay as it is. */
const POLICY_MS = 10_000;

/** Workers fill all cores, but a window has one thread, so the next few batches are inflated beside it. */
const INFLATED_AHEAD = 8;

/** A topic, read committed. The mark is the topic's id. */
export class KafkaSource implements Source {
  private readonly cluster: Cluster;
  private policy: { compacts: boolean; until: number } | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly name: string,
    private readonly reader: Pick<Reader, 'read'>,
  ) {
    this.cluster = new Cluster(connection);
  }

  async extents(): Promise<Extent[]> {
    return this.extentsOf(await this.cluster.topic(this.name));
  }

  async before(partition: number, { position }: Cursor, readings: number): Promise<number> {
    const firsts = await offsetsOf(this.cluster, await this.cluster.topic(this.name), 'first', [partition]);
    return Math.max(firsts.get(partition)!, position - readings);
  }

  async *read(from: ReadonlyMap<number, Cursor>, options: ReadOptions): AsyncGenerator<Batch, void> {
    const hours = new Map<number, PartitionHours>();
    for await (const batch of this.batchesOf(from, options)) {
      const { partition, mark, gap } = batch;
      if (gap || !hours.has(partition)) {
        const start = gap?.to ?? from.get(partition)!.position;
        hours.set(partition, new PartitionHours(start, this.pastOf(partition, mark, options.signal)));
      }
      if (batch.nearChange.size > 0) await hours.get(partition)!.place(batch);
      // Reading back may have been cut short.
      if (options.signal.aborted) return;
      yield batch;
    }
  }

  private pastOf(partition: number, mark: string, signal: AbortSignal): PartitionPast {
    const { connection, name, reader, cluster } = this;
    return {
      async offsetAt(time) {
        const offsets = await offsetsOf(cluster, await cluster.topic(name), time || 'first', [partition]);
        return offsets.get(partition)!;
      },
      async *batchesOf(position, end) {
        // This one's connections have a fetch under way.
        const source = new KafkaSource(connection, name, reader);
        const until = new Map([[partition, end]]);
        try {
          yield* source.batchesOf(new Map([[partition, { position, mark }]]), { until, signal });
        } finally {
          await source.close();
        }
      },
    };
  }

  private async *batchesOf(
    from: ReadonlyMap<number, Cursor>,
    { until, signal }: ReadOptions,
  ): AsyncGenerator<Batch, void> {
    const topic = await this.cluster.topic(this.name);
    const start = new Map<number, number>();
    let batch = new Batch();
    for (const extent of await this.extentsOf(topic)) {
      const cursor = from.get(extent.partition);
      if (!cursor) continue;
      const gap = await this.gapBefore(cursor, extent, topic);
      // A former leader may still answer with a shorter log, and going back to its end would repeat records.
      if (gap?.kind === 'reset') await this.cluster.confirm(topic);
      start.set(extent.partition, gap?.to ?? cursor.position);
      if (gap)
        yield Object.assign(batch, {
          partition: gap.partition,
          next: gap.to,
          sourceEnd: extent.end,
          mark: topic.id,
          gap,
        });
    }

    let turnEnds = 0;
    for await (const fetched of fetchTopic(this.cluster, topic, start, { until, signal })) {
      batch.mark = topic.id;
      for await (const filled of this.fill(batch, fetched, until ? INFLATED_AHEAD : 0, signal)) {
        if (signal.aborted) return;
        yield filled;
        if (performance.now() < turnEnds) continue;
        await nextTurn();
        turnEnds = performance.now() + TURN_MS;
      }
      if (batch.data.bytes.length > KEPT_BATCH_BYTES) batch = new Batch();
    }
  }

  /** Compaction removes records without moving a partition's start or end. */
  async recheck(): Promise<{ version: string; isIntact: boolean }> {
    if (!this.policy || performance.now() > this.policy.until) {
      const compacts = (await retentionOf(this.cluster, this.name))?.compacts ?? (await this.lacksOldest());
      this.policy = { compacts, until: performance.now() + POLICY_MS };
    }
    return { version: '', isIntact: !this.policy.compacts };
  }

  async close(): Promise<void> {
    this.cluster.close();
  }

  /** For a client that may not read the topic's policy. Compaction takes the oldest records first. */
  private async lacksOldest(): Promise<boolean> {
    const topic = await this.cluster.topic(this.name);
    const extents = await this.extentsOf(topic);
    const firsts = new Map(extents.map(({ partition, first }) => [partition, first]));
    const until = new Map(extents.map(({ partition, first, end }) => [partition, Math.min(end, first + 1)]));
    const { signal } = new AbortController();
    for await (const { batches, from } of fetchTopic(this.cluster, topic, firsts, { until, signal })) {
      // The first offset may be that of a transaction's marker.
      if ((batches[0]?.baseOffset ?? from) > from + 1) return true;
      if (batches.some(({ count, baseOffset, nextOffset }) => count < nextOffset - baseOffset)) return true;
    }
    return false;
  }

  /** Turns one partition's share of a fetch into batches. The last of them reaches its end, even if it is empty. */
  private async *fill(
    batch: Batch,
    { partition, batches, from, next, epoch, lastStableOffset, held }: Fetched,
    ahead: number,
    signal: AbortSignal,
  ): AsyncGenerator<Batch> {
    const finish = async (position: number) => {
      await this.reader.read(batch, signal);
      batch.next = Math.min(position, next);
      batch.epoch = epoch === undefined ? undefined : { number: epoch, position: batch.next };
      return batch;
    };
    batch.clear();
    batch.topic = this.name;
    batch.partition = partition;
    batch.sourceEnd = lastStableOffset;
    batch.held = held;

    for (const records of batches.slice(1, ahead)) records.inflateAhead();
    for (const [index, records] of batches.entries()) {
      if (records.baseOffset >= next) break;
      if (ahead > 0) batches[index + ahead]?.inflateAhead();
      const position = Math.max(from, records.baseOffset);
      if (batch.data.size >= BATCH_BYTES) {
        yield await finish(position);
        batch.clear();
      }
      const adding = addRecords(batch, records, from, next);
      const damage = adding instanceof Promise ? await adding : adding;
      records.inflating = undefined;
      if (!damage) continue;

      // Its records cannot be told apart, so the whole of it is rejected, as it was stored.
      await finish(records.nextOffset);
      const start = batch.data.size;
      batch.data.writeBytes(records.bytes);
      const message = batch.messages.add(start, batch.data.size, position, Number.NaN);
      batch.reject(batch.addRow(message, start, batch.data.size), damage.reason, damage.detail);
      yield batch;
      batch.clear();
    }
    yield await finish(next);
  }

  private async extentsOf(topic: Topic): Promise<Extent[]> {
    const [firsts, ends] = await Promise.all([
      offsetsOf(this.cluster, topic, 'first'),
      offsetsOf(this.cluster, topic, 'stable'),
    ]);
    return partitionsOf(topic).map((partition) => ({
      partition,
      first: firsts.get(partition)!,
      end: ends.get(partition)!,
      mark: topic.id,
    }));
  }

  private async gapBefore(
    { position, mark, epoch }: Cursor,
    { partition, first, end }: Extent,
    topic: Topic,
  ): Promise<Gap | undefined> {
    const gap = (kind: Gap['kind'], to: number) => ({ kind, partition, from: position, to, at: Date.now() });
    if (mark !== topic.id) return gap('reset', first);
    if (position < first) return gap('skipped', first);
    // An unclean leader election cuts the log short, and other records may have taken the same offsets since.
    if (epoch?.position === position) {
      const cutAt = await offsetAfterEpoch(this.cluster, topic, partition, epoch.number);
      if (cutAt < position) return gap('reset', Math.max(first, cutAt));
    }
    if (position <= end) return undefined;
    const written = (await offsetsOf(this.cluster, topic, 'written', [partition])).get(partition)!;
    return position > written ? gap('reset', end) : undefined;
  }
}

const SAMPLE_MESSAGES = 400;
const SAMPLE_BYTES = 32 << 20;
/** A header, if the topic has one, is among the first messages of some partition. */
const FIRST_MESSAGES = 3;

function copyMessages(batch: Batch, sample: Batch): void {
  for (let at = 0; at < batch.messages.length && sample.data.size < SAMPLE_BYTES; at++) sample.copyMessage(batch, at);
}

/** A topic's newest messages and its first few, or as many of its first, without rows, to detect its format from. */
export async function sampleTopic(connection: Connection, topic: string, startsAtFirst = false): Promise<Batch> {
  const source = new KafkaSource(connection, topic, { read() {} });
  const sample = new Batch();
  const add = async (extents: Extent[]) => {
    const from = new Map(extents.map(({ partition, first, mark }) => [partition, { position: first, mark }]));
    const until = new Map(extents.map(({ partition, end }) => [partition, end]));
    for await (const batch of source.read(from, { until, signal: new AbortController().signal }))
      copyMessages(batch, sample);
  };
  try {
    const extents = (await source.extents()).filter(({ first, end }) => first < end);
    if (extents.length === 0) return sample;
    const share = Math.ceil(SAMPLE_MESSAGES / extents.length);
    const split = ({ first, end }: Extent) =>
      Math.min(end, first + Math.max(FIRST_MESSAGES, startsAtFirst ? share : 0));
    await add(extents.map((extent) => ({ ...extent, end: split(extent) })));
    await add(extents.map((extent) => ({ ...extent, first: Math.max(split(extent), extent.end - share) })));
    return sample;
  } finally {
    await source.close();
  }
}
