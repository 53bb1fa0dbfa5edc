import { EventEmitter, once } from 'node:events';
import type { Revision } from '../../shared/rule.ts';
import { watchesOf } from '../../shared/watch.ts';
import type { Batch } from '../model/batch.ts';
import { advance, noProgress, type Progress, partKey, STATE_NAMES, type StateParts } from '../model/checkpoint.ts';
import { NOTIFIER_PARTITION } from '../model/outbox.ts';
import type { ReadOptions, Source } from '../model/source.ts';
import type { Assignment } from '../model/store.ts';
import type { Summary } from '../model/summary.ts';
import { CommitClock } from './commit-clock.ts';
import { BatchHandler, type Stages } from './stages.ts';
import { countIdleTime } from './watch/idle-time.ts';
import type { Meanwhile } from './watch/live.ts';

interface Work extends Stages {
  assignment: Assignment<unknown>;
  source: Source;
  delivery: ReadOptions['delivery'];
  publish(summary: Summary): void;
  /** Only with the notifier's partition. Ends the notifier's work, and gives its last state. */
  handOver?(isStopping: boolean): Promise<StateParts>;
}

/** Handles an assignment's batches, and commits on a clock. Reading goes on while a commit is under way. */
export class WorkerLoop {
  private readonly ending = new AbortController();
  /** Aborts, with the cause, when the loop begins to end. */
  readonly ended: AbortSignal = this.ending.signal;
  private readonly clock = new CommitClock(this.ending.signal);
  private readonly handler: BatchHandler;
  private readonly commits = new EventEmitter();
  /** The newest revision whose cut-over is committed; undefined before the first commit. */
  private committedRevision: number | undefined;
  /** A failure that may have left a batch half written, after which nothing may be committed. */
  private fatal: { by: unknown } | undefined;
  /** Since when each thing that the loop is waiting for has kept it waiting. */
  private readonly waits = new Map<unknown, number>();

  constructor(
    private readonly work: Work,
    private revision: Revision,
  ) {
    this.handler = new BatchHandler(work, this.clock, revision);
  }

  /** Goes on, also after a finite source has ended, until `stop` aborts or the assignment is lost. */
  async run(stop: AbortSignal): Promise<void> {
    const { assignment, checkpoints, sinks, handOver } = this.work;
    const { signal } = this.ending;
    for (const cause of [stop, assignment.ended]) this.endWith(cause);
    // Sinks have their starting point committed before anything is written to them.
    await this.timed(this.commit()).catch((error) => this.failWithoutCommit(error));
    this.useRevision(this.revision);
    this.passIdleTime();

    const committing = this.commitOnClock().catch((error) => this.failWithoutCommit(error));
    try {
      for await (const batch of this.read()) {
        if (signal.aborted) break;
        this.guard(() => this.handler.handle(batch));
        for (const sink of sinks) await this.timed(sink.ready());
        // A new revision is in force once it is committed, which goes fastest with nothing else to do.
        while (this.committedRevision! < this.revision.revision) await once(this.commits, 'done', { signal });
      }
    } catch (error) {
      if ((error as Error).name !== 'AbortError') this.failWithoutCommit(error);
    }
    if (this.isWaiting)
      for (const partition of checkpoints.byPartition.keys()) this.pass(partition, { hasEnded: true });
    if (!signal.aborted) checkpoints.finish();
    this.clock.commitSoon();
    await committing;

    if (this.fatal) throw this.fatal.by;
    if (handOver) {
      // What is sent before the last commit is not sent again by the next run.
      if (stop.aborted) await this.timed(this.commit());
      void this.saveForNotifier(await handOver(stop.aborted));
    }
    await this.timed(this.commit(true));
    if (!stop.aborted) throw signal.reason;
  }

  /** Takes effect between two batches. */
  useRevision(revision: Revision): void {
    this.revision = revision;
    if (this.isWorking) this.guard(() => this.handler.cutOver(revision));
  }

  /** Tells the watches of a partition, if it is this loop's, what has happened apart from its readings. */
  pass(partition: number, meanwhile: Meanwhile): void {
    if (this.isWorking && this.work.checkpoints.byPartition.has(partition))
      this.guard(() => this.handler.pass(partition, meanwhile));
  }

  /** Resolves when the parts are committed. */
  saveForNotifier(parts: StateParts): Promise<void> {
    const { checkpoints, notifier } = this.work;
    checkpoints.touch(NOTIFIER_PARTITION);
    this.clock.noteChange([...checkpoints.byPartition.values()].some(({ behind }) => behind));
    return notifier.add(parts);
  }

  /** Commits once more, and then fails with the reason. */
  end(reason: Error): void {
    this.ending.abort(reason);
  }

  /** How long a sink or a commit has been holding everything up. */
  get blockedMs(): number {
    return performance.now() - Math.min(performance.now(), ...this.waits.values());
  }

  private get isWorking(): boolean {
    return this.committedRevision !== undefined && !this.ending.signal.aborted;
  }

  /** Whether it matters to a watch that nothing comes. */
  private get isWaiting(): boolean {
    return watchesOf(this.revision).some(({ silent }) => silent) || this.work.episodes.holding().length > 0;
  }

  private passIdleTime(): void {
    const { source, checkpoints } = this.work;
    const isWanted = () => this.isWaiting;
    const add = (partition: number, idleMs: number) => this.pass(partition, { idleMs });
    void countIdleTime({ source, checkpoints: checkpoints.byPartition, isWanted, add }, this.ending.signal);
  }

  /** A source that fails ends the assignment, but what it gave before is whole and can still be committed. */
  private async *read(): AsyncGenerator<Batch, void> {
    const { source, checkpoints, delivery } = this.work;
    const cursors = new Map(
      [...checkpoints.byPartition].map(([partition, { position, mark, epoch }]) => [
        partition,
        { position, mark, epoch },
      ]),
    );
    try {
      const { signal } = this.ending;
      if (cursors.size > 0 && !signal.aborted) yield* source.read(cursors, { signal, delivery });
    } catch (error) {
      this.ending.abort(error);
    }
  }

  private async commitOnClock(): Promise<void> {
    while (await this.clock.next()) await this.timed(this.commit());
  }

  /** Covers exactly the batches that were handled before the call, as nothing is awaited until the store has it. */
  private async commit(isLast = false): Promise<void> {
    const { sinks, assignment, publish } = this.work;
    const began = performance.now();
    // The first commit comes before any cut-over.
    const revision = this.committedRevision === undefined ? 0 : this.revision.revision;
    const { changes, stateBytes } = this.takeChanges();
    const summary = this.summaryOf(changes);
    const flushed = Promise.all(sinks.map((sink) => sink.flush(isLast)));
    await assignment.commit(flushed.then((states) => ({ ...changes, sinks: Object.assign({}, ...states) })));
    this.clock.noteCost(performance.now() - began, stateBytes);
    this.committedRevision = revision;
    this.commits.emit('done');
    for (const sink of sinks) sink.committed?.();
    publish(summary);
    this.work.notifier.committed();
  }

  private takeChanges(): { changes: Progress; stateBytes: number } {
    const changes = advance(noProgress(), this.work.checkpoints.takeChanges());
    let stateBytes = 0;
    for (const name of STATE_NAMES) {
      for (const { partition } of Object.values(changes.checkpoints)) {
        for (const [part, bytes] of this.work[name].changes(partition)) {
          const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
          changes[name][partKey(partition, part)] = text;
          stateBytes += text.length;
        }
      }
    }
    return { changes, stateBytes };
  }

  private summaryOf({ checkpoints, cutovers, carried }: Progress): Summary {
    const { meter, episodes, outbox, assignment } = this.work;
    // The last owner may have crashed between a commit and its summary.
    const before = this.committedRevision === undefined ? assignment.saved : undefined;
    return {
      ...meter.take(Date.now()),
      earlier: meter.earlier.splice(0),
      checkpoints,
      cutovers: { ...before?.cutovers, ...cutovers },
      carried: { ...before?.carried, ...carried },
      members: assignment.members,
      episodes: Object.fromEntries(Object.keys(checkpoints).map((each) => [each, episodes.open(Number(each))])),
      outboxes: outbox.news(Object.keys(checkpoints).map(Number)),
    };
  }

  private endWith(cause: AbortSignal | undefined): void {
    cause?.throwIfAborted();
    cause?.addEventListener('abort', () => this.ending.abort(cause.reason), { signal: this.ending.signal });
  }

  private guard(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.failWithoutCommit(error);
    }
  }

  private failWithoutCommit(error: unknown): void {
    this.fatal ??= { by: error };
    this.ending.abort(error);
  }

  private async timed(wait: Promise<void>): Promise<void> {
    this.waits.set(wait, performance.now());
    await wait.finally(() => this.waits.delete(wait));
  }
}
