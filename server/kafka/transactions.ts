import { Code, check, retryOn } from './broker-error.ts';
import {
  addOffsetsToTxn,
  addPartitionsToTxn,
  endTxn,
  initProducerId,
  type MemberIdentity,
  type ProducerIdentity,
} from './calls.ts';
import type { Cluster } from './cluster.ts';
import type { Exchange } from './kafkajs.ts';
import { commitOffsets, type GroupOffset } from './own-calls.ts';
import { destinationOf, Producer, type SealedBatch, sendBatches } from './producer.ts';
import { signBatch } from './record-batch.ts';

/** How long a dead worker's transaction can block readers when no other worker is there to end it. */
export const TRANSACTION_TIMEOUT_MS = 10_000;

/** The previous transaction's markers are still being written, or the coordinator has just moved here. */
const NOT_YET = [Code.concurrentTransactions, Code.coordinatorLoading];

/** Takes a new epoch, which aborts the id's open transaction and locks out whoever held it. */
export function takeEpoch(cluster: Cluster, transactionalId: string): Promise<[ProducerIdentity, coordinator: string]> {
  return retryOn([...NOT_YET, Code.coordinatorNotAvailable, Code.notCoordinator], async () => {
    const coordinator = await cluster.coordinator('transaction', transactionalId);
    const request = initProducerId({ transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS });
    const { errorCode, producerId, producerEpoch } = await cluster.link(coordinator).send(request);
    check('InitProducerId', errorCode, transactionalId);
    return [{ transactionalId, producerId, producerEpoch }, coordinator];
  });
}

export interface GroupPositions {
  coordinator: string;
  member: MemberIdentity;
  topic: string;
  positions: ReadonlyMap<number, GroupOffset>;
}

/** A producer for one epoch. What it sends is hidden from readers until `end`. */
export class Transactions extends Producer {
  private readonly sequences = new Map<string, number>();
  /** The partitions of the open transaction. */
  private readonly added = new Set<string>();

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
      // Offsets first: a member that has been expelled is refused before it can hold up the checkpoints' readers.
      await this.sendOffsets(group);
      await this.write(batches);
      await this.end();
    });
  }

  async sendOffsets({ coordinator, member, topic, positions }: GroupPositions): Promise<void> {
    await this.call(this.coordinator, addOffsetsToTxn({ ...this.identity, groupId: member.groupId }), member.groupId);
    await this.call(coordinator, commitOffsets(this.identity, member, topic, positions), member.groupId);
  }

  async end(): Promise<void> {
    const { identity } = this;
    await this.call(this.coordinator, endTxn({ ...identity, transactionResult: true }), identity.transactionalId);
    this.added.clear();
  }

  protected override async writeRound(batches: SealedBatch[]): Promise<void> {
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
    await retryOn(NOT_YET, async () => {
      const reply = await this.cluster.link(this.coordinator).send(addPartitionsToTxn({ ...this.identity, topics }));
      const failures = reply.errors
        .flatMap(({ topic, partitionErrors }) => partitionErrors.map(({ errorCode }) => ({ topic, errorCode })))
        .filter(({ errorCode }) => errorCode !== 0);
      const cause = failures.find(({ errorCode }) => errorCode !== Code.operationNotAttempted) ?? failures[0];
      if (cause) check('AddPartitionsToTxn', cause.errorCode, cause.topic);
    });
    for (const batch of batches) this.added.add(destinationOf(batch));
  }

  private call(address: string, exchange: Exchange<{ errorCode: number }>, subject: string): Promise<void> {
    return retryOn(NOT_YET, async () => {
      const { errorCode } = await this.cluster.link(address).send(exchange);
      check(exchange.request.apiName, errorCode, subject);
    });
  }
}
