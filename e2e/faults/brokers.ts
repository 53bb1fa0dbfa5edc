import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import { QUICK_JAVA, type TestNode } from '../support/cluster.ts';
import type { Rig } from '../support/rig.ts';
import { waitFor } from '../support/wait-for.ts';
import { BrokerProxy } from './proxy.ts';
import { Wire } from './wire.ts';

const NODES = 3;
/** Shorter than Kafka's nine seconds, so that more faults fit in a run. */
export const BROKER_SESSION_MS = 4000;

const PROPERTIES = {
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT',
  'broker.session.timeout.ms': BROKER_SESSION_MS,
  'broker.heartbeat.interval.ms': 500,
  // A broker that has come back takes its partitions again, so leaders also move between live brokers.
  'leader.imbalance.check.interval.seconds': 10,
};

interface Listing {
  topics: { partitions: { isrs: unknown[] }[] }[];
}

/** Three brokers with replication 3, or fewer. Instances reach them through proxies; the rig's judge and load go directly. */
export class Brokers {
  private constructor(
    private readonly rig: Rig,
    readonly nodes: TestNode[],
    readonly proxied: string[],
    readonly wire: Wire,
  ) {}

  static async start(rig: Rig, version: string | undefined, count = NODES): Promise<Brokers> {
    const wire = new Wire();
    const ports = await freePorts(count);
    const proxied = await Promise.all(
      ports.map((port, node) => new BrokerProxy(port, (request) => wire.inspect(node, request), wire).listen()),
    );
    const { nodes } = await rig.ownKafka({
      version,
      nodes: count,
      javaOptions: QUICK_JAVA,
      properties(defaults) {
        const node = Number(defaults['node.id']) - 1;
        const [direct] = String(defaults.listeners).split(',');
        return {
          ...PROPERTIES,
          listeners: `${defaults.listeners},PROXIED://127.0.0.1:${ports[node]}`,
          'advertised.listeners': `${direct},PROXIED://${proxied[node]}`,
        };
      },
    });
    return new Brokers(rig, nodes, proxied, wire);
  }

  /** Waits until every replica has caught up, after which the cluster can lose a broker again. */
  async healed(): Promise<void> {
    await waitFor(
      async (): Promise<Listing> => JSON.parse(await this.rig.kcat(['-L', '-J'])),
      ({ topics }) =>
        topics.every(({ partitions }) => partitions.every(({ isrs }) => isrs.length === this.nodes.length)),
    );
  }
}
