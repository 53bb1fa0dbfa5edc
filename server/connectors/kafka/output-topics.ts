// Topics must keep what a pipeline puts into them.
import { formatDuration } from '../../../shared/format.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { ensureTopic, limitsOf, offsetsOf, retentionOf, retentionsOf, type TopicPlan } from '../../kafka/admin.ts';
import type { Cluster } from '../../kafka/cluster.ts';
import { type Plan, sinkTopicsOf } from '../../model/plan.ts';

/** A record that only fitted its source because it was compressed well must still fit the output. */
const OUTPUT_MESSAGE_BYTES = 8 << 20;
const KAFKA_RETENTION_MS = 7 * 86_400_000;

/** By partition: where reading goes on. */
type Positions = ReadonlyMap<number, number>;

/** Whether some partition goes on with a record that is older than this. */
async function hasOlder(cluster: Cluster, source: string, positions: Positions, ageMs: number): Promise<boolean> {
  const topic = await cluster.topic(source);
  const [firsts, young, ends] = await Promise.all([
    offsetsOf(cluster, topic, 'first'),
    offsetsOf(cluster, topic, Math.max(0, Date.now() - ageMs)),
    offsetsOf(cluster, topic, 'stable'),
  ]);
  return [...young].some(
    ([partition, offset]) =>
      Math.max(firsts.get(partition)!, positions.get(partition) ?? 0) < (offset < 0 ? ends.get(partition)! : offset),
  );
}

/** Records keep their timestamps, so an output with a shorter retention than the source may delete them on arrival. */
export async function checkSinkTopics(
  cluster: Cluster,
  plan: Plan,
  positions: Positions,
  log: Pick<Log, 'warn'>,
): Promise<void> {
  const source = plan.traits.topic;
  if (!source) return;
  const retentions = await retentionsOf(cluster, [source, ...sinkTopicsOf(plan)], log);
  const sourceMs = retentions.get(source)?.ms ?? Number.POSITIVE_INFINITY;
  const faults: string[] = [];
  for (const [name, { ms, restamps }] of retentions) {
    if (restamps || ms >= sourceMs || !(await hasOlder(cluster, source, positions, ms))) continue;
    faults.push(
      `Topic ${name} keeps records for ${formatDuration(ms)}, and would delete the older ones of ${source} as they arrive. ` +
        `Set retention.ms=${asSetting(sourceMs)} or message.timestamp.type=LogAppendTime on it.`,
    );
  }
  if (faults.length > 0) throw new SidestreamError('fatal', 'topic_settings', faults.join('\n'));
}

const asSetting = (limit: number) => (Number.isFinite(limit) ? limit : -1);

/** What makes a new topic keep records at least as long as the source does. */
async function retentionLike(cluster: Cluster, source: string): Promise<TopicPlan['settings']> {
  const kept = await retentionOf(cluster, source);
  if (!kept) return (await hasOlder(cluster, source, new Map(), KAFKA_RETENTION_MS)) ? { 'retention.ms': -1 } : {};
  if (kept.isDefault) return {};
  return { 'retention.ms': asSetting(Math.max(kept.ms, KAFKA_RETENTION_MS)), 'retention.bytes': asSetting(kept.bytes) };
}

export async function createSinkTopics(cluster: Cluster, plan: Plan, partitions: number): Promise<void> {
  const source = plan.traits.topic;
  const [limits, settings] = source
    ? await Promise.all([limitsOf(cluster, source), retentionLike(cluster, source)])
    : [];
  const optional = { 'max.message.bytes': Math.max(OUTPUT_MESSAGE_BYTES, limits?.maxBatchBytes ?? 0) };
  await Promise.all(sinkTopicsOf(plan).map((name) => ensureTopic(cluster, { name, partitions, settings, optional })));
}
