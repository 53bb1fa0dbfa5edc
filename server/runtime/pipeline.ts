import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DemoAction, RuleChange } from '../../shared/api.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { PipelineView, Tick } from '../../shared/protocol.ts';
import type { Revision, RevisionChange } from '../../shared/rule.ts';
import type { PipelineInfo, Problem, Status } from '../../shared/status.ts';
import { retryTransient } from '../base/backoff.ts';
import { failureOf, problemOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { Markers } from '../connectors/file/marker.ts';
import { GeneratorControls } from '../connectors/generator/controls.ts';
import { labelsOf } from '../detect/propose.ts';
import type { Plan } from '../model/plan.ts';
import { Revisions } from '../model/revisions.ts';
import { noNewest } from '../model/summary.ts';
import { superseded } from '../state/errors.ts';
import { claimInstance } from '../state/instance.ts';
import type { History } from '../window/history.ts';
import { WindowThread } from '../window/thread.ts';
import { planOf } from './plan/resolve.ts';
import { RuleChanges } from './rule-changes.ts';
import type { RunOptions } from './start/decision.ts';
import { differences } from './start/fingerprint.ts';
import { describeRevision } from './start/given-rule.ts';
import { OWNER_PATIENCE_MS } from './start/job.ts';
import { type Locks, type Prepared, prepare } from './start/prepare.ts';
import { statusOf } from './status.ts';
import { WorkerPool } from './worker-pool.ts';

/** A pipeline as the main thread sees it. */
export interface Pipeline {
  readonly plan: Plan;
  readonly windows: WindowThread;
  /** Resolves when a finite source is done or the pipeline is stopped, and rejects when it fails for good. */
  readonly done: Promise<void>;
  status(): Status;
  /** Each part but `status` is the same object for as long as it is unchanged. */
  view(): PipelineView;
  /** The ticks of the live span that were closed after `at`, oldest first. */
  ticksAfter(at: number): Tick[];
  history(): History;
  /** Fails with a `conflict` if `basedOn` is stale. */
  changeRule(change: RuleChange): Promise<Revision>;
  /** The revision that a change made. Any write of it that is still on its way is made void. */
  settleChange(id: string): Promise<number | null>;
  /** Fails unless `info.demo` is there. */
  steer(action: DemoAction): void;
  /** Commits and leaves. */
  stop(): Promise<void>;
}

/** Takes a pipeline from its preparation to its end, and answers for it meanwhile. */
class RunningPipeline implements Pipeline {
  readonly done: Promise<void>;
  readonly windows = new WindowThread(() => this.history());
  private settle!: { resolve(): void; reject(error: unknown): void };
  private readonly stopping = new AbortController();
  /** Starting, starting over and stopping happen one after another. */
  private steps: Promise<void>;
  private prepared: Prepared | undefined;
  private changes: RuleChanges | undefined;
  private pool: WorkerPool | undefined;
  private waiting: Problem | undefined;
  private failure: Problem | undefined;
  private described: { read: unknown; info: PipelineInfo } | undefined;
  private readonly controls: GeneratorControls;
  private readonly nothingYet: Pick<PipelineView, 'newest' | 'steps'>;

  constructor(
    readonly plan: Plan,
    private readonly options: RunOptions & { folder: string },
    private readonly locks: Locks,
    private readonly log: Log,
  ) {
    this.controls = new GeneratorControls(plan);
    this.nothingYet = { newest: noNewest(plan.rule.bands.length), steps: [] };
    this.done = new Promise<void>((resolve, reject) => {
      this.settle = { resolve, reject };
    }).catch(async (error) => {
      if (failureOf(error).code !== 'not_authorized') throw error;
      const refusal = await (await import('./inspect.ts')).withAllMissingRights(plan, error);
      this.failure = { code: refusal.code, message: refusal.message };
      throw refusal;
    });
    this.done.catch(() => {});
    this.steps = this.start().catch((error) => this.fail(error));
  }

  status(): Status {
    const { plan, pool, prepared, failure } = this;
    const waiting = this.waiting ?? prepared?.settler.doubt;
    return statusOf(plan, { pool, waiting, failure, rule: prepared?.ruleLog.current });
  }

  view(): PipelineView {
    const { newest, steps } = this.pool?.live ?? this.nothingYet;
    return { info: this.info(), status: this.status(), rule: this.prepared?.ruleLog.current ?? null, newest, steps };
  }

  ticksAfter(at: number): Tick[] {
    return this.pool?.live.ticksAfter(at) ?? [];
  }

  history(): History {
    const { plan, prepared, pool } = this;
    return {
      plan,
      read: prepared?.settler.detection?.read,
      revisions: prepared?.ruleLog.revisions ?? new Revisions(),
      cutovers: pool?.committed.cutoversByRevision() ?? new Map(),
      cursors:
        pool?.committed.checkpoints.map(({ partition, position, mark }) => ({ partition, position, mark })) ?? [],
    };
  }

  async changeRule(change: RuleChange): Promise<Revision> {
    return this.ruleChanges().make(change);
  }

  async settleChange(id: string): Promise<number | null> {
    return this.ruleChanges().settle(id);
  }

  steer(action: DemoAction): void {
    this.controls.admit(this.pool?.hasStarted ?? false);
    this.pool?.supervisors[0]?.tell((worker) => worker.steer(action));
  }

  stop(): Promise<void> {
    this.windows.close();
    return this.shutDown();
  }

  /** Leaves the windows, as the page of a pipeline that has failed still shows its past. */
  private shutDown(): Promise<void> {
    if (this.stopping.signal.aborted) return this.steps;
    this.stopping.abort();
    this.steps = this.steps.then(async () => {
      await this.pool?.stop();
      await this.prepared?.commitPoint.close();
      await Promise.all([this.locks.markers.release(), this.locks.instance.release()]);
      this.settle.resolve();
    });
    return this.steps;
  }

  private ruleChanges(): RuleChanges {
    if (this.changes && !this.stopping.signal.aborted) return this.changes;
    const cause = (this.failure ?? this.waiting)?.message ?? 'Try again in a moment.';
    throw new SidestreamError('transient', 'not_running', `The pipeline is not running. ${cause}`);
  }

  private async start(): Promise<void> {
    const { plan, options, log } = this;
    const { signal } = this.stopping;
    const prepared = await retryTransient(
      () => prepare(plan, options, this.locks, log, signal),
      signal,
      ({ code, message }) => {
        if (code === 'starting_together') {
          options.reset = false;
        } else {
          if (message !== this.waiting?.message) log.warn(message);
          this.waiting = { code, message };
        }
      },
    );
    const { ruleLog, job } = prepared;
    [this.prepared, this.changes, this.waiting] = [prepared, new RuleChanges(ruleLog), undefined];
    if (plan.rule.bands.length > 1) log.info(describeRevision(ruleLog.current!, plan.rule));

    ruleLog.on('failed', (error) => this.fail(error));
    ruleLog.on('revision', (revision) => this.adopt(revision));
    ruleLog.on('job', ({ run, fingerprint }) => {
      if (run !== job.run || differences(fingerprint, job.fingerprint).length > 0) this.fail(superseded());
    });
    await this.startPool();
  }

  private async startPool(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    const { plan, log, options, locks, settle } = this;
    const host = { plan, log, instance: locks.instance.name, resume: options.resume === true };
    const committed = (commits: number) => locks.markers.noteCommits(commits);
    const failed = (error: unknown) => this.fail(error);
    this.pool = new WorkerPool({ ...host, committed, finished: settle.resolve, failed }, this.prepared!);
    await this.pool.start(this.stopping.signal);
  }

  private adopt(revision: RevisionChange): void {
    this.log.info(`Revision ${revision.revision} by ${revision.author}: threshold ${revision.threshold}.`);
    if (this.pool && this.plan.splitsAgain) {
      this.steps = this.steps.then(() => this.pool?.stop()).then(() => this.startPool());
    } else {
      this.pool?.adoptNewest();
    }
  }

  private fail(error: unknown): void {
    if (this.failure || (this.stopping.signal.aborted && !(error instanceof SidestreamError))) return;
    this.failure = problemOf(error);
    this.settle.reject(error);
    this.shutDown();
  }

  private info(): PipelineInfo {
    const { plan } = this;
    const read = this.prepared?.settler.detection?.read ?? plan.read;
    const rate = this.controls.rate(this.pool?.committed.checkpointOf(0)?.mark);
    if (this.described?.read !== read || this.described.info.demo?.rate !== rate) {
      const info = { name: plan.name, ...plan.shown, read: labelsOf(read), hasProcessFunction: Boolean(plan.process) };
      this.described = { read, info: rate ? { ...info, demo: { rate } } : info };
    }
    return this.described.info;
  }
}

/** Resolves at once: a broker or topic that is missing is waited for, and `done` tells of what cannot be mended. */
export async function startPipeline(config: PipelineConfig, options: RunOptions, log: Log): Promise<Pipeline> {
  const plan = planOf(config);
  const folder = resolve(options.state, plan.name);
  const named = (level: keyof Log) => (message: string) => log[level](`${plan.name}: ${message}`);
  const ownLog = { info: named('info'), warn: named('warn'), error: named('error') };
  const instance = await claimInstance(plan, folder);
  const markers = await Markers.lock(plan).catch(async (error) => {
    await instance.release();
    throw error;
  });
  return new RunningPipeline(plan, { ...options, folder }, { instance, markers }, ownLog);
}

const TRIAL_MS = OWNER_PATIENCE_MS + 5000;

/** Gives a pipeline a moment to begin, and rejects if it fails instead. One that waits for something has passed. */
export async function trial(pipeline: Pipeline): Promise<void> {
  for (const end = Date.now() + TRIAL_MS; pipeline.status().state === 'starting' && Date.now() < end; ) await sleep(20);
  if (pipeline.status().state === 'failed') await pipeline.done;
}
