import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceConfig } from '../../../shared/pipeline.ts';
import type { ReadSettings } from '../../../shared/read.ts';
import { retryTransient } from '../../base/backoff.ts';
import { SidestreamError } from '../../base/errors.ts';
import { openSource } from '../../connectors/index.ts';
import { KafkaSink } from '../../connectors/kafka/sink.ts';
import { detectSource } from '../../detect/detect.ts';
import { ensureTopic } from '../../kafka/admin.ts';
import { type Cluster, withCluster } from '../../kafka/cluster.ts';
import { Producer } from '../../kafka/producer.ts';
import { connectionOf, type Plan, sinkTopicsOf } from '../../model/plan.ts';
import { Records } from '../../model/sink.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { planOf } from '../../runtime/plan/resolve.ts';

const DEFAULT_PARTITIONS = 4;
const PACE_MS = 10;

export interface FeedOptions {
  signal: AbortSignal;
  /** For a file; a generator keeps its own pace and count. */
  rate?: number;
  count?: number;
}

/** A feed is a pipeline that sends all that it reads to one topic, but saves nothing and has no transactions. */
export function feedPipeline(source: SourceConfig, topic: string, brokers: string[] | undefined): Plan {
  const outputs = { all: { takes: 'all', to: [{ kafka: topic }] } };
  const config = checkPipeline({ name: 'feed', brokers, source, outputs }, '.');
  return planOf({ ...config, outputs: { all: config.outputs.all! } });
}

async function readOf(plan: Plan): Promise<ReadSettings> {
  const detection = await detectSource(plan);
  if (!detection) throw new SidestreamError('usage', 'no_readings', 'The file holds no readings. Check its path.');
  return detection.read;
}

export async function createFedTopic(plan: Plan, partitions = DEFAULT_PARTITIONS): Promise<void> {
  // A mistyped file name must leave no topic behind.
  await readOf(plan);
  await withCluster(connectionOf(plan), (cluster) =>
    ensureTopic(cluster, { name: sinkTopicsOf(plan)[0]!, partitions }),
  );
}

async function pump(plan: Plan, cluster: Cluster, options: FeedOptions): Promise<number> {
  const { signal, rate = Number.POSITIVE_INFINITY, count = Number.POSITIVE_INFINITY } = options;
  const { source } = await openSource(plan, await readOf(plan));
  const producer = new Producer(cluster);
  const sink = await KafkaSink.open(plan, 1, { cluster, producer });
  const { first, end, mark } = (await source.extents())[0]!;
  const records = new Records();
  const startedAt = performance.now();
  const due = () => Math.min(count, Math.floor(((performance.now() - startedAt) / 1000) * rate) + 1);
  let sent = 0;

  const position = plan.backlog === 0 ? end : first;
  for await (const batch of source.read(new Map([[0, { position, mark }]]), { signal })) {
    for (let row = 0; row < batch.length && sent < count && !signal.aborted; ) {
      records.length = 0;
      for (const last = due(); row < batch.length && sent < last; row++, sent++)
        records.add(0, row, batch.start[row]!, batch.end[row]!);
      sink.write(batch, records);
      await sink.flush();
      await producer.ready();
      if (row < batch.length) await sleep(PACE_MS);
    }
    if (sent === count) break;
  }
  await Promise.all([producer.next(async () => {}), source.close()]);
  return sent;
}

/** Resolves to how many readings were sent. Only an endless feed goes on through an outage, as it can miss nothing. */
export function feed(plan: Plan, options: FeedOptions): Promise<number> {
  const attempt = () => withCluster(connectionOf(plan), (cluster) => pump(plan, cluster, options));
  return plan.traits.isFinite ? attempt() : retryTransient(attempt, options.signal);
}
