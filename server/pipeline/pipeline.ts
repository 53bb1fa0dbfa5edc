import { basename, resolve } from 'node:path';
import type { DemoAction, RuleChange } from '../../shared/api.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isSplitAgain, isWholeFile, sourceKindOf, sourceNameOf } from '../../shared/pipeline-parts.ts';
import type { PipelineView, Tick } from '../../shared/protocol.ts';
import type { Revision, RevisionChange } from '../../shared/rule.ts';
import type { PipelineInfo, Problem, Status } from '../../shared/status.ts';
import { describeOutputs } from '../config/describe.ts';
import { persist } from '../core/backoff.ts';
import { failureOf, problemOf, SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { Revisions } from '../core/revisions.ts';
import { noNewest } from '../core/summary.ts';
import { labelsOf } from '../formats/detect.ts';
import { Markers } from '../sinks/file-marker.ts';
import { claimInstance } from '../state/instance.ts';
import { superseded } from '../state/stored.ts';
import { Crew } from './crew.ts';
import { DemoControls } from './demo-controls.ts';
import { differences } from './fingerprint.ts';
import { describeRevision } from './given-rule.ts';
import type { History, Pipeline, RunOptions } from './handle.ts';
import { type Locks, type Prepared, prepare } from './prepare.ts';
import { RuleChanges } from './rules.ts';
import { statusOf } from './status.ts';

/** Takes a pipeline from its preparation to its end, and answers for it meanwhile. */
class RunningPipeline implements Pipeline {
  readonly done: Promise<void>;
  private settle!: { resolve(): void; reject(error: unknown): void };
  private readonly stopping = new AbortController();
  /** Starting, starting over and stopping happen one after another. */
  private steps: Promise<void>;
  private prepared: Prepared | undefined;
  private changes: RuleChanges | undefined;
  private crew: Crew | undefined;
  private waiting: Problem | undefined;
  private failure: Problem | undefined;
  private described: { read: unknown; info: PipelineInfo } | undefined;
  private readonly demo: DemoControls;
  private readonly nothingYet: Pick<PipelineView, 'newest' | 'steps'>;

  constructor(
    readonly config: PipelineConfig,
    private readonly options: RunOptions & { folder: string },
    private readonly locks: Locks,
    private readonly log: Log,
  ) {
    this.demo = new DemoControls(config);
    this.nothingYet = { newest: noNewest(config.rule.bands.length), steps: [] };
    this.done = new Promise<void>((resolve, reject) => {
      this.settle = { resolve, reject };
    }).catch(async (error) => {
      if (failureOf(error).code !== 'not_authorized') throw error;
      const refusal = await (await import('./inspect.ts')).withAllMissingRights(config, error);
      this.failure = { code: refusal.code, message: refusal.message };
      throw refusal;
    });
    this.done.catch(() => {});
    this.steps = this.start().catch((error) => this.fail(error));
  }

  status(): Status {
    const { config, crew, prepared, failure } = this;
    const waiting = this.waiting ?? prepared?.settler.doubt;
    return statusOf(config, { crew, waiting, failure, rule: prepared?.ruleLog.current });
  }

  view(): PipelineView {
    const { newest, steps } = this.crew?.live ?? this.nothingYet;
    return { info: this.info(), status: this.status(), rule: this.prepared?.ruleLog.current ?? null, newest, steps };
  }

  ticksAfter(at: number): Tick[] {
    return this.crew?.live.ticksAfter(at) ?? [];
  }

  history(): History {
    const { config, prepared, crew } = this;
    return {
      config,
      read: prepared?.settler.detection?.read,
      revisions: prepared?.ruleLog.revisions ?? new Revisions(),
      cutovers: crew?.board.cutoversByRevision() ?? new Map(),
      cursors: crew?.board.checkpoints.map(({ partition, position, mark }) => ({ partition, position, mark })) ?? [],
    };
  }

  async changeRule(change: RuleChange): Promise<Revision> {
    return this.ruleChanges().make(change);
  }

  async settleChange(id: string): Promise<number | null> {
    return this.ruleChanges().settle(id);
  }

  steer(action: DemoAction): void {
    this.demo.steer(this.crew, action);
  }

  stop(): Promise<void> {
    if (this.stopping.signal.aborted) return this.steps;
    this.stopping.abort();
    this.steps = this.steps.then(async () => {
      await this.crew?.stop();
      await this.prepared?.close();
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
    const { config, options, log } = this;
    const { signal } = this.stopping;
    const prepared = await persist(
      () => prepare(config, options, this.locks, log, signal),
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
    if (config.rule.bands.length > 1) log.info(describeRevision(ruleLog.current!, config.rule));

    ruleLog.on('failed', (error) => this.fail(error));
    ruleLog.on('revision', (revision) => this.adopt(revision));
    ruleLog.on('job', ({ run, fingerprint }) => {
      if (run !== job.run || differences(fingerprint, job.fingerprint).length > 0) this.fail(superseded());
    });
    await this.startCrew();
  }

  private async startCrew(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    const { config, log, options, locks, settle } = this;
    const host = { config, log, instance: locks.instance.name, resume: options.resume === true };
    const committed = (commits: number) => locks.markers.noteCommits(commits);
    const failed = (error: unknown) => this.fail(error);
    this.crew = new Crew({ ...host, committed, finished: settle.resolve, failed }, this.prepared!);
    await this.crew.start(this.stopping.signal);
  }

  private adopt(revision: RevisionChange): void {
    this.log.info(`Revision ${revision.revision} by ${revision.author}: threshold ${revision.threshold}.`);
    if (this.crew && isSplitAgain(this.config)) {
      this.steps = this.steps.then(() => this.crew?.stop()).then(() => this.startCrew());
    } else {
      this.crew?.adoptNewest();
    }
  }

  private fail(error: unknown): void {
    if (this.failure || (this.stopping.signal.aborted && !(error instanceof SidestreamError))) return;
    this.failure = problemOf(error);
    this.settle.reject(error);
    this.stop();
  }

  private info(): PipelineInfo {
    const { config } = this;
    const { name, source } = config;
    const read = this.prepared?.settler.detection?.read ?? config.read;
    const rate = this.demo.rate(this.crew);
    if (!this.described || this.described.read !== read || this.described.info.demo?.rate !== rate) {
      const shown = {
        kind: sourceKindOf(source),
        name: basename(sourceNameOf(source)),
        wholeFile: isWholeFile(source),
      };
      const outputs = describeOutputs(config);
      const hasProcessFunction = config.process !== undefined;
      this.described = { read, info: { name, source: shown, read: labelsOf(read), outputs, hasProcessFunction } };
      if (rate) this.described.info.demo = { rate };
    }
    return this.described.info;
  }
}

/** Resolves at once: a broker or topic that is missing is waited for, and `done` tells of what cannot be mended. */
export async function startPipeline(config: PipelineConfig, options: RunOptions, log: Log): Promise<Pipeline> {
  const folder = resolve(options.state, config.name);
  const named = (level: keyof Log) => (message: string) => log[level](`${config.name}: ${message}`);
  const ownLog = { info: named('info'), warn: named('warn'), error: named('error') };
  const instance = await claimInstance(config, folder);
  const markers = await Markers.lock(config).catch(async (error) => {
    await instance.release();
    throw error;
  });
  return new RunningPipeline(config, { ...options, folder }, { instance, markers }, ownLog);
}
