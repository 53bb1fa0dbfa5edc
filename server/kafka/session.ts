import { setTimeout as sleep } from 'node:timers/promises';
import type { Share } from './assignor.ts';
import { Code, check, retryOn } from './broker-error.ts';
import { heartbeat, type MemberIdentity } from './calls.ts';
import type { Cluster } from './cluster.ts';
import { fetchOffsets, type GroupOffset } from './own-calls.ts';
import { type GroupPositions, TRANSACTION_TIMEOUT_MS, Transactions, takeEpoch } from './transactions.ts';

/** Also how long it can take to notice a rebalance. One is most likely just after another, as workers start. */
const HEARTBEAT_MS = { first: 100, growth: 1.2, last: 1000 };
/** A broker looks for transactions that have timed out every ten seconds. */
const LONGEST_PENDING_MS = TRANSACTION_TIMEOUT_MS + 15_000;

/** One share of the partitions under one generation and one epoch. Any doubt ends it. */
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
    this.beat().catch((error) => this.ending.abort(error));
  }

  async begin(transactionalId: string): Promise<void> {
    const { cluster, member, share, topic } = this;
    this.transactions = new Transactions(cluster, ...(await takeEpoch(cluster, transactionalId)));
    if (share.partitions.length === 0) return;
    const awaitStableOffsets = async () => {
      this.ended.throwIfAborted();
      const request = fetchOffsets(member.groupId, topic, share.partitions, true);
      const { errorCode, offsets } = await cluster.link(this.coordinator).send(request);
      check('OffsetFetch', errorCode, member.groupId);
      this.offsets = offsets;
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

  private async beat(): Promise<void> {
    const { member } = this;
    const request = heartbeat({ ...member, groupGenerationId: member.generationId });
    const { first, growth, last } = HEARTBEAT_MS;
    for (let pauseMs = first; ; pauseMs = Math.min(last, pauseMs * growth)) {
      await sleep(pauseMs, undefined, { signal: this.closing.signal });
      const { errorCode } = await this.cluster.link(this.coordinator, 'group').send(request);
      check('Heartbeat', errorCode, member.groupId);
    }
  }
}
