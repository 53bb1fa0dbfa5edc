import type { Revision } from '../../../shared/rule.ts';
import type { Batch } from '../../core/batch.ts';
import type { ReadOptions, Source } from '../../core/source.ts';
import type { Summary } from '../../core/summary.ts';
import type { Claim } from '../../state/store.ts';
import { BatchHandler, type Stages } from './batch-handler.ts';
import { CommitClock } from './commit-clock.ts';
import { Committer } from './committer.ts';

interface Work extends Stages {
  claim: Claim;
  source: Source;
  delivery: ReadOptions['delivery'];
  /** Batches that come first, and are shown as of their own stamps. */
  past?: AsyncIterable<Batch>;
  publish(summary: Summary): void;
}

/** Works one claim: it handles batch after batch and commits on a clock. Reading goes on while a commit is under way. */
export class WorkerLoop {
  private readonly ending = new AbortController();
  /** Aborts, with the cause, when the loop begins to end. */
  readonly ended: AbortSignal = this.ending.signal;
  private readonly clock = new CommitClock(this.ending.signal);
  private readonly handler: BatchHandler;
  private readonly committer: Committer;
  /** A failure that may have left a batch half written, after which nothing may be committed. */
  private spoiled: { by: unknown } | undefined;
  /** Since when each thing that the loop is waiting for has kept it waiting. */
  private readonly waits = new Map<unknown, number>();

  constructor(
    private readonly work: Work,
    private revision: Revision,
  ) {
    this.handler = new BatchHandler(work, this.clock, revision);
    this.committer = new Committer(work, work.claim, this.clock, work.publish);
  }

  /** Goes on, also after a finite source has ended, until `stop` aborts or the claim is lost. */
  async run(stop: AbortSignal): Promise<void> {
    const { claim, ledger, sinks } = this.work;
    const { signal } = this.ending;
    for (const cause of [stop, claim.ended]) this.endWith(cause);
    await this.begin();

    const committing = this.commitOnClock().catch((error) => this.spoil(error));
    try {
      for await (const batch of this.read()) {
        if (signal.aborted) break;
        this.guard(() => this.handler.handle(batch));
        for (const sink of sinks) await this.timed(sink.ready());
        // A new revision is in force once it is committed, which goes fastest with nothing else to do.
        while (this.committer.revision < this.revision.revision) await this.committer.next(signal);
      }
    } catch (error) {
      if ((error as Error).name !== 'AbortError') this.spoil(error);
    }
    if (!signal.aborted) ledger.finish();
    this.clock.hurry();
    await committing;

    if (this.spoiled) throw this.spoiled.by;
    await this.commit({ isLast: true });
    if (!stop.aborted) throw signal.reason;
  }

  /** Takes effect between two batches. */
  adopt(revision: Revision): void {
    this.revision = revision;
    if (this.committer.hasCommitted && !this.ending.signal.aborted) this.guard(() => this.handler.cutOver(revision));
  }

  /** How long a sink or a commit has been holding everything up. */
  get blockedMs(): number {
    return performance.now() - Math.min(performance.now(), ...this.waits.values());
  }

  private async begin(): Promise<void> {
    // Sinks have their starting point committed before anything is written to them.
    await this.commit().catch((error) => this.spoil(error));
    this.adopt(this.revision);
    for await (const batch of this.work.past ?? []) {
      this.handler.handle(batch);
      await this.commit({ at: batch.messages.timestamp[batch.messages.length - 1] });
    }
  }

  /** A source that fails ends the claim, but what it gave before is whole and can still be committed. */
  private async *read(): AsyncGenerator<Batch, void> {
    const { source, ledger, delivery } = this.work;
    const cursors = new Map(
      [...ledger.checkpoints].map(([partition, { position, mark }]) => [partition, { position, mark }]),
    );
    try {
      const { signal } = this.ending;
      if (cursors.size > 0 && !signal.aborted) yield* source.read(cursors, { signal, delivery });
    } catch (error) {
      this.ending.abort(error);
    }
  }

  private async commitOnClock(): Promise<void> {
    while (await this.clock.next()) await this.commit();
  }

  private commit({ isLast = false, at = Date.now() } = {}): Promise<void> {
    return this.timed(this.committer.commit(this.revision.revision, isLast, at));
  }

  private endWith(cause: AbortSignal | undefined): void {
    cause?.throwIfAborted();
    cause?.addEventListener('abort', () => this.ending.abort(cause.reason), { signal: this.ending.signal });
  }

  private guard(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.spoil(error);
    }
  }

  private spoil(error: unknown): void {
    this.spoiled ??= { by: error };
    this.ending.abort(error);
  }

  private async timed(wait: Promise<void>): Promise<void> {
    this.waits.set(wait, performance.now());
    await wait.finally(() => this.waits.delete(wait));
  }
}
