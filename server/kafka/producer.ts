import { check } from './broker-error.ts';
import { type Cluster, leaderOf, type Topic } from './cluster.ts';
import { REQUEST_TIMEOUT_MS } from './link.ts';
import { produce } from './own-calls.ts';
import { signBatch } from './record-batch.ts';

const MAX_QUEUED_BYTES = 4 << 20;
const MAX_ROUND_BYTES = 16 << 20;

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

export const destinationOf = ({ topic, partition }: SealedBatch): string => `${topic.name}/${partition}`;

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
  for (const { errorCode, topic } of results) check('Produce', errorCode, topic);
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
  private gathering: SealedBatch[] | undefined;
  private queuedBytes = 0;
  private hasFailed = false;

  constructor(protected readonly cluster: Cluster) {}

  send(batch: SealedBatch): void {
    this.queuedBytes += batch.bytes.length;
    if (!this.gathering) {
      const batches: SealedBatch[] = [];
      this.next(async () => {
        if (this.gathering === batches) this.gathering = undefined;
        await this.write(batches);
        for (const { bytes } of batches) this.queuedBytes -= bytes.length;
      }).catch(() => {
        this.hasFailed = true;
      });
      this.gathering = batches;
    }
    this.gathering.push(batch);
  }

  async ready(): Promise<void> {
    if (this.hasFailed || this.queuedBytes > MAX_QUEUED_BYTES) await this.steps;
  }

  /** Runs a step after all that was sent so far, and before all that is sent later. */
  next<Result>(step: () => Promise<Result>): Promise<Result> {
    this.gathering = undefined;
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
      await this.writeRound([...round.values()]);
    }
  }

  protected async writeRound(batches: SealedBatch[]): Promise<void> {
    for (const { bytes } of batches) signBatch(bytes);
    await sendBatches(this.cluster, null, batches);
  }
}
