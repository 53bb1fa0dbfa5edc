import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Log } from '../../base/log.ts';
import { KafkaNode, kafkaClassPath, type Properties } from './kafka-node.ts';

export const KAFKA_VERSION = '4.2.0';

/** Different loopback ports that were free a moment ago, for programs that must be told theirs in advance. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** The server properties of a node that is a whole cluster. */
export const singleNode = (address: string, controller: string): Properties => ({
  'process.roles': 'broker,controller',
  'node.id': 1,
  'controller.quorum.voters': `1@${controller}`,
  'controller.listener.names': 'CONTROLLER',
  listeners: `PLAINTEXT://${address},CONTROLLER://${controller}`,
  'auto.create.topics.enable': false,
  'group.initial.rebalance.delay.ms': 0,
  'log.segment.delete.delay.ms': 1000,
  'offsets.topic.num.partitions': 1,
  'offsets.topic.replication.factor': 1,
  'transaction.state.log.num.partitions': 1,
  'transaction.state.log.replication.factor': 1,
  'transaction.state.log.min.isr': 1,
  'share.coordinator.state.topic.replication.factor': 1,
  'share.coordinator.state.topic.min.isr': 1,
});

/** Starts Apache Kafka on free loopback ports. It ends with this process, however that ends. */
export async function startLocalKafka(log: Log): Promise<{ brokers: string[]; stop(): Promise<void> }> {
  const classPath = await kafkaClassPath(KAFKA_VERSION, log);
  log.info(`Starting Apache Kafka ${KAFKA_VERSION}.`);
  const [address, controller] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`) as [string, string];
  const node = new KafkaNode(classPath);
  try {
    await node.format(singleNode(address, controller));
    await node.start();
  } catch (error) {
    await node.remove();
    throw error;
  }
  log.info(`Kafka is at ${address}.`);
  return { brokers: [address], stop: () => node.remove() };
}
