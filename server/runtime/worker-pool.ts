import { EventEmitter } from 'node:events';
import { describeGap } from '../../shared/gaps.ts';
import type { Problem } from '../../shared/status.ts';
import { retryTransient } from '../base/backoff.ts';
import { defaultWorkers } from '../base/resources.ts';
import { openSource } from '../connectors/index.ts';
import { PendingReader } from '../detect/pending-reader.ts';
import { type Checkpoint, commitsOf, type Progress } from '../model/checkpoint.ts';
import type { Summary } from '../model/summary.ts';
import type { Notifier } from '../notify/notifier.ts';
import type { SummaryFeed } from '../state/summary-feed.ts';
import { type Meanwhile, openEpisodesIn, savedEpisodes } from '../worker/watch/live.ts';
import { CommittedProgress } from './committed-progress.ts';
import { LiveGroups } from './live-groups.ts';
import { LiveView } from './live-view.ts';
import { closeMovedKeys } from './moved-keys.ts';
import { warnOfSample } from './sample/check.ts';
import type { Prepared } from './start/prepare.ts';
import { Supervisor } from './supervisor.ts';
import { throttled, warningsSince } from './warnings.ts';

/** Leaves the processor to workers that are starting or recovering. */
const REREAD_DELAY_MS = 3000;

/** A warning that comes and goes, or begins in many partitions at once, is logged once in this time. */
const WARNING_INTERVAL_MS = 60_000;

/** This instance's workers, and what they and the other instances' workers have committed. */
export class WorkerPool extends EventEmitter<{ commit: [] }> {
  readonly committed: CommittedProgress;
  readonly live: LiveView;
  readonly groups: LiveGroups;
  readonly supervisors: Supervisor[] = [];
  private readonly stopping = new AbortController();
  /** Aborts when it stops. */
  readonly signal: AbortSignal = this.stopping.signal;
  private feed: SummaryFeed | undefined;
  /** Own summaries that wait until those of the past have been read. */
  private early: Summary[] | undefined;
  private finishing: Promise<void> | undefined;
  /** The write that tells the rule log of the run's first commit. */
  private noting: Promise<void> | undefined;
  /** By a warning's code. */
  private readonly quietUntil = new Map<string, number>();
  /** While detection goes on, only the detector decides when its permit is sent. */
  private isDetecting = false;
  private rereading: NodeJS.Timeout | undefined;

  constructor(
    private readonly prepared: Prepared,
    readonly notifier: Notifier,
    private readonly finished: () => void,
    private readonly failed: (error: unknown) => void,
  ) {
    super();
    const { rule, traits } = prepared.plan;
    this.committed = new CommittedProgress(rule.bands, prepared.partitions, traits.topic !== undefined);
    this.live = new LiveView(rule.bands);
    this.groups = new LiveGroups(rule.bands, {
      tellWorkers: (groups) => this.notifyAll((worker) => worker.chooseGroups(groups)),
      tellInstances: (group) => this.feed?.choose(group),
    });
    this.acceptSaved(prepared.progress);
  }

  async start(): Promise<void> {
    const { instance, job, signal, commitPoint } = this.prepared;
    const { ruleLog, shareSummaries } = commitPoint;
    if (!shareSummaries) return this.startWorkers();

    await retryTransient(() => ruleLog.noteStart(instance.name), signal);
    // Workers do not wait for the charts' backfill, which is only for display. Their summaries wait, to stay in order.
    const early: Summary[] = [];
    this.early = early;
    this.startWorkers();
    this.feed = shareSummaries(job.run, {
      summary: (summary) => {
        this.notifier.accept(summary);
        this.accept(summary, this.early ? Math.min(summary.at, Date.now()) : Date.now());
      },
      chosen: (group) => this.groups.chooseElsewhere(group),
      skipped: () => {
        this.notifier.reread();
        this.rereadProgress();
      },
      failed: this.failed,
    });
    await this.feed.catchUp().catch(() => {});
    this.early = undefined;
    for (const summary of early) this.acceptOwn(summary);
  }

  get hasStarted(): boolean {
    return (
      this.supervisors.length > 0 &&
      this.supervisors.every(({ hasStarted }) => hasStarted) &&
      this.committed.inForce > 0
    );
  }

  get isCatchingUp(): boolean {
    return !this.prepared.plan.traits.isReplay && this.committed.isBehind;
  }

  /** Takes in what other instances have committed so far. */
  async catchUp(): Promise<void> {
    await this.feed?.catchUp();
  }

  /** Whether one of this instance's workers made the partition's last commit. */
  isOwn(partition: number): boolean {
    return this.committed.checkpointOf(partition)?.worker.startsWith(`${this.prepared.instance.name}.`) ?? false;
  }

  /** Reaches the partition's watches if one of this instance's workers has it, and may be lost. */
  tell(partition: number, meanwhile: Meanwhile): void {
    this.notifyAll((worker) => worker.pass(partition, meanwhile));
  }

  sendNewestRevision(): void {
    const revision = this.prepared.ruleLog.revisions.packed.at(-1)!;
    // The revision may be the first that depends on a guessed key or time.
    if (!this.isDetecting) this.sendPermit();
    this.notifyAll((worker) => worker.useRevision(revision));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled(this.supervisors.map((supervisor) => supervisor.stop()));
    await Promise.all([this.feed?.close(), this.noting]);
  }

  private startWorkers(): void {
    const { plan, options, instance, log, job, ruleLog, detector, partitions, files } = this.prepared;
    const wanted = plan.workers ?? defaultWorkers(options.pipelineCount);
    const count = plan.isShared ? Math.min(wanted, partitions) : 1;
    for (let number = 1; number <= count; number++) {
      const supervisor = new Supervisor({
        log,
        setup: () => ({
          name: `${instance.name}.${number}`,
          plan,
          job,
          files,
          revision: ruleLog.revisions.packed.at(-1)!,
          permit: detector.permit,
          resume: options.resume === true && !this.hasStarted,
          mayCrash: options.demo !== undefined,
        }),
        notifier: this.notifier,
        throttled: (api) => this.warn(throttled([api])),
        warn: (problem) => this.warn(problem),
        testGuess: () => detector.testGuess(),
        ownsName: () => retryTransient(() => ruleLog.startedLast(instance.name), this.stopping.signal),
        summary: (summary) => {
          this.notifier.accept(summary);
          if (this.early) this.early.push(summary);
          else this.acceptOwn(summary);
        },
      });
      supervisor.ended.catch(this.failed);
      this.supervisors.push(supervisor);
    }
    if (plan.traits.topic) void this.inBackground(() => this.closeMovedKeys());
    this.isDetecting = Boolean(plan.traits.detectsLate && detector.permit.ends);
    if (this.isDetecting) void this.inBackground(() => this.finishDetection());
  }

  private notifyAll(call: Parameters<Supervisor['notify']>[0]): void {
    for (const supervisor of this.supervisors) supervisor.notify(call);
  }

  private sendPermit(): void {
    const { permit } = this.prepared.detector;
    this.notifyAll((worker) => worker.usePermit(permit));
  }

  private async finishDetection(): Promise<void> {
    const { plan, detector } = this.prepared;
    const { source } = await openSource(plan, plan.read, new PendingReader());
    await detector.follow(source, () => this.sendPermit(), this.stopping.signal).finally(() => source.close());
    this.isDetecting = false;
    this.sendPermit();
    this.prepared.sampled.warnings = await warnOfSample(
      plan,
      detector.detection?.read,
      this.prepared.log,
      this.stopping.signal,
    );
  }

  private closeMovedKeys(): Promise<void> {
    const { committed, supervisors } = this;
    const { plan, commitPoint, job } = this.prepared;
    const newestTimes = async () =>
      plan.isShared
        ? savedEpisodes(await commitPoint.progress(job), plan.name).episodes.newestTimes()
        : ((await supervisors[0]!.ask((worker) => worker.newestTimes())) ?? []);
    return closeMovedKeys({ committed, newestTimes, tell: this.tell.bind(this) }, this.stopping.signal);
  }

  /** Makes up for summaries that were missed. */
  private rereadProgress(): void {
    const { commitPoint, job } = this.prepared;
    const reread = () => this.inBackground(async () => this.acceptSaved(await commitPoint.progress(job)));
    clearTimeout(this.rereading);
    this.rereading = setTimeout(reread, REREAD_DELAY_MS).unref();
  }

  private async inBackground(work: () => Promise<void>): Promise<void> {
    const { signal } = this.stopping;
    await retryTransient(work, signal).catch((error) => signal.aborted || this.failed(error));
  }

  private acceptSaved(progress: Progress): void {
    const { checkpoints, cutovers, carried } = progress;
    this.committed.accept({
      checkpoints,
      cutovers,
      carried,
      episodes: openEpisodesIn(progress, this.prepared.plan.name),
    });
    this.emit('commit');
  }

  private acceptOwn(summary: Summary): void {
    for (const checkpoint of Object.values(summary.checkpoints)) this.logProblems(checkpoint);
    this.noteCommitted(summary);
    this.accept(summary, Math.min(summary.at, Date.now()));
    this.prepared.markers.noteCommits(commitsOf(this.committed.checkpoints));
    const { notifier } = this;
    const { carried: _carried, ...shared } = summary;
    this.feed?.publish(notifier.isLeading ? { ...shared, receivers: notifier.statuses() } : shared);
    if (this.committed.isFinished) this.finishing ??= notifier.finish().then(this.finished);
  }

  /** Logs the gaps and warnings that are new in a checkpoint. */
  private logProblems(after: Checkpoint): void {
    const { plan, log } = this.prepared;
    const before = this.committed.checkpointOf(after.partition);
    for (const gap of after.gaps)
      if (gap.at > (before?.gaps.at(-1)?.at ?? 0)) log.error(describeGap(gap, plan.traits.topic !== undefined));
    for (const warning of warningsSince(before, after)) this.warn(warning);
  }

  private warn({ code, message }: Problem): void {
    if (performance.now() < (this.quietUntil.get(code) ?? 0)) return;
    this.quietUntil.set(code, performance.now() + WARNING_INTERVAL_MS);
    this.prepared.log.warn(message);
  }

  /** From now on, a start that finds no checkpoints knows that they were lost. */
  private noteCommitted({ checkpoints }: Summary): void {
    const { plan, ruleLog, job } = this.prepared;
    if (plan.commitsTo === 'memory' || Object.keys(checkpoints).length === 0) return;
    this.noting ??= this.inBackground(() => ruleLog.noteCommitted(job.run));
  }

  private accept(summary: Summary, at: number): void {
    const { committed, live } = this;
    const wasCatchingUp = this.isCatchingUp;
    committed.accept(summary);
    for (const view of [live, this.groups]) {
      for (const interval of summary.earlier ?? []) view.accept(interval, interval.at, false);
      view.accept(summary, at, wasCatchingUp || this.isCatchingUp);
    }
    const inForce = this.prepared.ruleLog.revisions.changes[committed.inForce - 1];
    if (inForce) live.step(inForce, at);
    this.emit('commit');
  }
}
