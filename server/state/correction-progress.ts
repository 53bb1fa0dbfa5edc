// A correction's progress is a record in the state topic, written in the same transaction as its records.
import { fromStored, toStored } from '../base/stored-format.ts';
import { offsetsOf } from '../kafka/admin.ts';
import type { Cluster, Topic } from '../kafka/cluster.ts';
import { type SealedBatch, Transactions, takeEpoch } from '../kafka/producer.ts';
import { RecordWriter } from '../kafka/records.ts';
import { readTexts } from '../kafka/text-topic.ts';
import type { Correction, CorrectionProgress } from '../model/correction.ts';
import type { Plan } from '../model/plan.ts';
import { groupOf, ownTopicsOf, topicInUse } from './topics.ts';

const PARTITION = 0;

/** It does not begin with the run, as the keys of checkpoints do, so workers pass over it. */
const keyOf = ({ run, id }: Correction) => `correction/${run}/${id}`;

const stateTopicOf = (cluster: Cluster, plan: Plan) => topicInUse(cluster, ownTopicsOf(plan).state.name, undefined);

const offsetIn = async (cluster: Cluster, topic: Topic, which: 'first' | 'stable' | 'written') =>
  (await offsetsOf(cluster, topic, which, [PARTITION])).get(PARTITION)!;

export const stateOffsetOf = async (cluster: Cluster, plan: Plan): Promise<number> =>
  offsetIn(cluster, await stateTopicOf(cluster, plan), 'stable');

/** Each read goes on where the last one ended. */
export class ProgressReader {
  private known: { next: number; progress: CorrectionProgress };

  constructor(
    private readonly plan: Plan,
    private readonly correction: Correction,
  ) {
    this.known = { next: correction.stateOffset, progress: { positions: {}, read: 0, written: 0 } };
  }

  /** Up to `stable` it waits for no transaction, but may miss a commit. */
  async read(cluster: Cluster, upTo: 'stable' | 'written', signal: AbortSignal): Promise<CorrectionProgress> {
    const topic = await stateTopicOf(cluster, this.plan);
    const [first, end] = await Promise.all([offsetIn(cluster, topic, 'first'), offsetIn(cluster, topic, upTo)]);
    const start = new Map([[PARTITION, Math.max(first, this.known.next)]]);
    const until = new Map([[PARTITION, end]]);
    for await (const { records, next } of readTexts(cluster, topic, start, { until, signal })) {
      if (next <= this.known.next) continue;
      const newest = records.findLast(({ key }) => key === keyOf(this.correction));
      const progress = newest && fromStored<CorrectionProgress>(newest.value, `Topic ${topic.name}`);
      this.known = { next, progress: progress ?? this.known.progress };
    }
    signal.throwIfAborted();
    // A former leader may still answer, without the newest commits.
    if (upTo === 'written') await cluster.confirm(topic);
    return this.known.progress;
  }
}

/**
 * Locks out whoever wrote the correction before, on any instance, and only then reads how far that one got. So no two
 * writers can commit the same records.
 */
export async function takeOverCorrection(cluster: Cluster, plan: Plan, correction: Correction, signal: AbortSignal) {
  const transactionalId = `${groupOf(plan)}.correction-${correction.id}`;
  const transactions = new Transactions(cluster, ...(await takeEpoch(cluster, transactionalId)));
  const saved = await new ProgressReader(plan, correction).read(cluster, 'written', signal);
  const topic = await stateTopicOf(cluster, plan);
  return {
    saved,
    allowedBytes: () => transactions.allowedBytes,
    commit(batches: SealedBatch[], progress: CorrectionProgress): Promise<void> {
      const own: SealedBatch[] = [];
      const writer = new RecordWriter(Number.POSITIVE_INFINITY, (bytes) =>
        own.push({ topic, partition: PARTITION, bytes }),
      );
      writer.appendText(keyOf(correction), toStored(progress));
      writer.seal();
      // The progress comes last, since workers that join wait for open transactions in its topic.
      return transactions.commitWithoutGroup(batches, own);
    },
    /** A commit is answered before its markers are written, and a new epoch only after. Readers then see all of it. */
    async finish(): Promise<void> {
      await takeEpoch(cluster, transactionalId);
    },
  };
}
