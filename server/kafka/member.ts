// Membership of a consumer group: assigning the partitions, joining, and keeping a session alive.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../../shared/connection.ts';
import { offsetsOf } from './admin.ts';
import { Code, check, retryOn } from './broker-error.ts';
import { heartbeat, type JoinedMember, joinGroup, leaveGroup, type MemberIdentity, syncGroup } from './calls.ts';
import { Cluster, type Topic, withCluster } from './cluster.ts';
import { MemberAssignment, MemberMetadata } from './kafkajs.ts';
import { fetchOffsets, type GroupOffset } from './own-calls.ts';
import { type GroupPositions, TRANSACTION_TIMEOUT_MS, Transactions, takeEpoch } from './producer.ts';
import { shareOut } from './shares.ts';

/** What a member tells the leader. */
interface Subscription {
  /** How many partitions it sees. A new count is new metadata, which makes Kafka rebalance. */
  partitions: number;
  /** The members of the last generation that it was in. */
  peers: string[];
  /** Whether one worker must have every partition, as when it writes files. */
  exclusive: boolean;
  /** Whether it had partitions last time. */
  incumbent: boolean;
}

/** What the leader tells a member. */
interface Share {
  partitions: number[];
  /** How many partitions were shared out. */
  total: number;
  members: string[];
}

const toJson = (value: unknown) => Buffer.from(JSON.stringify(value));

// Both are wrapped in the standard consumer protocol, so that people's lag tools can show who owns what.
const encodeSubscription = (topic: string, subscription: Subscription): Buffer =>
  MemberMetadata.encode({ version: 0, topics: [topic], userData: toJson(subscription) });

const decodeShare = (bytes: Buffer): Share => JSON.parse(MemberAssignment.decode(bytes).userData.toString());

/** The leader's work: every member's share, and the names of those that have gone since the last time. */
function assign(topic: string, joined: JoinedMember[], sizes: Map<number, number>) {
  const subscribers = joined
    .map(({ memberId, groupInstanceId, memberMetadata }) => {
      const subscription: Subscription = JSON.parse(MemberMetadata.decode(memberMetadata).userData.toString());
      return { memberId, name: groupInstanceId, ...subscription };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const members = subscribers.map(({ name }) => name);
  const total = Math.max(0, ...subscribers.map(({ partitions }) => partitions));
  const owners = subscribers.some(({ exclusive }) => exclusive)
    ? [subscribers.find(({ incumbent }) => incumbent) ?? subscribers[0]]
    : subscribers;
  const all = Array.from({ length: total }, (_, partition) => partition);
  const ownerOf = shareOut(
    all.map((partition) => sizes.get(partition) ?? 0),
    owners.length,
  );

  const groupAssignment = subscribers.map((subscriber) => {
    const partitions = all.filter((partition) => owners[ownerOf[partition]!] === subscriber);
    const userData = toJson({ partitions, total, members } satisfies Share);
    const memberAssignment = MemberAssignment.encode({ version: 0, assignment: { [topic]: partitions }, userData });
    return { memberId: subscriber.memberId, memberAssignment };
  });
  const departed = [...new Set(subscribers.flatMap(({ peers }) => peers))].filter((name) => !members.includes(name));
  return { groupAssignment, departed };
}

/** Sizes only even out the load, so a broker that is slow or away must not hold up the group. */
const SIZES_WAIT_MS = 250;
/** Smaller differences are chance, and would only move partitions from one rebalance to the next. */
const SIZE_STEP = 10_000;

/** Roughly how many records each partition holds. Empty if that cannot be learnt at once. */
async function sizesOf(cluster: Cluster, topic: Topic): Promise<Map<number, number>> {
  const asked = Promise.all([offsetsOf(cluster, topic, 'first'), offsetsOf(cluster, topic, 'written')]);
  const [first, ends = []] = (await Promise.race([asked.catch(() => undefined), sleep(SIZES_WAIT_MS)])) ?? [];
  return new Map(
    [...ends].map(([partition, end]) => [partition, Math.floor((end - first!.get(partition)!) / SIZE_STEP)]),
  );
}

/** Heartbeats are how a rebalance is noticed. They start fast, since rebalances come in a row while workers start. */
const HEARTBEAT_MS = { first: 100, growth: 1.2, last: 1000 };
/** A broker looks for transactions that have timed out every ten seconds. */
const LONGEST_PENDING_MS = TRANSACTION_TIMEOUT_MS + 15_000;

/** One share of the partitions under one generation and one epoch. A failed heartbeat ends it. */
export class Session {
  transactions!: Transactions;
  /** What the group had committed for the share when the session began. */
  offsets = new Map<number, GroupOffset>();
  private readonly closing = new AbortController();
  private readonly ending = new AbortController();
  /** Aborts, with the cause, when the partitions must be handed back. A commit is still accepted during a rebalance. */
  readonly ended: AbortSignal = this.ending.signal;

  constructor(
    readonly cluster: Cluster,
    private readonly coordinator: string,
    readonly member: MemberIdentity,
    private readonly topic: string,
    readonly share: Share,
  ) {
    this.sendHeartbeats().catch((error) => this.ending.abort(error));
  }

  async begin(transactionalId: string): Promise<void> {
    const { cluster, member, share, topic } = this;
    this.transactions = new Transactions(cluster, ...(await takeEpoch(cluster, transactionalId)));
    if (share.partitions.length === 0) return;
    const awaitStableOffsets = async () => {
      this.ended.throwIfAborted();
      const request = fetchOffsets(member.groupId, topic, share.partitions, true);
      this.offsets = (await cluster.link(this.coordinator).sendChecked(request, member.groupId)).offsets;
    };
    await retryOn([Code.unstableOffsets, Code.coordinatorLoading], awaitStableOffsets, LONGEST_PENDING_MS);
  }

  /** Positions as the group records them, under the generation that this session was given. */
  groupPositions(positions: ReadonlyMap<number, GroupOffset>): GroupPositions {
    return { coordinator: this.coordinator, member: this.member, topic: this.topic, positions };
  }

  close(): void {
    this.closing.abort();
    this.cluster.close();
  }

  private async sendHeartbeats(): Promise<void> {
    const { member } = this;
    const request = heartbeat({ ...member, groupGenerationId: member.generationId });
    const { first, growth, last } = HEARTBEAT_MS;
    for (let pauseMs = first; ; pauseMs = Math.min(last, pauseMs * growth)) {
      await sleep(pauseMs, undefined, { signal: this.closing.signal });
      await this.cluster.link(this.coordinator, 'group').sendChecked(request, member.groupId);
    }
  }
}

/** The least that brokers accept by default. A worker that never returns holds its partitions for this long. */
const SESSION_TIMEOUT_MS = 6000;
const REBALANCE_TIMEOUT_MS = 15_000;

interface GroupPlan {
  connection: Connection;
  groupId: string;
  /** Survives restarts, so a worker that comes back gets its partitions at once and ends its own open transaction. */
  name: string;
  /** The topic whose partitions are shared out. */
  topic: string;
  exclusive: boolean;
}

/** One worker's place in the consumer group, over any number of sessions. */
export class Member {
  private memberId = '';
  private share: Share | undefined;

  constructor(private readonly plan: GroupPlan) {}

  /**
   * Joins, takes a new epoch, and waits until no earlier owner of its partitions can still commit. Only after that
   * may checkpoints be read. The session closes when `signal` aborts during the wait.
   */
  async join(signal: AbortSignal): Promise<Session> {
    const { connection, groupId, name, topic } = this.plan;
    const cluster = new Cluster(connection);
    const disconnect = () => cluster.close();
    let session: Session | undefined;
    signal.addEventListener('abort', disconnect);
    try {
      const source = await cluster.topic(topic);
      const coordinator = await cluster.coordinator('group', groupId);
      const { member, share, departed } = await retryOn(
        [Code.rebalancing, Code.unknownMember, Code.coordinatorLoading],
        () => this.rebalance(cluster, coordinator, source),
      );
      session = new Session(cluster, coordinator, member, topic, share);
      // Otherwise their open transactions would hide the outputs from readers until they time out.
      await Promise.all(departed.map((peer) => takeEpoch(cluster, transactionalId(groupId, peer))));
      this.share = share;
      await session.begin(transactionalId(groupId, name));
      return session;
    } catch (error) {
      session?.close();
      disconnect();
      throw error;
    } finally {
      signal.removeEventListener('abort', disconnect);
    }
  }

  /** Hands the partitions over at once. If it fails, the others take them after the session time-out. */
  async leave(): Promise<void> {
    if (!this.memberId) return;
    const { connection, groupId, name } = this.plan;
    const request = leaveGroup({ groupId, memberId: this.memberId, groupInstanceId: name });
    await withCluster(connection, async (cluster) => (await cluster.groupLink(groupId)).send(request));
  }

  private async rebalance(cluster: Cluster, coordinator: string, source: Topic) {
    const { groupId, name, topic, exclusive } = this.plan;
    const partitions = source.leaders.length;
    const link = cluster.link(coordinator, 'group');
    const waitMs = REBALANCE_TIMEOUT_MS + SESSION_TIMEOUT_MS;
    const incumbent = Boolean(this.share?.partitions.length);
    const metadata = encodeSubscription(topic, { partitions, peers: this.share?.members ?? [], exclusive, incumbent });
    const request = joinGroup({
      groupId,
      memberId: this.memberId,
      groupInstanceId: name,
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      protocolType: 'consumer',
      groupProtocols: [{ name: 'sidestream', metadata }],
    });
    const joined = await link.send(request, waitMs);
    // Only here: if any error cleared the id, two instances with one name would keep taking it from each other.
    if (joined.errorCode === Code.unknownMember) this.memberId = '';
    check('JoinGroup', joined.errorCode, groupId);
    this.memberId = joined.memberId;

    const member = { groupId, memberId: joined.memberId, groupInstanceId: name, generationId: joined.generationId };
    // Only the leader is given the members.
    const sizes = joined.members.length > 1 ? await sizesOf(cluster, source) : new Map();
    const { groupAssignment, departed } = assign(topic, joined.members, sizes);
    const synced = await link.sendChecked(syncGroup({ ...member, groupAssignment }), groupId, waitMs);
    return { member, share: decodeShare(synced.memberAssignment), departed };
  }
}

export const transactionalId = (groupId: string, worker: string): string => `${groupId}.${worker}`;
