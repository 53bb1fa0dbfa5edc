import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceConfig } from '../../../shared/pipeline.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { retryTransient } from '../../base/backoff.ts';
import { SidestreamError } from '../../base/errors.ts';
import { openSource } from '../../connectors/index.ts';
import { KafkaSink } from '../../connectors/kafka/sink.ts';
import { detectSource, refuseOpen } from '../../detect/detect.ts';
import { ensureTopic, offsetsOf } from '../../kafka/admin.ts';
import { type Cluster, withCluster } from '../../kafka/cluster.ts';
import { Producer } from '../../kafka/producer.ts';
import { connectionOf, type Plan, sinkTopicsOf } from '../../model/plan.ts';
import { Records } from '../../model/sink.ts';
import type { Source } from '../../model/source.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { planOf } from '../../runtime/plan/resolve.ts';

const DEFAULT_PARTITIONS = 4;
const PACE_MS = 10;

interface FeedOptions {
  signal: AbortSignal;
  /** For a file; a generator keeps its own pace and count. */
  rate?: number;
  count?: number;
  /** Whether a new topic gets the generator's past, even if that is usually left out. */
  withPast?: boolean;
  /** Called with the source when its past has been sent, and again after each outage. */
  onLive?(source: Source): void;
}

/** An endless generator's past goes only into a new topic, as it would otherwise follow readings that are newer. */
async function sendsPast(plan: Plan, cluster: Cluster, { withPast }: FeedOptions): Promise<boolean> {
  if ((plan.backlog === 0 && !withPast) || plan.traits.isFinite) return plan.backlog > 0;
  const ends = await offsetsOf(cluster, await cluster.topic(sinkTopicsOf(plan)[0]!), 'written');
  return ![...ends.values()].some(Boolean);
}

async function sendReadings(plan: Plan, read: ReadSettings, cluster: Cluster, options: FeedOptions): Promise<number> {
  const { signal, rate = Number.POSITIVE_INFINITY, count = Number.POSITIVE_INFINITY } = options;
  const { source } = await openSource(plan, read);
  const producer = new Producer(cluster);
  const sink = await KafkaSink.open(plan, 1, { cluster, producer });
  const { first, end, mark } = (await source.extents())[0]!;
  const records = new Records();
  const startedAt = performance.now();
  const due = () => Math.min(count, Math.floor(((performance.now() - startedAt) / 1000) * rate) + 1);
  let sent = 0;
  let { onLive } = options;

  const position = (await sendsPast(plan, cluster, options)) ? first : end;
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
    if (batch.next < end) continue;
    onLive?.(source);
    onLive = undefined;
  }
  await Promise.all([producer.next(async () => {}), source.close()]);
  return sent;
}

/**
 * Creates the topic, and gives a function that sends the source's readings to it and resolves to their number. A feed
 * is a pipeline that saves nothing and has no transactions.
 */
export async function openFeed(
  source: SourceConfig,
  topic: string,
  brokers?: string[],
  partitions = DEFAULT_PARTITIONS,
) {
  const outputs = { all: { takes: 'all', to: [{ kafka: topic }] } };
  const config = checkPipeline({ name: 'feed', brokers, source, outputs }, '.');
  const plan = planOf({ ...config, outputs: { all: config.outputs.all! } });
  // First, so that a mistyped file name leaves no topic behind.
  const detection = await detectSource(plan);
  if (!detection) throw new SidestreamError('usage', 'no_readings', 'The file holds no readings. Check its path.');
  refuseOpen(plan, detection.questions);
  await withCluster(connectionOf(plan), (cluster) => ensureTopic(cluster, { name: topic, partitions }));

  return (options: FeedOptions): Promise<number> => {
    const attempt = () =>
      withCluster(connectionOf(plan), (cluster) => sendReadings(plan, detection.read, cluster, options));
    // Only an endless feed goes on through an outage, as it can miss nothing.
    return plan.traits.isFinite ? attempt() : retryTransient(attempt, options.signal);
  };
}
