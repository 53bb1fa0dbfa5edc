import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Log } from '../core/log.ts';
import { freePorts } from './free-ports.ts';
import { kafkaClassPath } from './jars.ts';
import { requireJava } from './java.ts';
import { KafkaNode, type Properties } from './kafka-node.ts';
import { Reaper } from './reaper.ts';

const DEFAULT_VERSION = '4.2.0';
/** Any id will do, as long as it is the same when a folder is used again. */
const CLUSTER_ID = Buffer.from('sidestream-local').toString('base64url');
const MAX_REPLICAS = 3;

export interface LocalKafkaOptions {
  /** Any release with KRaft, such as 3.9.1. */
  version?: string;
  /** How many nodes. A majority of them must run for the cluster to work. */
  nodes?: number;
  /** Keeps the data here. By default it is in a temporary folder that goes with the cluster. */
  folder?: string;
  /** Laid over the server properties; a function is given each node's defaults, so that it can add a listener. */
  properties?: Properties | ((defaults: Properties) => Properties);
  /** For `kafka-storage format`, such as `--add-scram`. */
  formatArguments?: string[];
  javaOptions?: string[];
}

export interface LocalKafka {
  brokers: string[];
  nodes: KafkaNode[];
  stop(): Promise<void>;
}

function defaultProperties(index: number, brokers: string[], controllers: string[]): Properties {
  const replicas = Math.min(brokers.length, MAX_REPLICAS);
  const inSync = Math.max(1, replicas - 1);
  return {
    'process.roles': 'broker,controller',
    'node.id': index + 1,
    'controller.quorum.voters': controllers.map((address, n) => `${n + 1}@${address}`).join(','),
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://${brokers[index]},CONTROLLER://${controllers[index]}`,
    'auto.create.topics.enable': false,
    'group.initial.rebalance.delay.ms': 0,
    'log.segment.delete.delay.ms': 1000,
    'default.replication.factor': replicas,
    'min.insync.replicas': inSync,
    'offsets.topic.num.partitions': brokers.length,
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.num.partitions': brokers.length,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSync,
    'share.coordinator.state.topic.replication.factor': replicas,
    'share.coordinator.state.topic.min.isr': inSync,
  };
}

/** Starts Apache Kafka on free loopback ports. It ends with this process, however that ends. */
export async function startLocalKafka(options: LocalKafkaOptions, log: Log): Promise<LocalKafka> {
  const { version = DEFAULT_VERSION, nodes: count = 1, properties, formatArguments = [], javaOptions = [] } = options;
  await requireJava();
  const classPath = await kafkaClassPath(version, log);

  log.info(`Starting Apache Kafka ${version}.`);
  const folder = options.folder ? resolve(options.folder) : await mkdtemp(join(tmpdir(), 'sidestream-kafka-'));
  const reaper = new Reaper(options.folder ? [] : [folder]);
  const brokers = (await freePorts(count * 2)).map((port) => `127.0.0.1:${port}`);
  const controllers = brokers.splice(count);
  const nodes = brokers.map((address, index) => {
    const defaults = defaultProperties(index, brokers, controllers);
    const settings = {
      id: index + 1,
      address,
      folder: join(folder, `node-${index + 1}`),
      classPath,
      javaOptions: ['-Xmx1g', ...javaOptions],
      properties: { ...defaults, ...(typeof properties === 'function' ? properties(defaults) : properties) },
    };
    return new KafkaNode(settings, reaper);
  });

  async function stop(): Promise<void> {
    // Kafka recovers from this, whereas the last nodes of an orderly stop wait for a quorum that has gone.
    await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
    if (!options.folder) await rm(folder, { recursive: true, force: true });
    reaper.dismiss();
  }

  try {
    for (const node of nodes) await node.format(['--cluster-id', CLUSTER_ID, '--ignore-formatted', ...formatArguments]);
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  log.info(`Kafka is at ${brokers.join(',')}.`);
  return { brokers, nodes, stop };
}
