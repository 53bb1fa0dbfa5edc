import type { Connection } from '../../shared/connection.ts';
import { assign, decodeShare, encodeApplication, type Share } from './assignor.ts';
import { Code, check, retryOn } from './broker-error.ts';
import { joinGroup, leaveGroup, syncGroup } from './calls.ts';
import { Cluster, withCluster } from './cluster.ts';
import { Session } from './session.ts';
import { takeEpoch } from './transactions.ts';

/** The least that brokers accept by default. A worker that never returns holds its partitions for this long. */
const SESSION_TIMEOUT_MS = 6000;
const REBALANCE_TIMEOUT_MS = 15_000;

export interface GroupPlan {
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
    const hangUp = () => cluster.close();
    let session: Session | undefined;
    signal.addEventListener('abort', hangUp);
    try {
      const { leaders } = await cluster.topic(topic);
      const coordinator = await cluster.coordinator('group', groupId);
      const { member, share, departed } = await retryOn(
        [Code.rebalancing, Code.unknownMember, Code.coordinatorLoading],
        () => this.rebalance(cluster, coordinator, leaders.length),
      );
      session = new Session(cluster, coordinator, member, topic, share);
      // Otherwise their open transactions would hide the outputs from readers until they time out.
      await Promise.all(departed.map((peer) => takeEpoch(cluster, transactionalId(groupId, peer))));
      this.share = share;
      await session.begin(transactionalId(groupId, name));
      return session;
    } catch (error) {
      session?.close();
      hangUp();
      throw error;
    } finally {
      signal.removeEventListener('abort', hangUp);
    }
  }

  /** Hands the partitions over at once. If it fails, the others take them after the session time-out. */
  async leave(): Promise<void> {
    if (!this.memberId) return;
    const { connection, groupId, name } = this.plan;
    const request = leaveGroup({ groupId, memberId: this.memberId, groupInstanceId: name });
    await withCluster(connection, async (cluster) =>
      cluster.link(await cluster.coordinator('group', groupId)).send(request),
    );
  }

  private async rebalance(cluster: Cluster, coordinator: string, partitions: number) {
    const { groupId, name, topic, exclusive } = this.plan;
    const link = cluster.link(coordinator, 'group');
    const waitMs = REBALANCE_TIMEOUT_MS + SESSION_TIMEOUT_MS;
    const incumbent = Boolean(this.share?.partitions.length);
    const metadata = encodeApplication(topic, { partitions, peers: this.share?.members ?? [], exclusive, incumbent });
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
    // Joining without an id after just any error would take the name back from a twin, and so on for ever.
    if (joined.errorCode === Code.unknownMember) this.memberId = '';
    check('JoinGroup', joined.errorCode, groupId);
    this.memberId = joined.memberId;

    const member = { groupId, memberId: joined.memberId, groupInstanceId: name, generationId: joined.generationId };
    const { groupAssignment, departed } = assign(topic, joined.members);
    const synced = await link.send(syncGroup({ ...member, groupAssignment }), waitMs);
    check('SyncGroup', synced.errorCode, groupId);
    return { member, share: decodeShare(synced.memberAssignment), departed };
  }
}

export const transactionalId = (groupId: string, worker: string): string => `${groupId}.${worker}`;
