import { EventEmitter, once } from 'node:events';
import type { DemoAction } from '../../shared/api.ts';
import type { Revision } from '../../shared/rule.ts';
import type { Episode, Problem } from '../../shared/status.ts';
import { type Backoff, retryTransient } from '../base/backoff.ts';
import { type Failure, failureOf, SidestreamError } from '../base/errors.ts';
import type { OpenSource } from '../connectors/connector.ts';
import type { ReadPermit } from '../detect/pending-reader.ts';
import type { KafkaTransaction } from '../kafka/producer.ts';
import type { Throttle } from '../kafka/throttles.ts';
import { restoreState, STATE_NAMES, type StateParts } from '../model/checkpoint.ts';
import { Computer } from '../model/compute.ts';
import { Formulas } from '../model/formulas.ts';
import type { Packed } from '../model/packed-keys.ts';
import { type Plan, sendsEvents } from '../model/plan.ts';
import type { Sink } from '../model/sink.ts';
import type { Source } from '../model/source.ts';
import type { Assignment, Store } from '../model/store.ts';
import type { Summary } from '../model/summary.ts';
import { type Input, inputsOf } from '../model/watch/inputs.ts';
import type { StateFiles } from '../state/commit-point.ts';
import type { Job } from '../state/rule-log.ts';
import { CarriedKeys } from './carried-keys.ts';
import { CheckpointTable, firstCheckpoint } from './checkpoints.ts';
import { GroupMeter } from './group-meter.ts';
import { WorkerLoop } from './loop.ts';
import { Meter } from './meter.ts';
import { NotifierState } from './notifier-state.ts';
import { Outboxes } from './outbox.ts';
import { Outputs } from './outputs.ts';
import { openProcessor } from './process.ts';
import { SavedKeys } from './saved-keys.ts';
import type { Stages } from './stages.ts';
import { LiveEpisodes, type Meanwhile, type NewestTimes } from './watch/live.ts';

/** A worker that has not said `alive` for a few of these is stuck. */
export const ALIVE_INTERVAL_MS = 2000;
/** Joining may have to wait for the session of a dead worker to time out. */
const USUAL_JOIN_MS = 7000;

/** What a worker thread is started with. */
export interface WorkerSetup {
  name: string;
  plan: Plan;
  job: Job;
  files: StateFiles;
  revision: Packed<Revision>;
  permit: ReadPermit;
  /** Whether the user has asked to go on although something has changed. */
  resume: boolean;
  /** Set in a demo that kills workers on request. */
  mayCrash?: boolean;
}

/** What a worker calls in the main thread. */
export interface WorkerHost {
  /** After each commit. */
  summary(summary: Summary): void;
  /** The worker has been given the notifier's partition, in which this is saved. */
  lead(term: string, saved: StateParts): void;
  /** It is about to lose that partition, or has lost it. Gives what is still to be saved. */
  handOver(term: string, isStopping: boolean): Promise<StateParts>;
  alive(): void;
  retrying(failure: Failure): void;
  throttled(throttle: Throttle): void;
  /** For the log. */
  warn(problem: Problem): void;
  /** The first commit of an assignment has been made. */
  working(): void;
  /** Fails if the source contradicts a guessed key or time. Resolves to whether they are proved. */
  testGuess(): Promise<boolean>;
}

/** All of a worker's input and output. */
export interface WorkerConnectors {
  /** With a reader that also fills the fields of these inputs. It replaces the one that was opened before. */
  openSource(inputs: Input[]): Promise<OpenSource>;
  /** Only for a whole file: whether it is newest first or unsorted. */
  runsOutOfOrder?(): Promise<boolean>;
  store: Store<KafkaTransaction>;
  openSinks(assignment: Assignment<KafkaTransaction>): AsyncIterable<Sink>;
}

/** The stages that depend on the reader, which outlast an assignment. */
interface Reading extends Pick<Stages, 'computer' | 'processor' | 'outputs'> {
  source: Source;
  /** Undefined for a whole file that no watch has needed it of, since finding out costs a read. */
  isOutOfOrder: boolean | undefined;
}

const fieldsChanged = () => new SidestreamError('transient', 'fields_changed', 'A watch needs another field.');

/** Sets up the stages for one assignment after another. */
export class Worker {
  private readonly stopping = new AbortController();
  private readonly revisions = new EventEmitter();
  private revision: Packed<Revision>;
  private reading: Reading | undefined;
  private episodes: LiveEpisodes | undefined;
  private loop: WorkerLoop | undefined;
  private notifier: NotifierState | undefined;
  /** A choice to resume is for the source as it was found at the start, and for no later change. */
  private hasRead = false;
  private joiningSince = performance.now();
  private chosenGroups: string[] = [];

  constructor(
    private readonly setup: WorkerSetup,
    private readonly host: WorkerHost,
  ) {
    this.revision = setup.revision;
    setInterval(() => this.isBlocked || host.alive(), ALIVE_INTERVAL_MS);
  }

  /** Resolves after `stop`, and rejects with a failure that no retry can mend. */
  async run(connectors: WorkerConnectors): Promise<void> {
    const { signal } = this.stopping;
    const { store } = connectors;
    const attempt = async (backoff: Backoff) => {
      this.joiningSince = performance.now();
      if (!this.readsAllInputs) this.reading = await this.openReading(connectors);
      const assignment = await store.join(signal);
      await this.work(assignment, connectors, this.reading!, backoff).finally(() => assignment.close());
    };
    try {
      await retryTransient(attempt, signal, (failure, earlier) => this.report(failure, earlier));
    } catch (error) {
      if (error !== signal.reason && (error as Error).name !== 'AbortError') throw error;
    } finally {
      await store.leave().catch(() => {});
    }
  }

  useRevision(revision: Packed<Revision>): void {
    // What the watches hold came before the cut-over.
    for (const partition of this.episodes?.holding() ?? []) this.pass(partition, {});
    this.revision = revision;
    if (this.readsAllInputs) this.loop?.useRevision(revision);
    else this.loop?.end(fieldsChanged());
    this.revisions.emit('adopted');
  }

  /** All open alarms of this worker's partitions. */
  alarms(): Episode[] {
    return this.episodes?.alarms() ?? [];
  }

  newestTimes(): NewestTimes {
    return this.episodes?.newestTimes() ?? [];
  }

  pass(partition: number, meanwhile: Meanwhile): void {
    this.loop?.pass(partition, meanwhile);
  }

  /** Resolves when the parts are committed, or the assignment that `term` names has ended. */
  async saveForNotifier(term: string, parts: StateParts): Promise<void> {
    if (term === this.notifier?.term) await this.loop?.saveForNotifier(parts);
  }

  chooseGroups(groups: string[]): void {
    this.chosenGroups = groups;
  }

  steer(action: DemoAction): void {
    this.reading?.source.steer?.(action);
  }

  stop(): void {
    this.stopping.abort();
  }

  private get isBlocked(): boolean {
    return this.loop ? this.loop.blockedMs > ALIVE_INTERVAL_MS : performance.now() - this.joiningSince > USUAL_JOIN_MS;
  }

  private get readsAllInputs(): boolean {
    if (this.revision.watch && this.reading?.isOutOfOrder === undefined) return false;
    const read = this.reading?.computer.formulas.inputs.map(({ name }) => name);
    return read !== undefined && inputsOf(this.revision).every(({ name }) => read.includes(name));
  }

  private async openReading({ openSource, runsOutOfOrder }: WorkerConnectors): Promise<Reading> {
    const { plan } = this.setup;
    const inputs = inputsOf(this.revision);
    const { source, reader } = await openSource(inputs);
    const computer = new Computer(new Formulas({ ...plan, inputs }));
    const fields = computer.around(reader);
    const isOutOfOrder = runsOutOfOrder ? this.revision.watch && (await runsOutOfOrder()) : false;
    const processor = await openProcessor(plan, fields, (problem) => this.host.warn(problem));
    return { source, isOutOfOrder, computer, processor, outputs: new Outputs(plan, fields) };
  }

  private report(failure: Failure, earlierFailures: number): void {
    const { kind, code } = failure;
    // These follow from other failures.
    if (kind !== 'transient' || ['rebalancing', 'disconnected', 'fields_changed'].includes(code)) return;
    // Any other first failure is a leader that moved, which the next attempt mends.
    if (earlierFailures > 0 || code === 'broker_unreachable') this.host.retrying(failure);
  }

  private async work(
    assignment: Assignment<KafkaTransaction>,
    { openSinks }: WorkerConnectors,
    { source, isOutOfOrder, ...shared }: Reading,
    backoff: Backoff,
  ): Promise<void> {
    const { plan, resume } = this.setup;
    const { signal } = this.stopping;
    const { saved, partitions, total } = assignment;
    const checkpoints = await this.openCheckpoints(assignment, source);
    // Another instance may have gone ahead with a revision that has yet to reach this one.
    while ([...checkpoints.byPartition.values()].some(({ revision }) => revision > this.revision.revision))
      await once(this.revisions, 'adopted', { signal });

    const emitsEvents = sendsEvents(plan);
    const { formulas } = shared.computer;
    const startsAtNewest = plan.traits.topic !== undefined && plan.from === undefined && Number.isFinite(plan.backlog);
    const cutShort = startsAtNewest ? partitions.filter((each) => this.setup.job.start[each]?.position) : [];
    const { bands } = plan.rule;
    const episodes = new LiveEpisodes({ ...plan, formulas, bands, total, emitsEvents, cutShort, isOutOfOrder });
    const bandCount = bands.length;
    const groups = plan.read.group ? new GroupMeter(bandCount, () => this.chosenGroups) : undefined;
    const meter = new Meter(bandCount, plan.shown.outputs, groups);
    const previous = new SavedKeys(() => shared.computer.newState());
    const outbox = new Outboxes(plan);
    const notifier = new NotifierState(outbox.isNeeded, saved.sinks);
    const carried = new CarriedKeys();
    const stages: Stages = { ...shared, checkpoints, previous, carried, episodes, outbox, notifier, meter, sinks: [] };
    for (const name of STATE_NAMES) restoreState(stages[name], saved[name], partitions);
    [this.episodes, this.notifier] = [episodes, notifier];
    const handOver = notifier.saved && ((isStopping: boolean) => this.host.handOver(notifier.term, isStopping));

    const since = Date.now();
    let isWorking = false;
    const publish = (summary: Summary) => {
      if (!isWorking) this.host.working();
      if (!isWorking && notifier.saved) this.host.lead(notifier.term, notifier.saved);
      isWorking = true;
      this.hasRead ||= Object.values(summary.checkpoints).some(
        ({ partition, mark }) => mark !== saved.checkpoints[partition]?.mark,
      );
      this.host.summary(summary);
    };
    const delivery = plan.keepsRecords ? { resume: resume && !this.hasRead } : undefined;
    try {
      for await (const sink of openSinks(assignment)) stages.sinks.push(sink);
      if (!this.readsAllInputs) throw fieldsChanged();
      this.loop = new WorkerLoop({ ...stages, assignment, source, delivery, publish, handOver }, this.revision);
      // At once, as the loop may spend another time-out on its last commit.
      const { ended } = this.loop;
      ended.addEventListener('abort', () => this.report(failureOf(ended.reason), 0));
      await this.loop.run(signal);
    } finally {
      this.loop = undefined;
      // An assignment that is lost at once each time is no recovery.
      if (Date.now() - since > ALIVE_INTERVAL_MS) backoff.failures = 0;
      await Promise.all([handOver?.(false), ...stages.sinks.map((sink) => sink.close())]).finally(() =>
        notifier.close(),
      );
    }
  }

  private async openCheckpoints(
    { partitions, total, saved }: Assignment<unknown>,
    source: Source,
  ): Promise<CheckpointTable> {
    const { plan, job, name } = this.setup;
    const extents = await source.extents();
    if (extents.length !== total)
      throw new SidestreamError('transient', 'topic_changed', 'The source has new partitions.');
    const checkpoints = partitions.map((partition) => {
      const { first, mark } = extents[partition]!;
      const start = job.start[partition] ?? { position: first, mark };
      return saved.checkpoints[partition] ?? firstCheckpoint(partition, start, plan.rule.bands.length);
    });
    return new CheckpointTable(name, checkpoints, extents, job.readChanges);
  }
}
