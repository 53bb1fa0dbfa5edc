// Creating topics, and asking about topics and consumer groups.

import { SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { Code, check, hasCode, retryOn } from './broker-error.ts';
import { createTopics, describeConfigs, describeGroups, listOffsets } from './calls.ts';
import { type Cluster, leaderOf, type Topic } from './cluster.ts';
import { fetchOffsets, type GroupOffset, READ_COMMITTED } from './own-calls.ts';

const TOPIC_RESOURCE = 2;
const SET_ON_TOPIC = 1;
/** What a topic answers with for a moment after it has been created, or after its leader has changed. */
const TOPIC_NOT_READY = [Code.unknownTopic, Code.leaderNotAvailable, Code.notLeader];

const OFFSET_QUERIES = {
  first: { timestamp: -2, isolationLevel: READ_COMMITTED },
  stable: { timestamp: -1, isolationLevel: READ_COMMITTED },
  /** Includes transactions that are still open. */
  written: { timestamp: -1, isolationLevel: 0 },
};

export const partitionsOf = (topic: Topic): number[] => topic.leaders.map((_, partition) => partition);

export function byLeader(topic: Topic, partitions: Iterable<number>): Map<string, number[]> {
  const groups = new Map<string, number[]>();
  for (const partition of partitions) {
    const leader = leaderOf(topic, partition);
    groups.set(leader, [...(groups.get(leader) ?? []), partition]);
  }
  return groups;
}

export async function offsetsOf(
  cluster: Cluster,
  topic: Topic,
  /** With a time: the first record that is not older, or -1 if there is none. */
  which: keyof typeof OFFSET_QUERIES | number,
  partitions = partitionsOf(topic),
): Promise<Map<number, number>> {
  const { timestamp, isolationLevel } =
    typeof which === 'number' ? { timestamp: which, isolationLevel: READ_COMMITTED } : OFFSET_QUERIES[which];
  const replies = await Promise.all(
    [...byLeader(topic, partitions)].map(([leader, own]) => {
      const topics = [{ topic: topic.name, partitions: own.map((partition) => ({ partition, timestamp })) }];
      return cluster.link(leader).send(listOffsets({ isolationLevel, topics }));
    }),
  );
  const answers = replies.flatMap(({ responses }) => responses[0]!.partitions);
  for (const { errorCode } of answers) check('ListOffsets', errorCode, topic.name);
  return new Map(answers.map(({ partition, offset }) => [partition, Number(offset)]));
}

export interface TopicPlan {
  name: string;
  partitions: number;
  settings?: Record<string, string | number>;
  /** Asked for, but left to the cluster where its policy forbids it. */
  maxMessageBytes?: number;
}

export async function findTopic(cluster: Cluster, name: string): Promise<Topic | undefined> {
  try {
    return await cluster.topic(name);
  } catch (error) {
    if (hasCode(error, Code.unknownTopic)) return undefined;
    throw error;
  }
}

/** Creates the topic if it is missing, with the cluster's default replication, and waits until it can be used. */
export async function ensureTopic(cluster: Cluster, plan: TopicPlan): Promise<Topic> {
  const existing = await findTopic(cluster, plan.name);
  if (existing) return existing;
  await create(cluster, plan);
  return retryOn(TOPIC_NOT_READY, async () => {
    const topic = await cluster.topic(plan.name);
    await offsetsOf(cluster, topic, 'written');
    return topic;
  });
}

async function create(cluster: Cluster, plan: TopicPlan): Promise<void> {
  const { name, partitions, maxMessageBytes } = plan;
  const settings = { ...plan.settings, ...(maxMessageBytes && { 'max.message.bytes': maxMessageBytes }) };
  const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
  const topics = [{ topic: name, numPartitions: partitions, configEntries }];
  const { errorCode, errorMessage } = (await cluster.controllerLink().send(createTopics({ topics }))).topicErrors[0]!;

  if (errorCode === Code.policyViolation || errorCode === Code.invalidConfig) {
    if (maxMessageBytes) return create(cluster, { ...plan, maxMessageBytes: undefined });
    const wanted = [`${partitions} partition(s)`, ...configEntries.map(({ name, value }) => `${name}=${value}`)];
    const message = `Kafka would not create ${name} (${errorMessage}). Create it yourself, with ${wanted.join(', ')}.`;
    throw new SidestreamError('fatal', 'topic_refused', message);
  }
  if (errorCode !== Code.topicExists) check('CreateTopics', errorCode, name);
}

/** Kafka 4's defaults stand in where the client may not read a topic's settings. */
const DEFAULT_SETTINGS = {
  'max.message.bytes': '1048588',
  'message.timestamp.after.max.ms': '3600000',
  'message.timestamp.before.max.ms': 'Infinity',
};

/** What a topic accepts. */
export interface TopicLimits {
  maxBatchBytes: number;
  maxMsAhead: number;
  maxMsBehind: number;
}

/** Empty where the client may not read them. */
async function settingsOf(cluster: Cluster, name: string, configNames: string[]) {
  const request = describeConfigs({ resources: [{ type: TOPIC_RESOURCE, name, configNames }] });
  const { configEntries } = (await cluster.askAny(request)).resources[0]!;
  return new Map(configEntries.map((entry) => [entry.configName, entry]));
}

export async function limitsOf(cluster: Cluster, name: string): Promise<TopicLimits> {
  const settings = await settingsOf(cluster, name, Object.keys(DEFAULT_SETTINGS));
  const setting = (key: keyof typeof DEFAULT_SETTINGS) =>
    Number(settings.get(key)?.configValue ?? DEFAULT_SETTINGS[key]);
  return {
    maxBatchBytes: setting('max.message.bytes'),
    maxMsAhead: setting('message.timestamp.after.max.ms'),
    maxMsBehind: setting('message.timestamp.before.max.ms'),
  };
}

/** What a topic keeps. */
export interface Retention {
  /** Infinite where it deletes nothing for its age, or for its size. */
  ms: number;
  bytes: number;
  compacts: boolean;
  /** Whether a record's age counts from its arrival, whatever its own timestamp. */
  restamps: boolean;
  /** Whether all this is the cluster's default, which a new topic would get too. */
  isDefault: boolean;
}

/** Undefined where the client may not read a topic's settings. */
export async function retentionOf(cluster: Cluster, name: string): Promise<Retention | undefined> {
  const names = ['cleanup.policy', 'retention.ms', 'retention.bytes', 'message.timestamp.type'];
  const settings = await settingsOf(cluster, name, names);
  const [policy, ms, bytes, stamps] = names.map((each) => settings.get(each)?.configValue);
  if (policy === undefined) return undefined;
  const limit = (text = '-1') =>
    policy.includes('delete') && Number(text) >= 0 ? Number(text) : Number.POSITIVE_INFINITY;
  return {
    ms: limit(ms),
    bytes: limit(bytes),
    compacts: policy.includes('compact'),
    restamps: stamps === 'LogAppendTime',
    isDefault: [...settings.values()].every(({ configSource }) => configSource !== SET_ON_TOPIC),
  };
}

/** Those of the topics that exist and whose settings may be read. */
export async function retentionsOf(cluster: Cluster, names: string[], log: Pick<Log, 'warn'>) {
  const lookUp = async (name: string) =>
    (await findTopic(cluster, name)) ? [{ name, kept: await retentionOf(cluster, name) }] : [];
  const found = (await Promise.all(names.map(lookUp))).flat();
  const hidden = found.flatMap(({ name, kept }) => (kept ? [] : name));
  if (hidden.length > 0) log.warn(`Without DescribeConfigs, the retention of ${hidden.join(', ')} cannot be checked.`);
  return new Map(found.flatMap(({ name, kept }) => (kept ? [[name, kept]] : [])));
}

const COORDINATOR_NOT_READY = [Code.coordinatorLoading, Code.notCoordinator, Code.coordinatorNotAvailable];
/** A static member's id is its name, a dash and a UUID. */
const ID_SUFFIX = /-[\da-f-]{36}$/;

/** A group's committed offsets, without waiting for open transactions. */
export function groupOffsetsOf(
  cluster: Cluster,
  group: string,
  topic: string,
  partitions: number[],
): Promise<Map<number, GroupOffset>> {
  return retryOn(COORDINATOR_NOT_READY, async () => {
    const link = await cluster.groupLink(group);
    return (await link.sendChecked(fetchOffsets(group, topic, partitions, false), group)).offsets;
  });
}

/** A member that was killed is listed until its session has timed out. */
export function membersOf(cluster: Cluster, group: string): Promise<{ name: string; host: string }[]> {
  return retryOn(COORDINATOR_NOT_READY, async () => {
    const { groups } = await (await cluster.groupLink(group)).send(describeGroups({ groupIds: [group] }));
    check('DescribeGroups', groups[0]!.errorCode, group);
    return groups[0]!.members.map(({ memberId, clientHost }) => ({
      name: memberId.replace(ID_SUFFIX, ''),
      host: clientHost.replace(/^\//, ''),
    }));
  });
}
