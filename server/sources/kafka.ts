import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Connection } from '../../shared/connection.ts';
import type { Gap } from '../../shared/status.ts';
import { Batch } from '../core/batch.ts';
import type { Cursor, Extent, Reader, ReadOptions, Source } from '../core/source.ts';
import { offsetsOf, partitionsOf } from '../kafka/admin.ts';
import { Cluster, type Topic } from '../kafka/cluster.ts';
import { type Fetched, fetchTopic } from '../kafka/fetcher.ts';
import { addRecords } from '../kafka/record-reader.ts';

/** Small enough that a batch and its columns stay in the processor's cache through every stage. */
const BATCH_BYTES = 256 << 10;
/** A batch that has grown past this, for one huge record, is not kept. */
const KEPT_BATCH_BYTES = 16 << 20;
/** The longest that sockets and timers wait for their turn. */
const TURN_MS = 4;

/** A topic, read committed. The mark is the topic's id. */
export class KafkaSource implements Source {
  private readonly cluster: Cluster;

  constructor(
    connection: Connection,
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

  async *read(from: ReadonlyMap<number, Cursor>, { until, signal }: ReadOptions): AsyncGenerator<Batch, void> {
    const topic = await this.cluster.topic(this.name);
    const start = new Map<number, number>();
    let batch = new Batch();
    for (const extent of await this.extentsOf(topic)) {
      const cursor = from.get(extent.partition);
      if (!cursor) continue;
      const gap = await this.gapBefore(cursor, extent, topic);
      // Going back on the word of a broker that has been deposed, and does not know it yet, would repeat records.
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
      for await (const filled of this.fill(batch, fetched, signal)) {
        if (signal.aborted) return;
        yield filled;
        if (performance.now() < turnEnds) continue;
        await nextTurn();
        turnEnds = performance.now() + TURN_MS;
      }
      if (batch.data.bytes.length > KEPT_BATCH_BYTES) batch = new Batch();
    }
  }

  async close(): Promise<void> {
    this.cluster.close();
  }

  /** Turns one partition's share of a fetch into batches. The last of them reaches its end, even if it is empty. */
  private async *fill(
    batch: Batch,
    { partition, batches, from, next, lastStableOffset, held }: Fetched,
    signal: AbortSignal,
  ): AsyncGenerator<Batch> {
    const finish = async (position: number) => {
      await this.reader.read(batch, signal);
      batch.next = Math.min(position, next);
      return batch;
    };
    batch.clear();
    batch.partition = partition;
    batch.sourceEnd = lastStableOffset;
    batch.held = held;

    for (const records of batches) {
      if (records.baseOffset >= next) break;
      const position = Math.max(from, records.baseOffset);
      if (batch.data.size >= BATCH_BYTES) {
        yield await finish(position);
        batch.clear();
      }
      const adding = addRecords(batch, records, from, next);
      const damage = adding instanceof Promise ? await adding : adding;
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
    const firsts = await offsetsOf(this.cluster, topic, 'first');
    const ends = await offsetsOf(this.cluster, topic, 'stable');
    return partitionsOf(topic).map((partition) => ({
      partition,
      first: firsts.get(partition)!,
      end: ends.get(partition)!,
      mark: topic.id,
    }));
  }

  private async gapBefore(
    { position, mark }: Cursor,
    { partition, first, end }: Extent,
    topic: Topic,
  ): Promise<Gap | undefined> {
    const gap = (kind: Gap['kind'], to: number) => ({ kind, partition, from: position, to, at: Date.now() });
    if (mark !== topic.id) return gap('reset', first);
    if (position < first) return gap('skipped', first);
    if (position <= end) return undefined;
    // An unclean leader election has cut the log short.
    const written = (await offsetsOf(this.cluster, topic, 'written', [partition])).get(partition)!;
    return position > written ? gap('reset', end) : undefined;
  }
}
