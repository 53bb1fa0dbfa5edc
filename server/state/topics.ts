import { MINUTE_MS } from '../../shared/time-units.ts';
import { SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { type Retention, retentionsOf, type TopicPlan, type TopicSettings } from '../kafka/admin.ts';
import { Code, hasCode, retryOn } from '../kafka/broker-error.ts';
import type { Cluster, Topic } from '../kafka/cluster.ts';
import type { Plan } from '../model/plan.ts';
import { lostWhileRunning } from './errors.ts';

/** Holds a rule with a threshold for each of 200,000 keys, or a partition's open episodes. */
const LARGE_MESSAGE_BYTES = 32 << 20;
const SEGMENT_BYTES = 64 << 20;

/** The consumer group, and the prefix of the transactional ids and of the pipeline's own topics. */
export const groupOf = ({ name }: Pick<Plan, 'name'>): string => `sidestream.${name}`;

export function ownTopicsOf(plan: Pick<Plan, 'name'>, sourcePartitions = 1) {
  const topic = (suffix: string, partitions: number, settings: TopicSettings, optional?: TopicSettings): TopicPlan => ({
    name: `${groupOf(plan)}.${suffix}`,
    partitions,
    settings,
    optional: { ...optional, 'max.message.bytes': LARGE_MESSAGE_BYTES },
  });
  const shortSegments = { 'segment.ms': 10 * MINUTE_MS, 'segment.bytes': SEGMENT_BYTES };
  const shortLived = { 'cleanup.policy': 'delete', 'retention.ms': 10 * MINUTE_MS, ...shortSegments };
  return {
    // Never compacted: the first record that is based on a revision wins, and compaction would keep the last.
    rules: topic('rules', 1, { 'cleanup.policy': 'delete', 'retention.ms': -1, 'retention.bytes': -1 }),
    state: topic('state', sourcePartitions, { 'cleanup.policy': 'compact' }, shortSegments),
    summaries: topic('summaries', 1, {}, shortLived),
  };
}

/** The settings that a topic must be given so as not to lose what it is for. Empty if it has them. */
function missingSettings(topic: 'rules' | 'state', { ms, bytes, compacts }: Retention): string[] {
  const deletes = Number.isFinite(ms) || Number.isFinite(bytes);
  if (topic === 'state') return deletes ? ['cleanup.policy=compact'] : [];
  return deletes || compacts ? ['cleanup.policy=delete', 'retention.ms=-1', 'retention.bytes=-1'] : [];
}

/** One of the pipeline's own topics. Fails at once if it was deleted or made again, as its state is then lost. */
export async function topicInUse(cluster: Cluster, name: string, known: Topic | undefined): Promise<Topic> {
  // A broker may learn of a new topic a moment after the others.
  const topic = await retryOn([Code.unknownTopic], () => cluster.topic(name)).catch((error) => {
    if (!hasCode(error, Code.unknownTopic)) throw error;
  });
  if (!topic || (known && known.id !== topic.id)) throw lostWhileRunning(`Topic ${name}`);
  return topic;
}

/** Refuses own topics, made by hand or altered, that would let the rule or the positions expire. */
export async function checkOwnTopics(cluster: Cluster, plan: Plan, log: Pick<Log, 'warn'>): Promise<void> {
  const topics = ownTopicsOf(plan);
  const retentions = await retentionsOf(cluster, [topics.rules.name, topics.state.name], log);
  const faults = (['rules', 'state'] as const).flatMap((which) => {
    const { name } = topics[which];
    const missing = retentions.has(name) ? missingSettings(which, retentions.get(name)!) : [];
    const content = which === 'rules' ? 'the rule' : 'the positions';
    return missing.length > 0 ? `Topic ${name} would lose ${content} in time. Set ${missing.join(',')} on it.` : [];
  });
  if (faults.length === 0) return;
  const message = [...faults, 'Alter the topic, as with kafka-configs.sh. Do not delete it.'].join('\n');
  throw new SidestreamError('fatal', 'topic_settings', message);
}
