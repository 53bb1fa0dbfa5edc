import { pause } from '../base/backoff.ts';
import { noteRefusedStamp } from './admin.ts';
import { Allowance } from './allowance.ts';
import { Code, check, retryOn } from './broker-error.ts';
import {
  addOffsetsToTxn,
  addPartitionsToTxn,
  endTxn,
  initProducerId,
  type MemberIdentity,
  type ProducerIdentity,
} from './calls.ts';
import { type Cluster, leaderOf, type Topic } from './cluster.ts';
import type { Exchange } from './kafkajs.ts';
import { type Link, REQUEST_TIMEOUT_MS } from './link.ts';
import { commitOffsets, type GroupOffset, produce } from './own-calls.ts';
import { signBatch } from './record-batch.ts';

const MAX_QUEUED_BYTES = 4 << 20;
const MAX_ROUND_BYTES = 16 << 20;
const LEAST_QUEUED_BYTES = 128 << 10;
/** How long the queue may take to send. A transaction holds up to four times as much, and must not time out. */
const QUEUE_MS = 1250;

/** What a sink needs to write inside a worker's transaction. */
export interface KafkaTransaction {
  cluster: Cluster;
  producer: Producer;
}

export interface SealedBatch {
  topic: Topic;
  partition: number;
  bytes: Buffer;
}

const destinationOf = ({ topic, partition }: SealedBatch): string => `${topic.name}/${partition}`;

/** Sends signed batches, at most one for each partition, to their leaders. Resolves to the offsets that they got. */
export async function sendBatches(
  cluster: Cluster,
  transactionalId: string | null,
  batches: SealedBatch[],
): Promise<number[]> {
  const leaders = batches.map(({ topic, partition }) => leaderOf(topic, partition));
  const replies = await Promise.all(
    [...new Set(leaders)].map((leader) => {
      const own = batches.filter((_, index) => leaders[index] === leader);
      const outgoing = own.map((batch) => ({ ...batch, topic: batch.topic.name }));
      return cluster.link(leader, 'data').send(produce(transactionalId, outgoing, REQUEST_TIMEOUT_MS));
    }),
  );
  const results = replies.flatMap((reply) => reply.results);
  for (const { errorCode, topic } of results) {
    if (errorCode === Code.invalidTimestamp) noteRefusedStamp(topic);
    check('Produce', errorCode, topic);
  }
  return results.map(({ offset }) => offset);
}

/**
 * Writes batches in the background, in order for each partition. Nothing is ever sent twice: after a failure every
 * later step fails too, and the owner starts again from what was committed.
 */
export class Producer {
  /** Every step waits for the one before it. */
  private steps: Promise<unknown> = Promise.resolve();
  /** The batches of the last step, while it has not begun. */
  private pending: SealedBatch[] | undefined;
  private queuedBytes = 0;
  private hasFailed = false;
  private readonly allowance = new Allowance(LEAST_QUEUED_BYTES, QUEUE_MS);
  private throttledUntil = 0;

  constructor(protected readonly cluster: Cluster) {}

  /** How much can be sent in about a second. A writer that gathers more endangers its transaction. */
  get allowedBytes(): number {
    return this.allowance.bytes;
  }

  send(batch: SealedBatch): void {
    this.queuedBytes += batch.bytes.length;
    if (!this.pending) {
      const batches: SealedBatch[] = [];
      this.next(async () => {
        if (this.pending === batches) this.pending = undefined;
        await this.write(batches);
        for (const { bytes } of batches) this.queuedBytes -= bytes.length;
      }).catch(() => {
        this.hasFailed = true;
      });
      this.pending = batches;
    }
    this.pending.push(batch);
  }

  async ready(): Promise<void> {
    if (this.hasFailed || this.queuedBytes > Math.min(MAX_QUEUED_BYTES, this.allowedBytes)) await this.steps;
    await this.sitOutThrottle();
  }

  /** Runs a step after all that was sent so far, and before all that is sent later. */
  next<Result>(step: () => Promise<Result>): Promise<Result> {
    this.pending = undefined;
    const result = this.steps.then(step);
    this.steps = result;
    return result;
  }

  protected async write(batches: SealedBatch[]): Promise<void> {
    for (let left = batches; left.length > 0; ) {
      const round = new Map<string, SealedBatch>();
      let bytes = 0;
      left = left.filter((batch) => {
        if (round.has(destinationOf(batch)) || bytes > MAX_ROUND_BYTES) return true;
        round.set(destinationOf(batch), batch);
        bytes += batch.bytes.length;
        return false;
      });
      const sent = [...round.values()];
      await this.writeRound(sent);
      this.allowance.noteTransfer(bytes);
      this.throttledUntil = Math.max(this.throttledUntil, ...this.linksFor(sent).map((link) => link.throttledUntil));
    }
  }

  protected linksFor(batches: SealedBatch[]): Link[] {
    const leaders = new Set(batches.map(({ topic, partition }) => leaderOf(topic, partition)));
    return [...leaders].map((leader) => this.cluster.link(leader, 'data'));
  }

  protected async sitOutThrottle(): Promise<void> {
    const leftMs = this.throttledUntil - performance.now();
    if (leftMs > 0) await pause(leftMs);
  }

  protected async writeRound(batches: SealedBatch[]): Promise<void> {
    for (const { bytes } of batches) signBatch(bytes);
    await sendBatches(this.cluster, null, batches);
  }
}

/** How long a dead worker's transaction can block readers when no other worker is there to end it. */
export const TRANSACTION_TIMEOUT_MS = 10_000;

/** A transaction that has been open for this long waits for no throttle. */
const THROTTLE_PATIENCE_MS = TRANSACTION_TIMEOUT_MS / 2;

/** The previous transaction's markers are still being written, or the coordinator has just moved here. */
const COORDINATOR_BUSY = [Code.concurrentTransactions, Code.coordinatorLoading];

/** Takes a new epoch, which aborts the id's open transaction and locks out whoever held it. */
export function takeEpoch(cluster: Cluster, transactionalId: string): Promise<[ProducerIdentity, coordinator: string]> {
  return retryOn([...COORDINATOR_BUSY, Code.coordinatorNotAvailable, Code.notCoordinator], async () => {
    const coordinator = await cluster.coordinator('transaction', transactionalId);
    const request = initProducerId({ transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS });
    const { producerId, producerEpoch } = await cluster.link(coordinator).sendChecked(request, transactionalId);
    return [{ transactionalId, producerId, producerEpoch }, coordinator];
  });
}

export interface GroupPositions {
  coordinator: string;
  member: MemberIdentity;
  topic: string;
  positions: ReadonlyMap<number, GroupOffset>;
}

/** A producer for one epoch. What it sends is hidden from readers until `commit`. */
export class Transactions extends Producer {
  private readonly sequences = new Map<string, number>();
  /** The partitions of the open transaction. */
  private readonly added = new Set<string>();
  private openedAt: number | undefined;

  constructor(
    cluster: Cluster,
    private readonly identity: ProducerIdentity,
    private readonly coordinator: string,
  ) {
    super(cluster);
  }

  /** Commits all that was sent before the call, with the batches and positions that `closing` brings. */
  commit(closing: Promise<{ batches: SealedBatch[]; group: GroupPositions }>): Promise<void> {
    closing.catch(() => {});
    return this.next(async () => {
      const { batches, group } = await closing;
      await this.begin();
      // Offsets first: a member that has been expelled is refused before it can hold up the checkpoints' readers.
      await this.sendOffsets(group);
      await this.write(batches);
      await this.end();
    });
  }

  /** For a writer that is in no group, and is fenced by its epoch alone. Writes one list after another, and commits. */
  commitWithoutGroup(...lists: SealedBatch[][]): Promise<void> {
    return this.next(async () => {
      for (const batches of lists) await this.write(batches);
      await this.end();
    });
  }

  /** Waiting for a quota costs nothing between two transactions. */
  private async begin(): Promise<number> {
    if (this.openedAt === undefined) await this.sitOutThrottle();
    this.openedAt ??= performance.now();
    return this.openedAt;
  }

  private async sendOffsets({ coordinator, member, topic, positions }: GroupPositions): Promise<void> {
    await this.call(this.coordinator, addOffsetsToTxn({ ...this.identity, groupId: member.groupId }), member.groupId);
    await this.call(coordinator, commitOffsets(this.identity, member, topic, positions), member.groupId);
  }

  private async end(): Promise<void> {
    const { identity } = this;
    await this.call(this.coordinator, endTxn({ ...identity, transactionResult: true }), identity.transactionalId);
    this.added.clear();
    this.openedAt = undefined;
  }

  protected override async writeRound(batches: SealedBatch[]): Promise<void> {
    const latest = (await this.begin()) + THROTTLE_PATIENCE_MS;
    // A throttle holds up one socket. The rest goes over a new one, and the wait is made up for after the commit:
    // a transaction that timed out would be written again, and take more of the quota.
    for (const link of this.linksFor(batches)) if (link.throttledUntil > latest) link.close();
    await this.addPartitions(batches.filter((batch) => !this.added.has(destinationOf(batch))));
    for (const batch of batches) {
      const destination = destinationOf(batch);
      this.sequences.set(destination, signBatch(batch.bytes, this.identity, this.sequences.get(destination) ?? 0));
    }
    await sendBatches(this.cluster, this.identity.transactionalId, batches);
  }

  private async addPartitions(batches: SealedBatch[]): Promise<void> {
    if (batches.length === 0) return;
    const topics = [...new Set(batches.map(({ topic }) => topic.name))].map((name) => ({
      topic: name,
      partitions: batches.filter(({ topic }) => topic.name === name).map(({ partition }) => partition),
    }));
    await retryOn(COORDINATOR_BUSY, async () => {
      const reply = await this.cluster.link(this.coordinator).send(addPartitionsToTxn({ ...this.identity, topics }));
      const failures = reply.errors
        .flatMap(({ topic, partitionErrors }) => partitionErrors.map(({ errorCode }) => ({ topic, errorCode })))
        .filter(({ errorCode }) => errorCode !== 0);
      const cause = failures.find(({ errorCode }) => errorCode !== Code.operationNotAttempted) ?? failures[0];
      if (cause) check('AddPartitionsToTxn', cause.errorCode, cause.topic);
    });
    for (const batch of batches) this.added.add(destinationOf(batch));
  }

  private call(address: string, exchange: Exchange<{ errorCode: number }>, subject: string): Promise<unknown> {
    return retryOn(COORDINATOR_BUSY, () => this.cluster.link(address).sendChecked(exchange, subject));
  }
}
