// What the main thread does on the cluster for a pipeline with a Kafka sink. Loaded only then, as kafkajs is large.
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { connectionOf } from '../../shared/pipeline-parts.ts';
import { ensureTopic, limitsOf } from '../kafka/admin.ts';
import { withCluster } from '../kafka/cluster.ts';
import { sinkTopicsOf } from '../sinks/kafka.ts';
import { openKafkaJournal } from '../state/kafka-journal.ts';
import { peekProgress } from '../state/kafka-store.ts';
import { RuleLog } from '../state/rule-log.ts';
import { SummaryFeed, type SummaryListener } from '../state/summary-feed.ts';
import { ownTopicsOf } from '../state/topics.ts';
import type { CommitPoint } from './commit-point.ts';

/** A record that only fitted its source because it was compressed well must still fit the output. */
const OUTPUT_MESSAGE_BYTES = 8 << 20;

export async function openKafkaCommitPoint(
  config: PipelineConfig,
  partitions: number,
  signal: AbortSignal,
): Promise<CommitPoint> {
  const connection = connectionOf(config);
  const topics = ownTopicsOf(config, partitions);
  await withCluster(connection, (cluster) =>
    Promise.all(Object.values(topics).map((plan) => ensureTopic(cluster, plan))),
  );
  const { name } = topics.rules;
  return {
    ruleLog: await RuleLog.open(`Topic ${name}`, (listener) => openKafkaJournal(connection, name, listener)),
    progress: (job) => withCluster(connection, (cluster) => peekProgress(cluster, config, job, signal)),
  };
}

export function createSinkTopics(config: PipelineConfig, partitions: number): Promise<void> {
  const { source } = config;
  return withCluster(connectionOf(config), async (cluster) => {
    const sourceBytes = 'kafka' in source ? (await limitsOf(cluster, source.kafka)).maxBatchBytes : 0;
    const maxMessageBytes = Math.max(OUTPUT_MESSAGE_BYTES, sourceBytes);
    await Promise.all(sinkTopicsOf(config).map((name) => ensureTopic(cluster, { name, partitions, maxMessageBytes })));
  });
}

export function openSummaryFeed(config: PipelineConfig, run: string, listener: SummaryListener) {
  return new SummaryFeed(connectionOf(config), ownTopicsOf(config).summaries.name, run, listener);
}
