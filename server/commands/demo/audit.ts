import type { Audit } from '../../../shared/demo.ts';
import { formatCount } from '../../../shared/format.ts';
import { SidestreamError } from '../../base/errors.ts';
import { offsetsOf } from '../../kafka/admin.ts';
import type { Cluster } from '../../kafka/cluster.ts';
import { fetchTopic } from '../../kafka/fetcher.ts';
import { addRecords } from '../../kafka/records.ts';
import { Batch } from '../../model/batch.ts';

/** The outputs' records are held in memory while they are compared. */
const MAX_RECORDS = 1_000_000;

export interface Comparison {
  source: string;
  outputs: string[];
  /** Records with an older stamp are left out. An output's record has the stamp of its source's. */
  since: number;
  /** By partition, the source's offsets before which every record must be in an output. */
  until: ReadonlyMap<number, number>;
}

/** The committed records of a topic since a time, up to its present end. Each is known by its stamp and its value. */
async function* recordsOf(cluster: Cluster, name: string, since: number, signal: AbortSignal) {
  const topic = await cluster.topic(name);
  const until = await offsetsOf(cluster, topic, 'written');
  // The search by time does not see past an open transaction.
  const stable = await offsetsOf(cluster, topic, 'stable');
  const start = await offsetsOf(cluster, topic, since);
  for (const [partition, offset] of start) if (offset < 0) start.set(partition, stable.get(partition)!);

  const batch = new Batch();
  for await (const { partition, batches, from, next } of fetchTopic(cluster, topic, start, { until, signal })) {
    for (const records of batches) {
      batch.clear();
      await addRecords(batch, records, from, next);
      const { length, timestamp, position, start, end } = batch.messages;
      for (let at = 0; at < length; at++) {
        if (timestamp[at]! < since) continue;
        const id = `${timestamp[at]} ${batch.data.bytes.toString('latin1', start[at], end[at])}`;
        yield { id, partition, offset: position[at]! };
      }
    }
  }
  signal.throwIfAborted();
}

/** Compares topics by reading them. It uses none of the pipeline's counts or checkpoints. */
export async function audit(cluster: Cluster, comparison: Comparison, signal: AbortSignal): Promise<Audit> {
  const { source, outputs, since, until } = comparison;
  const unmatched = new Map<string, number>();
  let repeated = 0;
  for (const output of outputs) {
    for await (const { id } of recordsOf(cluster, output, since, signal)) {
      unmatched.set(id, (unmatched.get(id) ?? 0) + 1);
      if (++repeated > MAX_RECORDS) {
        const message = `At most ${formatCount(MAX_RECORDS)} records are compared. Choose a lower speed.`;
        throw new SidestreamError('usage', 'too_many_records', message);
      }
    }
  }

  // The source is read last, so it has all that the outputs were seen to have.
  let [compared, lost] = [0, 0];
  for await (const { id, partition, offset } of recordsOf(cluster, source, since, signal)) {
    const isDue = offset < (until.get(partition) ?? 0);
    const copies = unmatched.get(id) ?? 0;
    if (isDue) compared++;
    if (copies > 0) {
      unmatched.set(id, copies - 1);
      repeated--;
    } else if (isDue) lost++;
  }
  return { compared, lost, repeated };
}
