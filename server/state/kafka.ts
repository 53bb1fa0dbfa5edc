import { SidestreamError } from '../base/errors.ts';
import { fromStored, toStored } from '../base/stored-format.ts';
import { checkSinkTopics, createSinkTopics } from '../connectors/kafka/output-topics.ts';
import { ensureTopic, findTopic, groupOffsetsOf, membersOf, offsetsOf, partitionsOf } from '../kafka/admin.ts';
import { Code, hasCode } from '../kafka/broker-error.ts';
import { Cluster, type Topic, withCluster } from '../kafka/cluster.ts';
import { Member, type Session } from '../kafka/member.ts';
import type { GroupOffset } from '../kafka/own-calls.ts';
import type { KafkaTransaction, SealedBatch } from '../kafka/producer.ts';
import { RecordWriter } from '../kafka/records.ts';
import { readTexts } from '../kafka/text-topic.ts';
import { advance, noProgress, type Progress } from '../model/checkpoint.ts';
import { connectionOf, type Plan, sinkTopicsOf } from '../model/plan.ts';
import type { Assignment, Store } from '../model/store.ts';
import type { CommitPoint, OpenOptions, Traces } from './commit-point.ts';
import { lostWhileRunning, superseded } from './errors.ts';
import { followResets, partitionsWithoutState, runOf, signedOffset } from './group-offsets.ts';
import { type Job, RuleLog } from './rule-log.ts';
import { SummaryFeed } from './summary-feed.ts';
import { openKafkaJournal } from './topic-tail.ts';
import { checkOwnTopics, groupOf, ownTopicsOf, topicInUse } from './topics.ts';

const inheritedBy = (job: Job) => advance(noProgress(), job.inherited ?? {});

/** Reads the state topic up to given offsets, which waits for transactions that are still open below them. */
async function readProgress(cluster: Cluster, topic: Topic, job: Job, until: Map<number, number>, signal: AbortSignal) {
  const start = await offsetsOf(cluster, topic, 'first', [...until.keys()]);
  const newest = new Map<string | null, string>();
  for await (const { records } of readTexts(cluster, topic, start, { until, signal })) {
    for (const { key, value } of records) if (key?.startsWith(job.run)) newest.set(key, value);
  }
  signal.throwIfAborted();
  const progress = inheritedBy(job);
  for (const value of newest.values()) advance(progress, fromStored<Progress>(value, `Topic ${topic.name}`) ?? {});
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

export class KafkaStore implements Store<KafkaTransaction> {
  private readonly member: Member;
  private readonly stateTopic: string;
  private known: Topic | undefined;

  constructor(
    private readonly plan: Plan,
    worker: string,
    private readonly job: Job,
  ) {
    this.stateTopic = ownTopicsOf(plan).state.name;
    this.member = new Member({
      connection: connectionOf(plan),
      groupId: groupOf(plan),
      name: worker,
      // Other sources have no offsets, but committing some is what fences a worker that has been replaced.
      topic: plan.traits.topic ?? this.stateTopic,
      exclusive: !plan.isShared,
    });
  }

  async join(signal: AbortSignal): Promise<Assignment<KafkaTransaction>> {
    const session = await this.member.join(signal).catch(async (error) => {
      // The topic that is missing may be our own.
      if (hasCode(error, Code.unknownTopic))
        await withCluster(connectionOf(this.plan), (cluster) => topicInUse(cluster, this.stateTopic, this.known));
      throw error;
    });
    try {
      return await this.assignmentIn(session, AbortSignal.any([signal, session.ended]));
    } catch (error) {
      session.close();
      throw error;
    }
  }

  leave(): Promise<void> {
    return this.member.leave();
  }

  private async assignmentIn(session: Session, signal: AbortSignal): Promise<Assignment<KafkaTransaction>> {
    const { plan, job } = this;
    const { cluster, transactions } = session;
    const hasOffsets = plan.traits.topic !== undefined;
    if (!plan.isShared && session.share.partitions.length === 0) {
      const message = `Another instance is already running the pipeline ${plan.name}, which can have only one. Stop it first.`;
      throw new SidestreamError('usage', 'already_running', message);
    }
    const share = hasOffsets ? session.share : { ...session.share, partitions: [0], total: 1 };
    const topic = await topicInUse(cluster, this.stateTopic, this.known);
    this.known = topic;
    const own = [...new Set(share.partitions.map((partition) => statePartitionOf(partition, topic, job)))];
    // A commit's markers reach the group's offsets and this topic at different moments, so stable offsets are not enough.
    const saved = await readProgress(cluster, topic, job, await offsetsOf(cluster, topic, 'written', own), signal);
    let moved = hasOffsets ? await this.reconcile(saved, session, topic) : {};
    const positions = new Map<number, GroupOffset>();

    const closeTransaction = (changes: Progress) => {
      for (const { partition, position } of Object.values(changes.checkpoints))
        positions.set(partition, signedOffset(job.run, hasOffsets ? position : 0));
      const batches = toBatches(topic, job, { ...changes, cutovers: { ...moved, ...changes.cutovers } });
      moved = {};
      return { batches, group: session.groupPositions(positions) };
    };
    return {
      ...share,
      saved,
      ended: session.ended,
      transaction: { cluster, producer: transactions },
      commit: async (changes) => {
        if (share.partitions.length > 0) await transactions.commit(changes.then(closeTransaction));
      },
      close: () => session.close(),
    };
  }

  /** Compares the checkpoints with the group's offsets, and returns the cut-overs that this has moved. */
  private async reconcile(saved: Progress, { offsets, cluster }: Session, topic: Topic): Promise<Progress['cutovers']> {
    const { job } = this;
    for (const [partition, offset] of offsets) {
      if (saved.checkpoints[partition] && (runOf(offset) ?? job.run) !== job.run) throw superseded();
    }
    const isLost = partitionsWithoutState(job, saved, offsets).length > 0;
    if (!isLost && [...offsets.values()].every(runOf)) return {};
    // The difference may only be that a former leader has answered.
    await cluster.confirm(topic);
    if (isLost) throw lostWhileRunning(`Topic ${topic.name}`);
    return followResets(saved, offsets, (await cluster.topic(this.plan.traits.topic!)).id);
  }
}

async function tracesOn(cluster: Cluster, plan: Plan): Promise<Traces> {
  const { rules, state } = ownTopicsOf(plan);
  const group = groupOf(plan);
  const hasMoved = async (name: string, which: 'first' | 'written') => {
    const topic = await findTopic(cluster, name);
    return topic !== undefined && [...(await offsetsOf(cluster, topic, which)).values()].some(Boolean);
  };
  const readOffsets = async (topic: string) =>
    groupOffsetsOf(cluster, group, topic, partitionsOf(await cluster.topic(topic)));
  const [offsets, isCut, hasState] = await Promise.all([
    plan.traits.topic ? readOffsets(plan.traits.topic) : new Map(),
    hasMoved(rules.name, 'first'),
    hasMoved(state.name, 'written'),
  ]);
  const signs = [
    ...(offsets.size > 0 ? [`the group ${group} has offsets`] : []),
    ...(isCut ? [`the first records of topic ${rules.name} were deleted`] : []),
    ...(hasState ? [`topic ${state.name} has been written to`] : []),
  ];
  return { offsets, signs, statePartitions: (await findTopic(cluster, state.name))?.leaders.length };
}

async function openRuleLog(cluster: Cluster, plan: Plan, { partitions, log, isReadOnly }: OpenOptions) {
  const topics = ownTopicsOf(plan, partitions);
  const { name } = topics.rules;
  if (!isReadOnly) await Promise.all(Object.values(topics).map((topic) => ensureTopic(cluster, topic)));
  await checkOwnTopics(cluster, plan, log);
  if (isReadOnly && !(await findTopic(cluster, name))) return RuleLog.empty();
  return RuleLog.open(`Topic ${name}`, (listener) => openKafkaJournal(cluster.connection, name, listener));
}

export async function openKafkaCommitPoint(plan: Plan, options: OpenOptions): Promise<CommitPoint> {
  const { partitions, signal, log, isReadOnly } = options;
  const { rules, state, summaries } = ownTopicsOf(plan);
  const cluster = new Cluster(connectionOf(plan));
  const ruleLog = await openRuleLog(cluster, plan, options).catch((error) => {
    cluster.close();
    throw error;
  });
  return {
    ruleLog,
    places: { ruleLog: `topic ${rules.name}`, checkpoints: `topic ${state.name}` },
    async progress(job, upTo = 'stable') {
      const topic = await findTopic(cluster, state.name);
      if (!topic) return inheritedBy(job);
      const progress = await readProgress(cluster, topic, job, await offsetsOf(cluster, topic, upTo), signal);
      // A former leader may still answer, without the newest commits.
      if (upTo === 'written') await cluster.confirm(topic);
      return progress;
    },
    traces: () => tracesOn(cluster, plan),
    members: () => membersOf(cluster, groupOf(plan)),
    async outputIds() {
      const found = await Promise.all(sinkTopicsOf(plan).map((name) => findTopic(cluster, name)));
      return Object.fromEntries(found.flatMap((topic) => (topic ? [[topic.name, topic.id]] : [])));
    },
    async openOutputs(positions) {
      await checkSinkTopics(cluster, plan, positions, log);
      if (!isReadOnly) await createSinkTopics(cluster, plan, partitions);
    },
    shareSummaries: (run, listener) => new SummaryFeed(cluster.connection, summaries.name, run, listener),
    close() {
      cluster.close();
      return ruleLog.close();
    },
  };
}
