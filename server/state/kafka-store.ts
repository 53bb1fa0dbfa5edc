import type { PipelineConfig } from '../../shared/pipeline.ts';
import { connectionOf, sourceNameOf } from '../../shared/pipeline-parts.ts';
import { advance, noProgress, type Progress } from '../core/checkpoint.ts';
import { SidestreamError } from '../core/errors.ts';
import { findTopic, offsetsOf } from '../kafka/admin.ts';
import { Code, hasCode } from '../kafka/broker-error.ts';
import { type Cluster, type Topic, withCluster } from '../kafka/cluster.ts';
import { Member } from '../kafka/member.ts';
import type { GroupOffset } from '../kafka/own-calls.ts';
import type { SealedBatch } from '../kafka/producer.ts';
import { RecordWriter } from '../kafka/record-writer.ts';
import type { Session } from '../kafka/session.ts';
import { readTexts } from '../kafka/text-topic.ts';
import { followResets, partitionsWithoutState, runOf, signedOffset } from './group-offsets.ts';
import type { Job } from './rule-log.ts';
import { type Claim, needsOneWorker, type Store } from './store.ts';
import { fromStored, lostWhileRunning, superseded, toStored } from './stored.ts';
import { groupOf, ownTopicsOf, topicInUse } from './topics.ts';

/** Reads the state topic up to given offsets, which waits for transactions that are still open below them. */
async function readProgress(cluster: Cluster, topic: Topic, job: Job, until: Map<number, number>, signal: AbortSignal) {
  const start = await offsetsOf(cluster, topic, 'first', [...until.keys()]);
  const newest = new Map<string | null, string>();
  for await (const { records } of readTexts(cluster, topic, start, { until, signal })) {
    for (const { key, value } of records) if (key?.startsWith(job.run)) newest.set(key, value);
  }
  signal.throwIfAborted();
  const progress = advance(noProgress(), job.inherited ?? {});
  for (const value of newest.values()) advance(progress, fromStored<Progress>(value, `Topic ${topic.name}`) ?? {});
  return progress;
}

/** What has been committed for all partitions. Up to the `stable` offsets, it waits for no worker but may miss some. */
export async function peekProgress(
  cluster: Cluster,
  config: PipelineConfig,
  job: Job,
  upTo: 'stable' | 'written',
  signal: AbortSignal,
): Promise<Progress> {
  const topic = await findTopic(cluster, ownTopicsOf(config).state.name);
  if (!topic) return advance(noProgress(), job.inherited ?? {});
  const progress = await readProgress(cluster, topic, job, await offsetsOf(cluster, topic, upTo), signal);
  // A broker that has been deposed, and does not know it yet, lacks the newest commits.
  if (upTo === 'written') await cluster.confirm(topic);
  return progress;
}

const statePartitionOf = (sourcePartition: number, topic: Topic, job: Job) =>
  sourcePartition % Math.min(topic.leaders.length, job.statePartitions ?? Number.POSITIVE_INFINITY);

/** One record for each item, so that compaction keeps the newest of each. */
function toBatches(topic: Topic, job: Job, { sinks, ...sections }: Progress): SealedBatch[] {
  const batches: SealedBatch[] = [];
  const writers: RecordWriter[] = [];
  const write = (sourcePartition: number, key: string, changes: Partial<Progress>) => {
    const partition = statePartitionOf(sourcePartition, topic, job);
    writers[partition] ??= new RecordWriter(Number.POSITIVE_INFINITY, (bytes) =>
      batches.push({ topic, partition, bytes }),
    );
    writers[partition].appendText(`${job.run}/${key}`, toStored(changes));
  };
  for (const [section, items] of Object.entries(sections)) {
    for (const [key, item] of Object.entries(items)) {
      write(Number.parseInt(key, 10), `${section}/${key}`, { [section]: { [key]: item } });
    }
  }
  if (sinks && Object.keys(sinks).length > 0) write(0, 'sinks', { sinks });
  for (const writer of writers) writer?.seal();
  return batches;
}

/** Commits outputs, checkpoints and group offsets in one Kafka transaction. */
export class KafkaStore implements Store {
  private readonly member: Member;
  private readonly stateTopic: string;
  private known: Topic | undefined;

  constructor(
    private readonly config: PipelineConfig,
    worker: string,
    private readonly job: Job,
  ) {
    this.stateTopic = ownTopicsOf(config).state.name;
    this.member = new Member({
      connection: connectionOf(config),
      groupId: groupOf(config),
      name: worker,
      // Other sources have no offsets, but committing some is what fences a worker that has been replaced.
      topic: 'kafka' in config.source ? config.source.kafka : this.stateTopic,
      exclusive: needsOneWorker(config),
    });
  }

  async claim(signal: AbortSignal): Promise<Claim> {
    const session = await this.member.join(signal).catch(async (error) => {
      // The topic that is missing may be our own.
      if (hasCode(error, Code.unknownTopic))
        await withCluster(connectionOf(this.config), (cluster) => topicInUse(cluster, this.stateTopic, this.known));
      throw error;
    });
    try {
      return await this.claimIn(session, AbortSignal.any([signal, session.ended]));
    } catch (error) {
      session.close();
      throw error;
    }
  }

  leave(): Promise<void> {
    return this.member.leave();
  }

  private async claimIn(session: Session, signal: AbortSignal): Promise<Claim> {
    const { config, job } = this;
    const { cluster, transactions } = session;
    const fromKafka = 'kafka' in config.source;
    if (needsOneWorker(config) && session.share.partitions.length === 0) {
      const message = `Another instance is already running the pipeline ${config.name}, which can have only one. Stop it first.`;
      throw new SidestreamError('usage', 'already_running', message);
    }
    const share = fromKafka ? session.share : { ...session.share, partitions: [0], total: 1 };
    const topic = await topicInUse(cluster, this.stateTopic, this.known);
    this.known = topic;
    const own = [...new Set(share.partitions.map((partition) => statePartitionOf(partition, topic, job)))];
    // A commit's markers reach the group's offsets and this topic at different moments, so stable offsets are not enough.
    const saved = await readProgress(cluster, topic, job, await offsetsOf(cluster, topic, 'written', own), signal);
    let moved = fromKafka ? await this.reconcile(saved, session, topic) : {};
    const positions = new Map<number, GroupOffset>();

    const closeTransaction = (changes: Progress) => {
      for (const { partition, position } of Object.values(changes.checkpoints))
        positions.set(partition, signedOffset(job.run, fromKafka ? position : 0));
      const batches = toBatches(topic, job, { ...changes, cutovers: { ...moved, ...changes.cutovers } });
      moved = {};
      return { batches, group: session.groupPositions(positions) };
    };
    return {
      ...share,
      saved,
      ended: session.ended,
      kafka: { cluster, producer: transactions },
      commit: async (changes) => {
        if (share.partitions.length > 0) await transactions.commit(changes.then(closeTransaction));
      },
      close: () => session.close(),
    };
  }

  /** Holds the checkpoints against the group's offsets, and returns the cut-overs that this has moved. */
  private async reconcile(saved: Progress, { offsets, cluster }: Session, topic: Topic): Promise<Progress['cutovers']> {
    const { job } = this;
    for (const [partition, offset] of offsets) {
      if (saved.checkpoints[partition] && (runOf(offset) ?? job.run) !== job.run) throw superseded();
    }
    const isLost = partitionsWithoutState(job, saved, offsets).length > 0;
    if (!isLost && [...offsets.values()].every(runOf)) return {};
    // The checkpoints may only have come from a deposed broker.
    await cluster.confirm(topic);
    if (isLost) throw lostWhileRunning(`Topic ${topic.name}`);
    return followResets(saved, offsets, (await cluster.topic(sourceNameOf(this.config.source))).id);
  }
}
