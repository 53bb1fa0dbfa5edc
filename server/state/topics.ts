import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { TopicPlan } from '../kafka/admin.ts';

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
