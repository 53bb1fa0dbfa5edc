import { availableParallelism } from 'node:os';
import { describeGap } from '../../shared/gaps.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { RevisionChange } from '../../shared/rule.ts';
import { persist } from '../core/backoff.ts';
import type { Progress } from '../core/checkpoint.ts';
import type { Log } from '../core/log.ts';
import type { Summary } from '../core/summary.ts';
import { commitPointOf, needsOneWorker } from '../state/store.ts';
import type { SummaryFeed } from '../state/summary-feed.ts';
import { Board } from './board.ts';
import { LiveView } from './live-view.ts';
import type { Prepared } from './prepare.ts';
import { opensOnRecentPast } from './recent-past.ts';
import { Supervisor } from './supervisor.ts';
import { openEpisodesIn } from './worker/saved-episodes.ts';

/** More than this is rarely faster than the brokers, and each costs memory. */
const MAX_DEFAULT_WORKERS = 4;

/** Leaves the processor to workers that are starting or recovering. */
const REREAD_DELAY_MS = 3000;

export interface CrewHost {
  config: PipelineConfig;
  instance: string;
  folder: string;
  resume: boolean;
  log: Log;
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

  adopt(revision: RevisionChange): void {
    for (const supervisor of this.supervisors) supervisor.adopt(revision);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled(this.supervisors.map((supervisor) => supervisor.stop()));
    await this.feed?.close();
  }

  private startWorkers(): void {
    const { config, instance, folder, log, failed } = this.host;
    const { job, ruleLog, settler, partitions } = this.prepared;
    const wanted = config.workers ?? Math.min(availableParallelism(), MAX_DEFAULT_WORKERS);
    const count = needsOneWorker(config) ? 1 : Math.min(wanted, partitions);
    for (let number = 1; number <= count; number++) {
      const supervisor = new Supervisor({
        log,
        plan: () => ({
          name: `${instance}.${number}`,
          config,
          job,
          folder,
          revision: ruleLog.current!,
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
    this.accept(summary, Math.min(summary.at, Date.now()));
    this.feed?.publish(summary);
    if (this.board.isFinished) this.host.finished();
  }

  private tellGaps(partition: number, gaps: Summary['checkpoints'][number]['gaps']): void {
    const told = this.board.checkpoints.find((checkpoint) => checkpoint.partition === partition)?.gaps.at(-1)?.at ?? 0;
    for (const gap of gaps)
      if (gap.at > told) this.host.log.error(describeGap(gap, 'kafka' in this.host.config.source));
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
