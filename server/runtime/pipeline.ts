import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DemoAction, RuleChange, TestReply } from '../../shared/api.ts';
import { withIncidentChanges } from '../../shared/incident-changes.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { LiveGroup, PipelineView, Tick } from '../../shared/protocol.ts';
import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import type { Revision, RevisionChange } from '../../shared/rule.ts';
import type { PipelineInfo, Problem, Status, Totals } from '../../shared/status.ts';
import { type Incident, type IncidentChanges, incidentsSchema } from '../../shared/tuning.ts';
import { retryTransient, untilAborted } from '../base/backoff.ts';
import { failureOf, problemOf, SidestreamError } from '../base/errors.ts';
import { type Log, logTo } from '../base/log.ts';
import { Markers } from '../connectors/file/markers.ts';
import { GeneratorControls } from '../connectors/generator/controls.ts';
import { sourceConnectorOf } from '../connectors/index.ts';
import { labelOf, labelsOf } from '../detect/propose.ts';
import { readSinceOf } from '../model/checkpoint.ts';
import { type Plan, sendsEvents } from '../model/plan.ts';
import { Revisions } from '../model/revisions.ts';
import { noNewest } from '../model/summary.ts';
import { testOutput } from '../notify/receivers.ts';
import { superseded } from '../state/errors.ts';
import { lockInstance, moveInstance } from '../state/instance.ts';
import type { History } from '../window/history.ts';
import { DEFAULT_CACHE_BYTES } from '../window/limits.ts';
import { WindowThread } from '../window/thread.ts';
import { Alarms } from './alarms/alarms.ts';
import { alarmContextOf } from './alarms/context.ts';
import { recallPast } from './alarms/past.ts';
import type { Corrections } from './corrections.ts';
import type { Demo } from './demo.ts';
import { messageLabelsOf, notifierOf } from './notifier.ts';
import { planOf } from './plan/resolve.ts';
import { RuleChanges } from './rule-changes.ts';
import { warnOfSample } from './sample/check.ts';
import { WatchedFields } from './sample/fields.ts';
import type { RunOptions } from './start/decision.ts';
import { findEarlierWork } from './start/earlier-work.ts';
import { differences } from './start/fingerprint.ts';
import { describeChange, describeRevision } from './start/given-rule.ts';
import { OWNER_TIMEOUT_MS } from './start/job.ts';
import { type Prepared, prepare, type Run } from './start/prepare.ts';
import { statusOf } from './status.ts';
import { incidentsInOtherZones, joinedByCode } from './warnings.ts';
import { WorkerPool } from './worker-pool.ts';

/** A pipeline in the main thread: starts and stops it, and answers the web server and the code API. */
export class Pipeline {
  readonly plan: Plan;
  /** Resolves when a finite source is done or the pipeline is stopped, and rejects when it fails for good. */
  readonly done: Promise<void>;
  /** Resolves when it has decided where it starts, or has ended before that. */
  readonly started: Promise<void>;
  readonly windows: WindowThread;
  readonly watchedFields = new WatchedFields(() => this.history());
  readonly alarms: Alarms;
  private settle!: { resolve(): void; reject(error: unknown): void };
  private readonly stopping = new AbortController();
  /** Starting, starting over and stopping happen one after another. */
  private steps: Promise<void>;
  private prepared: Prepared | undefined;
  private changes: RuleChanges | undefined;
  private pool: WorkerPool | undefined;
  private ownCorrections: Corrections | undefined;
  private waiting: Problem | undefined;
  private failure: Problem | undefined;
  /** What `info` last returned, and the read settings that it was made from. */
  private described: { read: unknown; info: PipelineInfo } | undefined;
  private readonly controls: GeneratorControls;
  private readonly emptyLiveView: Pick<PipelineView, 'newest' | 'steps'>;

  constructor(private readonly run: Omit<Run, 'signal'>) {
    const { plan } = run;
    this.plan = plan;
    const cache = { folder: `${run.instance.slot}.history`, maxBytes: run.options.historyCache ?? DEFAULT_CACHE_BYTES };
    this.windows = new WindowThread(() => this.history(), cache);
    this.alarms = new Alarms(run.log, () => this.requireRunning());
    this.controls = new GeneratorControls(plan);
    this.emptyLiveView = { newest: noNewest(plan.rule.bands.length), steps: [] };
    this.done = new Promise<void>((resolve, reject) => {
      this.settle = { resolve, reject };
    }).catch(async (error) => {
      if (failureOf(error).code !== 'not_authorized') throw error;
      const refusal = await (await import('./inspect.ts')).withAllMissingRights(plan, error);
      this.failure = { code: refusal.code, message: refusal.message };
      throw refusal;
    });
    this.done.catch(() => {});
    this.steps = this.started = this.start().catch((error) => this.fail(error));
  }

  status(): Status {
    const { plan, pool, prepared, failure } = this;
    const waiting = this.waiting ?? prepared?.detector.doubt;
    return statusOf(plan, {
      pool,
      waiting,
      failure,
      rule: prepared?.ruleLog.current,
      alarms: this.alarms.counts(),
      incidentsVersion: prepared?.ruleLog.annotations.incidentsVersion,
      warnings: joinedByCode([...(prepared?.sampled.warnings ?? []), ...this.incidentWarnings()]),
    });
  }

  /** Each part but `status` is the same object for as long as it is unchanged. */
  view(): PipelineView {
    const { newest, steps } = this.pool?.live ?? this.emptyLiveView;
    return { info: this.info(), status: this.status(), rule: this.prepared?.ruleLog.current ?? null, newest, steps };
  }

  ticksAfter(at: number, group?: string): Tick[] {
    return (group === undefined ? this.pool?.live : this.pool?.groups.viewOf(group))?.ticksAfter(at) ?? [];
  }

  /** Workers summarise the group separately for as long as this call is repeated. */
  chooseGroup(name: string): LiveGroup {
    return this.pool?.groups.choose(name) ?? { name, newest: [], known: 'whole' };
  }

  history(): History {
    const { plan, prepared, pool } = this;
    const checkpoints = pool?.committed.checkpoints ?? [];
    return {
      plan,
      read: prepared?.detector.detection?.read,
      revisions: prepared?.ruleLog.revisions ?? new Revisions(),
      cutovers: pool?.committed.cutoversByRevision() ?? new Map(),
      starts: Object.fromEntries(
        checkpoints.flatMap(({ partition, remembers }) => (remembers?.from ? [[partition, remembers.from]] : [])),
      ),
      carried: pool?.committed.carried,
      readSince: Object.fromEntries(
        checkpoints.map((each) => [each.partition, readSinceOf(each, prepared?.job.readChanges)]),
      ),
      liveStarts: pool?.live.starts(),
      sourceVersion: pool?.committed.sourceVersion,
      cursors: checkpoints,
    };
  }

  /** Empty until what was committed is known. */
  totalsByRevision(): Map<number, Totals> {
    return this.pool?.committed.totalsByRevision(this.prepared!.ruleLog.entries.length) ?? new Map();
  }

  corrections(): Corrections {
    if (this.plan.commitsTo !== 'kafka') {
      const message = 'Only a pipeline with a Kafka sink can write corrections. Download the differences instead.';
      throw new SidestreamError('usage', 'no_kafka_sink', message);
    }
    return this.whileRunning(this.ownCorrections);
  }

  /** Fails with a `conflict` if `basedOn` is stale. */
  async changeRule(change: RuleChange): Promise<Revision> {
    if (this.plan.locked) {
      const message = 'The rule is locked. Change it in the pipeline file, and deploy that.';
      throw new SidestreamError('forbidden', 'rule_locked', message);
    }
    const changes = this.ruleChanges();
    await this.watchedFields.check(change);
    return changes.make(change);
  }

  /** The revision that a change made. Any write of it that is still on its way is made void. */
  async settleChange(id: string): Promise<number | null> {
    return this.ruleChanges().settle(id);
  }

  /** Also available after the pipeline has failed, as windows are. */
  incidents(): Incident[] {
    if (!this.prepared) this.requireRunning();
    return this.prepared!.ruleLog.annotations.incidents;
  }

  async saveIncidents(incidents: Incident[]): Promise<void> {
    this.requireRunning();
    await this.prepared!.ruleLog.annotate([{ kind: 'incidents', incidents, zone: this.zone }]);
  }

  /** The log holds the changes and not their result, so those that others make at the same time are kept. */
  async changeIncidents(changes: IncidentChanges): Promise<void> {
    this.requireRunning();
    const refuseTooMany = () => incidentsSchema.parse(withIncidentChanges(this.incidents(), changes));
    refuseTooMany();
    await this.prepared!.ruleLog.annotate([{ kind: 'incidentChanges', changes, zone: this.zone }]);
    refuseTooMany();
  }

  testOutput(output: string): Promise<TestReply> {
    return testOutput(this.plan, output, messageLabelsOf(this.plan));
  }

  get demo(): Demo | undefined {
    return this.run.options.demo;
  }

  steer(action: DemoAction): void {
    if (this.demo) {
      this.demo.steer(action);
    } else {
      this.controls.admit(this.pool?.hasStarted ?? false);
      this.pool?.supervisors[0]?.notify((worker) => worker.steer(action));
    }
  }

  /** Kills the first worker that has anything to write, with its transaction open. False if none has. */
  async crashWorker(outageMs: number): Promise<boolean> {
    for (const supervisor of this.pool?.supervisors ?? []) if (await supervisor.crash(outageMs)) return true;
    return false;
  }

  /** Commits, leaves the consumer group and releases the locks. */
  stop(): Promise<void> {
    this.windows.close();
    return this.shutDown();
  }

  /** Keeps the window thread, as the page of a pipeline that has failed still shows its past. */
  private shutDown(): Promise<void> {
    if (this.stopping.signal.aborted) return this.steps;
    this.stopping.abort();
    this.steps = this.steps.then(async () => {
      this.alarms.close();
      await this.pool?.stop();
      await this.prepared?.commitPoint.close();
      await Promise.all([this.run.markers.release(), this.run.instance.release()]);
      this.settle.resolve();
    });
    return this.steps;
  }

  /** That of the readings. Undefined where they carry no time, and until that is known. */
  private get zone(): string | undefined {
    const read = this.prepared?.detector.detection?.read;
    return read?.time ? (read.zone ?? DEFAULT_ZONE) : undefined;
  }

  private incidentWarnings(): Problem[] {
    return incidentsInOtherZones(this.prepared?.ruleLog.annotations.incidentZones.values() ?? [], this.zone);
  }

  private requireRunning(): void {
    this.whileRunning(this.prepared);
  }

  private ruleChanges(): RuleChanges {
    return this.whileRunning(this.changes);
  }

  private whileRunning<Part>(part: Part | undefined): Part {
    if (part && !this.stopping.signal.aborted) return part;
    const cause = (this.failure ?? this.waiting)?.message ?? 'Try again in a moment.';
    throw new SidestreamError('transient', 'not_running', `The pipeline is not running. ${cause}`);
  }

  private async start(): Promise<void> {
    const { plan, options, log } = this.run;
    const { signal } = this.stopping;
    const wait = ({ code, message }: Problem) => {
      if (code === 'starting_together') {
        // The other instance has made the new run, which this one must join.
        options.reset = false;
      } else {
        if (message !== this.waiting?.message) log.warn(message);
        this.waiting = { code, message };
      }
    };
    if (options.startsAfter) await untilAborted(options.startsAfter, signal);
    if (plan.commitsTo === 'memory') await retryTransient(() => this.takeEarlierWork(), signal, wait);
    const prepared = await retryTransient(() => prepare({ ...this.run, signal }), signal, wait);
    const { ruleLog, job, detector, sampled } = prepared;
    [this.prepared, this.changes, this.waiting] = [prepared, new RuleChanges(ruleLog, plan.read), undefined];
    if (plan.rule.bands.length > 1) log.info(describeRevision(ruleLog.current!, plan.rule));
    for (const { message } of this.incidentWarnings()) log.warn(message);

    ruleLog.on('failed', (error) => this.fail(error));
    ruleLog.on('revision', (revision) => this.useRevision(revision));
    ruleLog.on('job', ({ run, fingerprint }) => {
      if (run !== job.run || differences(fingerprint, job.fingerprint).length > 0) this.fail(superseded());
    });
    const { permit } = detector;
    if (!permit.ends && !sampled.isDone)
      void warnOfSample(plan, permit.read, log, signal).then((warnings) => Object.assign(sampled, { warnings }));
    await this.startPool();
  }

  private async takeEarlierWork(): Promise<void> {
    const { plan, options, instance, log } = this.run;
    const { same, notes } = await findEarlierWork(plan, options.folder, instance.slot);
    if (same) this.run.instance = await moveInstance(instance, same.slot, plan);
    for (const note of notes) log.warn(note);
  }

  private async startPool(): Promise<void> {
    if (sendsEvents(this.plan)) this.plan.pageUrl = await this.run.options.pageUrl;
    // Only for a pipeline that needs it, as kafkajs is large.
    const onKafka = this.plan.commitsTo === 'kafka' ? await import('./corrections.ts') : undefined;
    if (this.stopping.signal.aborted) return;
    const fail = (error: unknown) => this.fail(error);
    const notifier = notifierOf(this.prepared!, this.alarms, fail);
    this.pool = new WorkerPool(this.prepared!, notifier, this.settle.resolve, fail);
    this.alarms.follow(alarmContextOf(this.pool, this.prepared!));
    recallPast(this.pool, this.prepared!, this.windows).catch(fail);
    this.ownCorrections = onKafka && new onKafka.Corrections(this.prepared!, this.pool, this.windows);
    if (this.plan.splitsAgain) this.splitAgainWhenEdited(this.pool.signal);
    await this.pool.start();
  }

  private splitAgainWhenEdited(signal: AbortSignal): void {
    const { source, shown } = this.plan;
    const saved = () => {
      this.run.log.info(`${shown.source.name} has changed, and is split again.`);
      this.splitAgain();
    };
    sourceConnectorOf(source).onNextSave?.(source, saved, signal);
  }

  private splitAgain(): void {
    // The start has the mark of the file as it first was, beside which an edited one would show as a gap.
    if (this.plan.backlog > 0) this.prepared!.job.start = {};
    this.steps = this.steps.then(() => this.pool?.stop()).then(() => this.startPool());
  }

  private useRevision(revision: RevisionChange): void {
    const before = this.prepared!.ruleLog.revisions.changes[revision.revision - 2];
    if (before) this.run.log.info(describeChange(revision, before));
    if (this.pool && this.plan.splitsAgain) this.splitAgain();
    else this.pool?.sendNewestRevision();
  }

  private fail(error: unknown): void {
    if (this.failure || (this.stopping.signal.aborted && !(error instanceof SidestreamError))) return;
    this.failure = problemOf(error);
    this.settle.reject(error);
    this.shutDown();
  }

  private info(): PipelineInfo {
    const { plan } = this;
    const read = this.prepared?.detector.detection?.read ?? plan.read;
    const demo = this.demo?.info ?? this.controls.info(this.pool?.committed.checkpointOf(0)?.mark);
    if (this.described?.read !== read || this.described.info.demo !== demo) {
      const { group, compute, late } = read;
      const derived = {
        ...(group && { group: labelOf(group, read)! }),
        ...(compute && { compute }),
        ...(late && { late }),
      };
      const reading = { read: labelsOf(read), ...derived, zone: read.zone ?? null };
      const lock = plan.locked ? { locked: true as const } : {};
      const info = { name: plan.name, ...plan.shown, ...reading, ...lock, hasProcessFunction: Boolean(plan.process) };
      this.described = { read, info: demo ? { ...info, demo } : info };
    }
    return this.described.info;
  }
}

/** Resolves at once: a broker or topic that is missing is waited for, and `done` rejects on a fatal error. */
export async function startPipeline(config: PipelineConfig, options: RunOptions, log: Log): Promise<Pipeline> {
  const plan = planOf(config);
  const folder = resolve(options.state, plan.name);
  const ownLog = logTo((level, message) => log[level](`${plan.name}: ${message}`));
  const instance = await lockInstance(plan, folder);
  const markers = await Markers.lock(plan).catch(async (error) => {
    await instance.release();
    throw error;
  });
  return new Pipeline({ plan, options: { ...options, folder }, instance, markers, log: ownLog });
}

const START_TIMEOUT_MS = OWNER_TIMEOUT_MS + 5000;

/** Waits until a pipeline runs or says what it waits for, and rejects if it fails instead. */
export async function untilStarted(pipeline: Pipeline): Promise<void> {
  for (const end = Date.now() + START_TIMEOUT_MS; pipeline.status().state === 'starting' && Date.now() < end; )
    await sleep(20);
  if (pipeline.status().state === 'failed') await pipeline.done;
}
