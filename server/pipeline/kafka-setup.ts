// What the main thread does on the cluster for a pipeline with a Kafka sink. Loaded only then, as kafkajs is large.
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { connectionOf } from '../../shared/pipeline-parts.ts';
import { ensureTopic, findTopic, offsetsOf, partitionsOf } from '../kafka/admin.ts';
import { Cluster } from '../kafka/cluster.ts';
import { groupOffsetsOf, membersOf } from '../kafka/group.ts';
import { sinkTopicsOf } from '../sinks/kafka.ts';
import { openKafkaJournal } from '../state/kafka-journal.ts';
import { peekProgress } from '../state/kafka-store.ts';
import { RuleLog } from '../state/rule-log.ts';
import { SummaryFeed, type SummaryListener } from '../state/summary-feed.ts';
import { groupOf, ownTopicsOf } from '../state/topics.ts';
import type { CommitPoint, Opening, Traces } from './commit-point.ts';
import { checkOwnTopics, checkSinkTopics, createSinkTopics } from './topic-settings.ts';

async function tracesOn(cluster: Cluster, config: PipelineConfig): Promise<Traces> {
  const { source } = config;
  const { rules, state } = ownTopicsOf(config);
  const group = groupOf(config);
  const hasMoved = async (name: string, which: 'first' | 'written') => {
    const topic = await findTopic(cluster, name);
    return topic !== undefined && [...(await offsetsOf(cluster, topic, which)).values()].some(Boolean);
  };
  const readOffsets = async (topic: string) =>
    groupOffsetsOf(cluster, group, topic, partitionsOf(await cluster.topic(topic)));
  const [offsets, isCut, hasState] = await Promise.all([
    'kafka' in source ? readOffsets(source.kafka) : new Map(),
    hasMoved(rules.name, 'first'),
    hasMoved(state.name, 'written'),
  ]);
  const signs = [
    ...(offsets.size > 0 ? [`the group ${group} has offsets`] : []),
    ...(isCut ? [`the first records of topic ${rules.name} were deleted`] : []),
    ...(hasState ? [`topic ${state.name} has been written to`] : []),
  ];
  return { offsets, signs, statePartitions: (await findTopic(cluster, state.name))?.leaders.length };
}

async function openRuleLog(cluster: Cluster, config: PipelineConfig, { partitions, log, isReadOnly }: Opening) {
  const topics = ownTopicsOf(config, partitions);
  const { name } = topics.rules;
  if (!isReadOnly) await Promise.all(Object.values(topics).map((plan) => ensureTopic(cluster, plan)));
  await checkOwnTopics(cluster, config, log);
  if (isReadOnly && !(await findTopic(cluster, name))) return RuleLog.empty();
  return RuleLog.open(`Topic ${name}`, (listener) => openKafkaJournal(cluster.connection, name, listener));
}

export async function openKafkaCommitPoint(config: PipelineConfig, opening: Opening): Promise<CommitPoint> {
  const { partitions, signal, log, isReadOnly } = opening;
  const { rules, state } = ownTopicsOf(config);
  const cluster = new Cluster(connectionOf(config));
  const ruleLog = await openRuleLog(cluster, config, opening).catch((error) => {
    cluster.close();
    throw error;
  });
  return {
    ruleLog,
    places: { ruleLog: `topic ${rules.name}`, checkpoints: `topic ${state.name}` },
    progress: (job, upTo = 'stable') => peekProgress(cluster, config, job, upTo, signal),
    traces: () => tracesOn(cluster, config),
    members: () => membersOf(cluster, groupOf(config)),
    async outputIds() {
      const found = await Promise.all(sinkTopicsOf(config).map((name) => findTopic(cluster, name)));
      return Object.fromEntries(found.flatMap((topic) => (topic ? [[topic.name, topic.id]] : [])));
    },
    async openOutputs(positions) {
      await checkSinkTopics(cluster, config, positions, log);
      if (!isReadOnly) await createSinkTopics(cluster, config, partitions);
    },
    close() {
      cluster.close();
      return ruleLog.close();
    },
  };
}

export function openSummaryFeed(config: PipelineConfig, run: string, listener: SummaryListener) {
  return new SummaryFeed(connectionOf(config), ownTopicsOf(config).summaries.name, run, listener);
}
