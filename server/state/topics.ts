import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { Retention, TopicPlan } from '../kafka/admin.ts';
import { Code, hasCode, retrying } from '../kafka/broker-error.ts';
import type { Cluster, Topic } from '../kafka/cluster.ts';
import { lostWhileRunning } from './stored.ts';

/** Holds a rule with a threshold for each of 200,000 keys, or a partition's open episodes. */
const LARGE_MESSAGE_BYTES = 32 << 20;
const SEGMENT_BYTES = 64 << 20;
const MINUTE_MS = 60_000;

/** The consumer group, and the prefix of the transactional ids and of the pipeline's own topics. */
export const groupOf = ({ name }: Pick<PipelineConfig, 'name'>): string => `sidestream.${name}`;

export function ownTopicsOf(config: Pick<PipelineConfig, 'name'>, sourcePartitions = 1) {
  const plan = (suffix: string, partitions: number, settings: TopicPlan['settings']): TopicPlan => ({
    name: `${groupOf(config)}.${suffix}`,
    partitions,
    settings,
    maxMessageBytes: LARGE_MESSAGE_BYTES,
  });
  const shortSegments = { 'segment.ms': 10 * MINUTE_MS, 'segment.bytes': SEGMENT_BYTES };
  return {
    // Never compacted: the first record that is based on a revision wins, and compaction would keep the last.
    rules: plan('rules', 1, { 'cleanup.policy': 'delete', 'retention.ms': -1, 'retention.bytes': -1 }),
    state: plan('state', sourcePartitions, { 'cleanup.policy': 'compact', ...shortSegments }),
    summaries: plan('summaries', 1, { 'cleanup.policy': 'delete', 'retention.ms': 10 * MINUTE_MS, ...shortSegments }),
  };
}

/** The settings that a topic must be given so as not to lose what it is for. Empty if it has them. */
export function missingSettings(topic: 'rules' | 'state', { ms, bytes, compacts }: Retention): string[] {
  const deletes = Number.isFinite(ms) || Number.isFinite(bytes);
  if (topic === 'state') return deletes ? ['cleanup.policy=compact'] : [];
  return deletes || compacts ? ['cleanup.policy=delete', 'retention.ms=-1', 'retention.bytes=-1'] : [];
}

/** An own topic that is in use. One that is gone must not be waited for, or be made again by hand. */
export async function topicInUse(cluster: Cluster, name: string, known: Topic | undefined): Promise<Topic> {
  // A broker may learn of a new topic a moment after the others.
  const topic = await retrying([Code.unknownTopic], () => cluster.topic(name)).catch((error) => {
    if (!hasCode(error, Code.unknownTopic)) throw error;
  });
  if (!topic || (known && known.id !== topic.id)) throw lostWhileRunning(`Topic ${name}`);
  return topic;
}
