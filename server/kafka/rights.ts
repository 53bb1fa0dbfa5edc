// Tests what a client may do. Each request is about something that does not exist, and so changes nothing: brokers
// check the right first.

import { findTopic } from './admin.ts';
import { Code, check } from './broker-error.ts';
import { createTopics, endTxn, heartbeat } from './calls.ts';
import type { Cluster } from './cluster.ts';
import { fetch, produce } from './own-calls.ts';

const NO_PARTITION = 2 ** 31 - 1;

function requireRight(api: string, errorCode: number | undefined, subject: string): void {
  const refusals: unknown[] = [Code.topicRefused, Code.groupRefused, Code.transactionRefused];
  if (refusals.includes(errorCode)) check(api, errorCode!, subject);
}

export async function testRead(cluster: Cluster, topic: string): Promise<void> {
  const request = fetch({ name: topic, epochs: [] }, new Map([[NO_PARTITION, 0]]), { maxWaitMs: 0, maxBytes: 1 });
  const { partitions } = await cluster.askAny(request);
  requireRight('Fetch', partitions[0]?.errorCode, topic);
}

export async function testWrite(cluster: Cluster, topic: string): Promise<void> {
  const nothing = { topic, partition: NO_PARTITION, bytes: Buffer.alloc(0) };
  const { results } = await cluster.askAny(produce(null, [nothing], 0));
  requireRight('Produce', results[0]?.errorCode, topic);
}

/** Resolves to the topic's partition count, or to undefined if it is missing and may be created. */
export async function testCreate(cluster: Cluster, topic: string): Promise<number | undefined> {
  const existing = await findTopic(cluster, topic);
  if (existing) return existing.leaders.length;
  const request = createTopics({ topics: [{ topic, numPartitions: 1, configEntries: [] }], validateOnly: true });
  const { errorCode } = (await cluster.controllerLink().send(request)).topicErrors[0]!;
  if (errorCode !== Code.topicExists) check('CreateTopics', errorCode, topic);
  return undefined;
}

export async function testGroup(cluster: Cluster, groupId: string): Promise<void> {
  const nobody = { groupId, memberId: 'check', groupInstanceId: 'check', generationId: 0, groupGenerationId: 0 };
  requireRight('Heartbeat', (await cluster.askAny(heartbeat(nobody))).errorCode, groupId);
}

export async function testTransactions(cluster: Cluster, prefix: string): Promise<void> {
  const nobody = { transactionalId: `${prefix}check`, producerId: '0', producerEpoch: 0, transactionResult: false };
  requireRight('EndTxn', (await cluster.askAny(endTxn(nobody))).errorCode, `${prefix}*`);
}
