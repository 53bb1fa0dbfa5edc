// Creating topics, and asking about topics and consumer groups.

import { SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { Code, check, hasCode, retryOn } from './broker-error.ts';
import { createTopics, describeConfigs, describeGroups, listOffsets } from './calls.ts';
import { type Cluster, leaderOf, type Topic } from './cluster.ts';
import { endOfEpoch, fetchOffsets, type GroupOffset, READ_COMMITTED } from './own-calls.ts';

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

/** Where the records that were written up to a leader epoch end. Infinite if nothing can have replaced any. */
export async function offsetAfterEpoch(cluster: Cluster, topic: Topic, partition: number, epoch: number) {
  const present = topic.epochs[partition]!;
  if (epoch < 0 || epoch >= present) return Number.POSITIVE_INFINITY;
  const request = endOfEpoch(topic.name, partition, present, epoch);
  const { offset } = await cluster.link(leaderOf(topic, partition)).sendChecked(request, topic.name);
  return offset < 0 ? Number.POSITIVE_INFINITY : offset;
}

export type TopicSettings = Record<string, string | number>;

export interface TopicPlan {
  name: string;
  partitions: number;
  settings?: TopicSettings;
  /** Asked for, but each is left to the cluster where its policy forbids it. */
  optional?: TopicSettings;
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

async function create(cluster: Cluster, { name, partitions, settings = {}, optional = {} }: TopicPlan): Promise<void> {
  /** Undefined if the settings are accepted. */
  async function refusalOf(asked: TopicSettings, validateOnly = false): Promise<string | undefined> {
    const configEntries = Object.entries(asked).map(([name, value]) => ({ name, value: String(value) }));
    const request = createTopics({ topics: [{ topic: name, numPartitions: partitions, configEntries }], validateOnly });
    const { errorCode, errorMessage } = (await cluster.controllerLink().send(request)).topicErrors[0]!;
    if (errorCode === Code.policyViolation || errorCode === Code.invalidConfig) return errorMessage ?? 'by its policy';
    if (errorCode !== Code.topicExists) check('CreateTopics', errorCode, name);
    return undefined;
  }

  if ((await refusalOf({ ...settings, ...optional })) === undefined) return;
  // A refusal has only free text, so each optional setting is tried by itself.
  const accepted = { ...settings };
  for (const [key, value] of Object.entries(optional)) {
    if ((await refusalOf({ ...accepted, [key]: value }, true)) === undefined) accepted[key] = value;
  }
  const refusal = await refusalOf(accepted);
  if (refusal === undefined) return;
  const needed = [`${partitions} partition(s)`, ...Object.entries(settings).map((setting) => setting.join('='))];
  const message = `Kafka would not create ${name} (${refusal}). Create it yourself, with ${needed.join(', ')}.`;
  throw new SidestreamError('fatal', 'topic_refused', message);
}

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

/** These stand in where the client may not read a topic's settings. */
const KAFKA_4_LIMITS: TopicLimits = {
  maxBatchBytes: 1_048_588,
  maxMsAhead: 3_600_000,
  maxMsBehind: Number.POSITIVE_INFINITY,
};
/** How Kafka says that there is no limit. */
const MAX_LONG = 2 ** 63;

const refusedStamps = new Set<string>();

/** If the topic's limits cannot be read, this thread takes it to accept only the present time from now on. */
export function noteRefusedStamp(topic: string): void {
  refusedStamps.add(topic);
}

export async function limitsOf(cluster: Cluster, name: string): Promise<TopicLimits> {
  const stamps = ['after', 'before', 'difference'].map((side) => `message.timestamp.${side}.max.ms`);
  const names = ['max.message.bytes', ...stamps];
  const settings = await settingsOf(cluster, name, names);
  if (settings.size === 0)
    return { ...KAFKA_4_LIMITS, ...(refusedStamps.has(name) && { maxMsAhead: 0, maxMsBehind: 0 }) };
  const [maxBatchBytes = KAFKA_4_LIMITS.maxBatchBytes, after, before, difference] = names.map((each) => {
    const value = Number(settings.get(each)?.configValue ?? MAX_LONG);
    return value < MAX_LONG ? value : undefined;
  });
  // Kafka 3 has one limit for both sides. From 3.6 on, a side's own limit goes before it.
  const either = difference ?? Number.POSITIVE_INFINITY;
  return { maxBatchBytes, maxMsAhead: after ?? either, maxMsBehind: before ?? either };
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
