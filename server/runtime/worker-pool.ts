import { availableParallelism } from 'node:os';
import { describeGap } from '../../shared/gaps.ts';
import { retryTransient } from '../base/backoff.ts';
import type { Log } from '../base/log.ts';
import { commitsOf, type Progress } from '../model/checkpoint.ts';
import type { Plan } from '../model/plan.ts';
import type { Summary } from '../model/summary.ts';
import type { SummaryFeed } from '../state/summary-feed.ts';
import { openEpisodesIn } from '../worker/watch.ts';
import { CommittedProgress } from './committed-progress.ts';
import { LiveView } from './live-view.ts';
import type { Prepared } from './start/prepare.ts';
import { warningsSince } from './status.ts';
import { Supervisor } from './supervisor.ts';

/** More than this is rarely faster than the brokers, and each costs memory. */
const MAX_DEFAULT_WORKERS = 4;

/** Leaves the processor to workers that are starting or recovering. */
const REREAD_DELAY_MS = 3000;

/** A warning that comes and goes, or begins in many partitions at once, is logged once in this time. */
const WARNING_INTERVAL_MS = 60_000;

export interface PoolHost {
  plan: Plan;
  instance: string;
  resume: boolean;
  log: Log;
  /** See `commitsOf`. */
  committed(commits: number): void;
  finished(): void;
  failed(error: unknown): void;
}

/** This instance's workers, and what they and the other instances' workers have committed. */
export class WorkerPool {
  readonly committed: CommittedProgress;
  readonly live: LiveView;
  readonly supervisors: Supervisor[] = [];
  private readonly stopping = new AbortController();
  private feed: SummaryFeed | undefined;
  /** Own summaries that wait until those of the past have been read. */
  private early: Summary[] | undefined;
  private noting: Promise<void> | undefined;
  /** By a warning's code. */
  private readonly quietUntil = new Map<string, number>();
  private rereading: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: PoolHost,
    private readonly prepared: Prepared,
  ) {
    const { rule, traits } = host.plan;
    this.committed = new CommittedProgress(rule.bands, prepared.partitions, traits.topic !== undefined);
    this.live = new LiveView(rule.bands);
    this.acceptSaved(prepared.progress);
  }

  async start(signal: AbortSignal): Promise<void> {
    const { instance, failed } = this.host;
    const { ruleLog, shareSummaries } = this.prepared.commitPoint;
    if (!shareSummaries) return this.startWorkers();

    await retryTransient(() => ruleLog.noteStart(instance), signal);
    // Workers do not wait for the charts' backfill, which is only for display. Their summaries wait, to stay in order.
    const early: Summary[] = [];
    this.early = early;
    this.startWorkers();
    this.feed = shareSummaries(this.prepared.job.run, {
      summary: (summary) => this.accept(summary, this.early ? Math.min(summary.at, Date.now()) : Date.now()),
      skipped: () => this.rereadProgress(),
      failed,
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
    return !this.host.plan.traits.isReplay && this.committed.isBehind;
  }

  adoptNewest(): void {
    const revision = this.prepared.ruleLog.revisions.packed.at(-1)!;
    for (const supervisor of this.supervisors) supervisor.tell((worker) => worker.adopt(revision));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled(this.supervisors.map((supervisor) => supervisor.stop()));
    await Promise.all([this.feed?.close(), this.noting]);
  }

  private startWorkers(): void {
    const { plan, instance, log, failed } = this.host;
    const { job, ruleLog, settler, partitions, files } = this.prepared;
    const wanted = plan.workers ?? Math.min(availableParallelism(), MAX_DEFAULT_WORKERS);
    const count = plan.isShared ? Math.min(wanted, partitions) : 1;
    for (let number = 1; number <= count; number++) {
      const supervisor = new Supervisor({
        log,
        setup: () => ({
          name: `${instance}.${number}`,
          plan,
          job,
          files,
          revision: ruleLog.revisions.packed.at(-1)!,
          detection: settler.detection,
          resume: this.host.resume && !this.hasStarted,
        }),
        detect: () => settler.detectForWorker(),
        ownsName: () => retryTransient(() => ruleLog.startedLast(instance), this.stopping.signal),
        summary: (summary) => (this.early ? this.early.push(summary) : this.acceptOwn(summary)),
      });
      supervisor.ended.catch(failed);
      this.supervisors.push(supervisor);
    }
  }

  /** Makes up for summaries that were missed. */
  private rereadProgress(): void {
    const { signal } = this.stopping;
    const reread = () =>
      retryTransient(() => this.prepared.commitPoint.progress(this.prepared.job), signal)
        .then((progress) => this.acceptSaved(progress))
        .catch((error) => signal.aborted || this.host.failed(error));
    clearTimeout(this.rereading);
    this.rereading = setTimeout(reread, REREAD_DELAY_MS).unref();
  }

  private acceptSaved(progress: Progress): void {
    const { checkpoints, cutovers } = progress;
    this.committed.accept({ checkpoints, cutovers, episodes: openEpisodesIn(progress, this.host.plan.name) });
  }

  private acceptOwn(summary: Summary): void {
    for (const { gaps, partition } of Object.values(summary.checkpoints)) this.tellGaps(partition, gaps);
    this.tellWarnings(summary);
    this.noteCommitted(summary);
    this.accept(summary, Math.min(summary.at, Date.now()));
    this.host.committed(commitsOf(this.committed.checkpoints));
    this.feed?.publish(summary);
    if (this.committed.isFinished) this.host.finished();
  }

  private tellGaps(partition: number, gaps: Summary['checkpoints'][number]['gaps']): void {
    const told = this.committed.checkpointOf(partition)?.gaps.at(-1)?.at ?? 0;
    for (const gap of gaps)
      if (gap.at > told) this.host.log.error(describeGap(gap, this.host.plan.traits.topic !== undefined));
  }

  private tellWarnings({ checkpoints }: Summary): void {
    for (const after of Object.values(checkpoints)) {
      for (const { code, message } of warningsSince(this.committed.checkpointOf(after.partition), after)) {
        if (performance.now() < (this.quietUntil.get(code) ?? 0)) continue;
        this.quietUntil.set(code, performance.now() + WARNING_INTERVAL_MS);
        this.host.log.warn(message);
      }
    }
  }

  /** From now on, a start that finds no checkpoints knows that they were lost. */
  private noteCommitted({ checkpoints }: Summary): void {
    if (this.noting || this.host.plan.commitsTo === 'memory' || Object.keys(checkpoints).length === 0) return;
    const { ruleLog, job } = this.prepared;
    this.noting = retryTransient(() => ruleLog.noteCommitted(job.run), this.stopping.signal).catch(
      (error) => void (this.stopping.signal.aborted || this.host.failed(error)),
    );
  }

  private accept(summary: Summary, at: number): void {
    const { committed, live } = this;
    const wasCatchingUp = this.isCatchingUp;
    committed.accept(summary);
    for (const interval of summary.earlier ?? []) live.accept(interval, interval.at, false);
    live.accept(summary, at, wasCatchingUp || this.isCatchingUp);
    const inForce = this.prepared.ruleLog.revisions.changes[committed.inForce - 1];
    if (inForce) live.step(inForce, at);
  }
}
