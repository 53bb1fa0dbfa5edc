import { isDeepStrictEqual } from 'node:util';
import { addressOf } from '../../shared/address.ts';
import type { Connection } from '../../shared/connection.ts';
import { BrokerError, Code, check, retryOn } from './broker-error.ts';
import { findCoordinator } from './calls.ts';
import type { Exchange } from './kafkajs.ts';
import { closedByUs, diagnose, Link } from './link.ts';
import { metadata } from './own-calls.ts';

export interface Topic {
  name: string;
  id: string;
  /** The address of each partition's leader; undefined while it has none. */
  leaders: (string | undefined)[];
  /** Each partition's leader epoch, which rises with every election. */
  epochs: number[];
}

/** Each kind has its own link to a broker, so that none waits behind another. */
type Traffic = 'control' | 'data' | 'group';

const COORDINATOR_TYPES = { group: 0, transaction: 1 };

/** How long a broker may keep us waiting before the next one is asked as well. */
const ASK_NEXT_AFTER_MS = 1000;

export function leaderOf(topic: Topic, partition: number): string {
  const leader = topic.leaders[partition];
  if (!leader) throw new BrokerError('Metadata', Code.leaderNotAvailable, topic.name);
  return leader;
}

/** Finds brokers and keeps links to them. Closing it ends every call that is under way. */
export class Cluster {
  private readonly links = new Map<string, Link>();
  /** The one that answered last comes first. */
  private addresses: string[];
  private controller: string | undefined;
  private closed = false;

  constructor(readonly connection: Connection) {
    this.addresses = connection.brokers;
  }

  link(address: string, traffic: Traffic = 'control'): Link {
    if (this.closed) throw closedByUs();
    const key = `${traffic} ${address}`;
    let link = this.links.get(key);
    if (!link || link.isBroken) {
      link = new Link(address, this.connection);
      this.links.set(key, link);
    }
    return link;
  }

  /** For calls that any broker can answer, and that may be repeated. */
  askAny<Reply>(exchange: Exchange<Reply>): Promise<Reply> {
    const candidates = [...this.addresses];
    return new Promise((resolve, reject) => {
      const failures: unknown[] = [];
      let asked = 0;
      let answered = false;
      let timer: NodeJS.Timeout | undefined;
      const askNext = async () => {
        clearTimeout(timer);
        const address = candidates[asked];
        if (answered || !address) return;
        if (++asked < candidates.length) timer = setTimeout(askNext, ASK_NEXT_AFTER_MS);
        try {
          resolve(await this.link(address).send(exchange));
          if (!answered) this.addresses = [...new Set([address, ...this.addresses])];
          answered = true;
          clearTimeout(timer);
        } catch (error) {
          if (failures.push(error) === candidates.length) reject(await diagnose(failures, this.connection));
          else askNext();
        }
      };
      askNext();
    });
  }

  /** As the broker at `address` knows it, or else as any does. */
  async topic(name: string, address?: string): Promise<Topic> {
    const request = metadata([name]);
    const { brokers, controller, topics } = await (address ? this.link(address).send(request) : this.askAny(request));
    const addresses = new Map(brokers.map((broker) => [broker.nodeId, addressOf(broker)]));
    this.addresses = [...new Set([...this.addresses, ...addresses.values()])];
    this.controller = addresses.get(controller);

    const { errorCode, id, partitions } = topics[0]!;
    check('Metadata', errorCode, name);
    const leaders = partitions.sort((a, b) => a.partition - b.partition).map(({ leader }) => addresses.get(leader));
    return { name, id, leaders, epochs: partitions.map(({ epoch }) => epoch) };
  }

  /** Fails if any broker that answers knows the topic by another id or with other leaders. */
  async confirm({ name, id, leaders }: Topic): Promise<void> {
    const views = await Promise.all(this.addresses.map((address) => this.topic(name, address).catch(() => undefined)));
    if (views.some((view) => view && (view.id !== id || !isDeepStrictEqual(view.leaders, leaders)))) {
      throw new BrokerError('Metadata', Code.notLeader, name);
    }
  }

  /** The topics that this client may see. */
  async topicNames(): Promise<string[]> {
    const { topics } = await this.askAny(metadata(null));
    return topics.map(({ name }) => name).sort();
  }

  controllerLink(): Link {
    return this.link(this.controller ?? this.addresses[0]!);
  }

  /** The address of the broker in charge of a group or a transactional id. */
  coordinator(type: keyof typeof COORDINATOR_TYPES, id: string): Promise<string> {
    return retryOn([Code.coordinatorNotAvailable, Code.coordinatorLoading], async () => {
      const reply = await this.askAny(findCoordinator({ groupId: id, coordinatorType: COORDINATOR_TYPES[type] }));
      check('FindCoordinator', reply.errorCode, id);
      return addressOf(reply.coordinator);
    });
  }

  async groupLink(groupId: string): Promise<Link> {
    return this.link(await this.coordinator('group', groupId));
  }

  /** Another cluster object that shares what this one knows, but no socket. */
  fork(): Cluster {
    return new Cluster({ ...this.connection, brokers: this.addresses });
  }

  close(): void {
    this.closed = true;
    for (const link of this.links.values()) link.close();
  }
}

export async function withCluster<Result>(
  connection: Connection,
  use: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const cluster = new Cluster(connection);
  return use(cluster).finally(() => cluster.close());
}
