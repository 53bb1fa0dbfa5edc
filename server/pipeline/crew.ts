import { availableParallelism } from 'node:os';
import { describeGap } from '../../shared/gaps.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { persist } from '../core/backoff.ts';
import { commitsOf, type Progress } from '../core/checkpoint.ts';
import type { Log } from '../core/log.ts';
import type { Summary } from '../core/summary.ts';
import { commitPointOf, needsOneWorker } from '../state/store.ts';
import type { SummaryFeed } from '../state/summary-feed.ts';
import { Board } from './board.ts';
import { LiveView } from './live-view.ts';
import type { Prepared } from './prepare.ts';
import { opensOnRecentPast } from './recent-past.ts';
import { Supervisor } from './supervisor.ts';
import { warningsSince } from './warnings.ts';
import { openEpisodesIn } from './worker/saved-episodes.ts';

/** More than this is rarely faster than the brokers, and each costs memory. */
const MAX_DEFAULT_WORKERS = 4;

/** Leaves the processor to workers that are starting or recovering. */
const REREAD_DELAY_MS = 3000;

/** A warning that comes and goes, or begins in many partitions at once, is logged once in this time. */
const WARNING_INTERVAL_MS = 60_000;

export interface CrewHost {
  config: PipelineConfig;
  instance: string;
  resume: boolean;
  log: Log;
  /** See `commitsOf`. */
  committed(commits: number): void;
  finished(): void;
  failed(error: unknown): void;
}

/** This instance's workers, and what they and the other instances' workers have committed. */
export class Crew {
  readonly board: Board;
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
    private readonly host: CrewHost,
    private readonly prepared: Prepared,
  ) {
    const { rule, source } = host.config;
    this.board = new Board(rule.bands, prepared.partitions, 'kafka' in source);
    this.live = new LiveView(rule.bands);
    this.acceptSaved(prepared.progress);
  }

  async start(signal: AbortSignal): Promise<void> {
    const { config, instance, failed } = this.host;
    const { job, ruleLog } = this.prepared;
    if (commitPointOf(config) !== 'kafka') return this.startWorkers();

    await persist(() => ruleLog.noteStart(instance), signal);
    const { openSummaryFeed } = await import('./kafka-setup.ts');
    // The recent past is a comfort, so the workers do not wait for it. What they tell must come after it, though.
    const early: Summary[] = [];
    this.early = early;
    this.startWorkers();
    this.feed = openSummaryFeed(config, job.run, {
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
      this.supervisors.length > 0 && this.supervisors.every(({ hasStarted }) => hasStarted) && this.board.inForce > 0
    );
  }

  /** A source that is replayed at a pace is meant to be far from its end. */
  get isCatchingUp(): boolean {
    const { config } = this.host;
    const { source } = config;
    const isReplayed = 'file' in source ? source.speed : 'generator' in source && source.count && source.rate;
    return !isReplayed && !opensOnRecentPast(config) && this.board.isBehind;
  }

  adoptNewest(): void {
    const revision = this.prepared.ruleLog.revisions.packed.at(-1)!;
    for (const supervisor of this.supervisors) supervisor.adopt(revision);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled(this.supervisors.map((supervisor) => supervisor.stop()));
    await Promise.all([this.feed?.close(), this.noting]);
  }

  private startWorkers(): void {
    const { config, instance, log, failed } = this.host;
    const { job, ruleLog, settler, partitions, checkpointFile } = this.prepared;
    const wanted = config.workers ?? Math.min(availableParallelism(), MAX_DEFAULT_WORKERS);
    const count = needsOneWorker(config) ? 1 : Math.min(wanted, partitions);
    for (let number = 1; number <= count; number++) {
      const supervisor = new Supervisor({
        log,
        plan: () => ({
          name: `${instance}.${number}`,
          config,
          job,
          checkpointFile,
          revision: ruleLog.revisions.packed.at(-1)!,
          detection: settler.detection,
          resume: this.host.resume && !this.hasStarted,
        }),
        detect: () => settler.detectForWorker(),
        ownsName: () => persist(() => ruleLog.startedLast(instance), this.stopping.signal),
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
      persist(this.prepared.readProgress, signal)
        .then((progress) => this.acceptSaved(progress))
        .catch((error) => signal.aborted || this.host.failed(error));
    clearTimeout(this.rereading);
    this.rereading = setTimeout(reread, REREAD_DELAY_MS).unref();
  }

  private acceptSaved(progress: Progress): void {
    const { checkpoints, cutovers } = progress;
    this.board.accept({ checkpoints, cutovers, episodes: openEpisodesIn(progress, this.host.config.name) });
  }

  private acceptOwn(summary: Summary): void {
    for (const { gaps, partition } of Object.values(summary.checkpoints)) this.tellGaps(partition, gaps);
    this.tellWarnings(summary);
    this.noteCommitted(summary);
    this.accept(summary, Math.min(summary.at, Date.now()));
    this.host.committed(commitsOf(this.board.checkpoints));
    this.feed?.publish(summary);
    if (this.board.isFinished) this.host.finished();
  }

  private tellGaps(partition: number, gaps: Summary['checkpoints'][number]['gaps']): void {
    const told = this.board.checkpointOf(partition)?.gaps.at(-1)?.at ?? 0;
    for (const gap of gaps)
      if (gap.at > told) this.host.log.error(describeGap(gap, 'kafka' in this.host.config.source));
  }

  private tellWarnings({ checkpoints }: Summary): void {
    for (const after of Object.values(checkpoints)) {
      for (const { code, message } of warningsSince(this.board.checkpointOf(after.partition), after)) {
        if (performance.now() < (this.quietUntil.get(code) ?? 0)) continue;
        this.quietUntil.set(code, performance.now() + WARNING_INTERVAL_MS);
        this.host.log.warn(message);
      }
    }
  }

  /** From now on, a start that finds no checkpoints knows that they were lost. */
  private noteCommitted({ checkpoints }: Summary): void {
    if (this.noting || commitPointOf(this.host.config) === 'none' || Object.keys(checkpoints).length === 0) return;
    const { ruleLog, job } = this.prepared;
    this.noting = persist(() => ruleLog.noteCommitted(job.run), this.stopping.signal).catch(
      (error) => void (this.stopping.signal.aborted || this.host.failed(error)),
    );
  }

  private accept(summary: Summary, at: number): void {
    const { board, live } = this;
    const wasCatchingUp = this.isCatchingUp;
    board.accept(summary);
    live.accept(summary, at, wasCatchingUp || this.isCatchingUp);
    const inForce = this.prepared.ruleLog.revisions.changes[board.inForce - 1];
    if (inForce) live.step(inForce, at);
  }
}
