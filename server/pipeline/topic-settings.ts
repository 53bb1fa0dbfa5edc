// Topics must keep what a pipeline puts into them.
import { formatDuration } from '../../shared/format.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { ensureTopic, findTopic, limitsOf, offsetsOf, retentionOf, type TopicPlan } from '../kafka/admin.ts';
import type { Cluster } from '../kafka/cluster.ts';
import { sinkTopicsOf } from '../sinks/kafka.ts';
import { missingSettings, ownTopicsOf } from '../state/topics.ts';

/** A record that only fitted its source because it was compressed well must still fit the output. */
const OUTPUT_MESSAGE_BYTES = 8 << 20;
const KAFKA_RETENTION_MS = 7 * 86_400_000;

/** By partition: where reading goes on. */
type Positions = ReadonlyMap<number, number>;

const refusal = (lines: string[]) => new SidestreamError('fatal', 'topic_settings', lines.join('\n'));

/** Those of the topics that exist and whose settings may be read. */
async function retentionsOf(cluster: Cluster, names: string[], log: Pick<Log, 'warn'>) {
  const found = await Promise.all(
    names.map(async (name) =>
      (await findTopic(cluster, name)) ? [{ name, kept: await retentionOf(cluster, name) }] : [],
    ),
  );
  const hidden = found.flat().flatMap(({ name, kept }) => (kept ? [] : name));
  if (hidden.length > 0) log.warn(`Without DescribeConfigs, the retention of ${hidden.join(', ')} cannot be checked.`);
  return new Map(found.flat().flatMap(({ name, kept }) => (kept ? [[name, kept]] : [])));
}

/** Refuses own topics, made by hand or altered, that would let the rule or the positions expire. */
export async function checkOwnTopics(cluster: Cluster, config: PipelineConfig, log: Pick<Log, 'warn'>): Promise<void> {
  const topics = ownTopicsOf(config);
  const retentions = await retentionsOf(cluster, [topics.rules.name, topics.state.name], log);
  const faults = (['rules', 'state'] as const).flatMap((which) => {
    const { name } = topics[which];
    const missing = retentions.has(name) ? missingSettings(which, retentions.get(name)!) : [];
    const content = which === 'rules' ? 'the rule' : 'the positions';
    return missing.length > 0 ? `Topic ${name} would lose ${content} in time. Set ${missing.join(',')} on it.` : [];
  });
  if (faults.length > 0) throw refusal([...faults, 'Alter the topic, as with kafka-configs.sh. Do not delete it.']);
}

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
  config: PipelineConfig,
  positions: Positions,
  log: Pick<Log, 'warn'>,
): Promise<void> {
  if (!('kafka' in config.source)) return;
  const source = config.source.kafka;
  const retentions = await retentionsOf(cluster, [source, ...sinkTopicsOf(config)], log);
  const sourceMs = retentions.get(source)?.ms ?? Number.POSITIVE_INFINITY;
  const faults: string[] = [];
  for (const [name, { ms, restamps }] of retentions) {
    if (restamps || ms >= sourceMs || !(await hasOlder(cluster, source, positions, ms))) continue;
    faults.push(
      `Topic ${name} keeps records for ${formatDuration(ms)}, and would delete the older ones of ${source} as they arrive. ` +
        `Set retention.ms=${asSetting(sourceMs)} or message.timestamp.type=LogAppendTime on it.`,
    );
  }
  if (faults.length > 0) throw refusal(faults);
}

const asSetting = (limit: number) => (Number.isFinite(limit) ? limit : -1);

/** What makes a new topic keep records at least as long as the source does. */
async function retentionLike(cluster: Cluster, source: string): Promise<TopicPlan['settings']> {
  const kept = await retentionOf(cluster, source);
  if (!kept) return (await hasOlder(cluster, source, new Map(), KAFKA_RETENTION_MS)) ? { 'retention.ms': -1 } : {};
  if (kept.isDefault) return {};
  return { 'retention.ms': asSetting(Math.max(kept.ms, KAFKA_RETENTION_MS)), 'retention.bytes': asSetting(kept.bytes) };
}

export async function createSinkTopics(cluster: Cluster, config: PipelineConfig, partitions: number): Promise<void> {
  const source = 'kafka' in config.source ? config.source.kafka : undefined;
  const [limits, settings] = source
    ? await Promise.all([limitsOf(cluster, source), retentionLike(cluster, source)])
    : [];
  const maxMessageBytes = Math.max(OUTPUT_MESSAGE_BYTES, limits?.maxBatchBytes ?? 0);
  await Promise.all(
    sinkTopicsOf(config).map((name) => ensureTopic(cluster, { name, partitions, settings, maxMessageBytes })),
  );
}
