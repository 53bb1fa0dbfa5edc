import { EventEmitter, once } from 'node:events';
import type { Progress } from '../../core/checkpoint.ts';
import type { Summary } from '../../core/summary.ts';
import { sum } from '../../core/totals.ts';
import type { Claim } from '../../state/store.ts';
import type { Stages } from './batch-handler.ts';
import type { CommitClock } from './commit-clock.ts';
import { toSaved } from './saved-episodes.ts';

/** Commits what the stages have done under one claim, and only then tells of it. */
export class Committer {
  hasCommitted = false;
  /** The newest revision whose cut-over is committed. */
  revision = 0;
  private readonly commits = new EventEmitter();

  constructor(
    private readonly stages: Stages,
    private readonly claim: Claim,
    private readonly clock: CommitClock,
    private readonly publish: (summary: Summary) => void,
  ) {}

  /** Covers exactly the batches that were handled before the call, as nothing is awaited until the claim has it. */
  async commit(revision: number, isLast: boolean, at: number): Promise<void> {
    const { sinks } = this.stages;
    const began = performance.now();
    const { changes, summary } = this.takeChanges(at);
    const flushed = Promise.all(sinks.map((sink) => sink.flush(isLast)));
    await this.claim.commit(flushed.then((states) => ({ ...changes, sinks: Object.assign({}, ...states) })));
    this.clock.weigh(performance.now() - began, sum(Object.values(changes.episodes).map(({ length }) => length)));

    // The first commit comes before any cut-over.
    if (this.hasCommitted) this.revision = revision;
    this.hasCommitted = true;
    this.commits.emit('done');
    for (const sink of sinks) sink.committed?.();
    this.publish(summary);
  }

  /** Resolves after the next commit. */
  async next(signal: AbortSignal): Promise<void> {
    await once(this.commits, 'done', { signal });
  }

  private takeChanges(at: number): { changes: Progress; summary: Summary } {
    const { ledger, meter, episodes } = this.stages;
    const { members, saved } = this.claim;
    const changes: Progress = { ...ledger.takeChanges(), episodes: {} };
    const summary: Summary = { ...meter.take(at), ...changes, members, episodes: {} };
    // The last owner may have committed a cut-over without living to tell of it.
    if (!this.hasCommitted) summary.cutovers = { ...saved.cutovers, ...changes.cutovers };
    for (const { partition } of Object.values(changes.checkpoints)) {
      const changed = episodes.changes(partition);
      if (changed) changes.episodes[partition] = toSaved(changed);
      summary.episodes[partition] = episodes.open(partition);
    }
    return { changes, summary };
  }
}
