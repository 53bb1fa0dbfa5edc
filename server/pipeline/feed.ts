import { setTimeout as sleep } from 'node:timers/promises';
import type { PipelineConfig, SourceConfig } from '../../shared/pipeline.ts';
import { connectionOf, isEndlessGenerator } from '../../shared/pipeline-parts.ts';
import type { ReadSettings } from '../../shared/read.ts';
import { checkPipeline } from '../config/check.ts';
import { persist } from '../core/backoff.ts';
import { SidestreamError } from '../core/errors.ts';
import { Records } from '../core/sink.ts';
import { ensureTopic } from '../kafka/admin.ts';
import { type Cluster, withCluster } from '../kafka/cluster.ts';
import { Producer } from '../kafka/producer.ts';
import { KafkaSink, sinkTopicsOf } from '../sinks/kafka.ts';
import { detectSource } from '../sources/detect.ts';
import { openSource } from '../sources/open.ts';

const DEFAULT_PARTITIONS = 4;
const PACE_MS = 10;

export interface FeedOptions {
  signal: AbortSignal;
  /** For a file; a generator keeps its own pace and count. */
  rate?: number;
  count?: number;
}

/** A feed is a pipeline that sends all that it reads to one topic, but saves nothing and has no transactions. */
export function feedPipeline(source: SourceConfig, topic: string, brokers: string[] | undefined): PipelineConfig {
  const outputs = { all: { takes: 'all', to: [{ kafka: topic }] } };
  const config = checkPipeline({ name: 'feed', brokers, source, outputs }, '.');
  return { ...config, outputs: { all: config.outputs.all! } };
}

async function readOf(config: PipelineConfig): Promise<ReadSettings> {
  const detection = await detectSource(config);
  if (!detection) throw new SidestreamError('usage', 'no_readings', 'The file holds no readings. Check its path.');
  return detection.read;
}

export async function createFedTopic(config: PipelineConfig, partitions = DEFAULT_PARTITIONS): Promise<void> {
  // A mistyped file name must leave no topic behind.
  await readOf(config);
  await withCluster(connectionOf(config), (cluster) =>
    ensureTopic(cluster, { name: sinkTopicsOf(config)[0]!, partitions }),
  );
}

async function pump(config: PipelineConfig, cluster: Cluster, options: FeedOptions): Promise<number> {
  const { signal, rate = Number.POSITIVE_INFINITY, count = Number.POSITIVE_INFINITY } = options;
  const { source } = await openSource(config, await readOf(config));
  const producer = new Producer(cluster);
  const sink = await KafkaSink.open(config, 1, cluster, producer);
  const { first, end, mark } = (await source.extents())[0]!;
  const records = new Records();
  const startedAt = performance.now();
  const due = () => Math.min(count, Math.floor(((performance.now() - startedAt) / 1000) * rate) + 1);
  let sent = 0;

  const position = isEndlessGenerator(config.source) ? end : first;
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
export function feed(config: PipelineConfig, options: FeedOptions): Promise<number> {
  const attempt = () => withCluster(connectionOf(config), (cluster) => pump(config, cluster, options));
  return isEndlessGenerator(config.source) ? persist(attempt, options.signal) : attempt();
}
