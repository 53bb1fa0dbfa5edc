// Tests what a client may do, without changing anything on the cluster.
import { BrokerError, Code, check, hasCode } from './broker-error.ts';
import { createTopics, endTxn, heartbeat } from './calls.ts';
import type { Cluster } from './cluster.ts';

/** The bit of each ACL operation in a topic's rights, and a request that needs it. */
const OPERATIONS = { Read: { bit: 3, api: 'Fetch' }, Write: { bit: 4, api: 'Produce' } };
export type Operation = keyof typeof OPERATIONS;

/** Resolves to the topic's partition count, or to undefined if it is missing and may be created. */
export async function testTopic(
  cluster: Cluster,
  name: string,
  needs: Operation[],
  isOurs: boolean,
): Promise<number | undefined> {
  try {
    const { rights, leaders } = await cluster.topic(name);
    const lacking = needs.find((operation) => (rights & (1 << OPERATIONS[operation].bit)) === 0);
    if (lacking) throw new BrokerError(OPERATIONS[lacking].api, Code.topicRefused, name);
    return leaders.length;
  } catch (error) {
    // Without any right on it, a topic cannot even be described.
    if (hasCode(error, Code.topicRefused) && (error as BrokerError).api === 'Metadata') {
      throw new BrokerError(OPERATIONS[needs[0]!].api, Code.topicRefused, name);
    }
    if (!isOurs || !hasCode(error, Code.unknownTopic)) throw error;
  }
  const request = createTopics({ topics: [{ topic: name, numPartitions: 1, configEntries: [] }], validateOnly: true });
  check('CreateTopics', (await cluster.controllerLink().send(request)).topicErrors[0]!.errorCode, name);
  return undefined;
}

/** Brokers check the right before they find that no such member or producer exists. */
export async function testGroup(cluster: Cluster, groupId: string): Promise<void> {
  const nobody = { groupId, memberId: 'check', groupInstanceId: 'check', generationId: 0, groupGenerationId: 0 };
  const { errorCode } = await cluster.askAny(heartbeat(nobody));
  if (errorCode === Code.groupRefused) check('JoinGroup', errorCode, groupId);
}

export async function testTransactions(cluster: Cluster, prefix: string): Promise<void> {
  const nobody = { transactionalId: `${prefix}check`, producerId: '0', producerEpoch: 0, transactionResult: false };
  const { errorCode } = await cluster.askAny(endTxn(nobody));
  if (errorCode === Code.transactionRefused) check('InitProducerId', errorCode, `${prefix}*`);
}
