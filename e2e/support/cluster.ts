import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KafkaNode, kafkaClassPath, type Properties } from '../../server/commands/demo/kafka-node.ts';
import { freePorts, KAFKA_VERSION, singleNode } from '../../server/commands/demo/local-kafka.ts';
import { Child } from './child.ts';

const MAX_REPLICAS = 3;
/** For a Java process that is not measured. The optimizing compiler would cost it more time than it saves. */
export const QUICK_JAVA = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

export interface ClusterOptions {
  /** Any release with KRaft, such as 3.9.1. */
  version?: string;
  /** How many nodes. A majority of them must run for the cluster to work. */
  nodes?: number;
  /** Laid over the server properties; a function is given each node's defaults, so that it can add a listener. */
  properties?: Properties | ((defaults: Properties) => Properties);
  /** For `kafka-storage format`, such as `--add-scram`. */
  formatArguments?: string[];
  javaOptions?: string[];
  /** Classes in the folder `plugins`, for the properties to name. */
  plugins?: string[];
}

export type TestCluster = Awaited<ReturnType<typeof startCluster>>;

/** A node that can be broken. It keeps its data and ports from one start to the next. */
export class TestNode extends KafkaNode {
  constructor(
    classPath: string,
    readonly id: number,
    readonly address: string,
    private readonly javaOptions: string[],
  ) {
    super(classPath);
  }

  /** Hands over its partitions first, unless the signal is SIGKILL. */
  stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM'): Promise<void> {
    if (signal === 'SIGTERM') this.thaw();
    return this.end(signal);
  }

  /** Leaves its connections open and unanswered. */
  freeze(): void {
    this.child?.kill('SIGSTOP');
  }

  thaw(): void {
    this.child?.kill('SIGCONT');
  }

  protected override launch(args: string[]): Promise<void> {
    return super.launch([...this.javaOptions, ...args]);
  }
}

function defaultProperties(index: number, brokers: string[], controllers: string[]): Properties {
  const replicas = Math.min(brokers.length, MAX_REPLICAS);
  const inSync = Math.max(1, replicas - 1);
  return {
    ...singleNode(brokers[index], controllers[index]),
    'node.id': index + 1,
    'controller.quorum.voters': controllers.map((address, n) => `${n + 1}@${address}`).join(','),
    'default.replication.factor': replicas,
    'min.insync.replicas': inSync,
    'offsets.topic.num.partitions': brokers.length,
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.num.partitions': brokers.length,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSync,
  };
}

async function compile(plugins: string[], jars: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'sidestream-plugins-'));
  const sources = plugins.map((name) => join(import.meta.dirname, 'plugins', `${name}.java`));
  await new Child('javac', ['-proc:none', '-cp', jars, '-d', folder, ...sources], {}).output();
  return folder;
}

/** Starts Apache Kafka on free loopback ports. It ends with this process, however that ends. */
export async function startCluster(options: ClusterOptions, log) {
  const { version = KAFKA_VERSION, nodes: count = 1, properties, formatArguments, javaOptions = [] } = options;
  const jars = await kafkaClassPath(version, log);
  const classes = options.plugins && (await compile(options.plugins, jars));
  const classPath = classes ? jars + delimiter + classes : jars;
  const brokers = (await freePorts(count * 2)).map((port) => `127.0.0.1:${port}`);
  const controllers = brokers.splice(count);
  const nodes = brokers.map((address, index) => new TestNode(classPath, index + 1, address, javaOptions));
  const stop = async () => {
    await Promise.all(nodes.map((node) => node.remove()));
    if (classes) rmSync(classes, { recursive: true, force: true });
  };
  try {
    for (const [index, node] of nodes.entries()) {
      const defaults = defaultProperties(index, brokers, controllers);
      const own = typeof properties === 'function' ? properties(defaults) : properties;
      await node.format({ ...defaults, ...own }, formatArguments);
    }
    await Promise.all(nodes.map((node) => node.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return { brokers, nodes, stop };
}
