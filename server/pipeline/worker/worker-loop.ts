import { EventEmitter, once } from 'node:events';
import type { Revision } from '../../../shared/rule.ts';
import { Batch } from '../../core/batch.ts';
import type { Checkpoint, Progress } from '../../core/checkpoint.ts';
import { KeyTable } from '../../core/key-table.ts';
import type { Ledger } from '../../core/ledger.ts';
import type { Meter } from '../../core/meter.ts';
import { CompiledRule, route } from '../../core/route.ts';
import type { Records, Sink } from '../../core/sink.ts';
import type { Source } from '../../core/source.ts';
import type { Summary } from '../../core/summary.ts';
import type { Claim } from '../../state/store.ts';
import { CommitClock } from './commit-clock.ts';
import type { LiveEpisodes } from './live-episodes.ts';
import type { Outputs } from './outputs.ts';
import { toSaved } from './saved-episodes.ts';

/** A source may bring ever new keys, so past this size the table is begun anew. */
const MAX_KEY_TABLE_BYTES = 48 << 20;

export interface Stages {
  claim: Claim;
  source: Source;
  episodes: LiveEpisodes;
  outputs: Outputs;
  sinks: Sink[];
  meter: Meter;
  ledger: Ledger;
  /** Batches that come first, and are shown as of their own stamps. */
  past?: AsyncIterable<Batch>;
  publish(summary: Summary): void;
}

/**
 * Works one claim. Batches are handled and commits are begun without any pause, so neither can see half of the other,
 * and reading goes on while a commit is under way.
 */
export class WorkerLoop {
  private readonly ending = new AbortController();
  private readonly clock = new CommitClock(this.ending.signal);
  private rule: CompiledRule;
  private keyTableLimit = MAX_KEY_TABLE_BYTES;
  private hasCommitted = false;
  private committedRevision = 0;
  private readonly commits = new EventEmitter();
  /** A failure that may have left a batch half written, after which nothing may be committed. */
  private spoiled: { by: unknown } | undefined;
  /** Since when each thing that the loop is waiting for has kept it waiting. */
  private readonly waits = new Map<unknown, number>();

  constructor(
    private readonly stages: Stages,
    private revision: Revision,
  ) {
    this.rule = new CompiledRule(revision, new KeyTable());
  }

  /** Goes on, also after a finite source has ended, until `stop` aborts or the claim is lost. */
  async run(stop: AbortSignal): Promise<void> {
    const { claim, ledger } = this.stages;
    const { signal } = this.ending;
    const end = (event: Event) => this.ending.abort((event.target as AbortSignal).reason);
    for (const cause of [stop, claim.ended]) {
      cause?.throwIfAborted();
      cause?.addEventListener('abort', end, { signal });
    }

    // Sinks have their starting point committed before anything is written to them.
    await this.commit().catch((error) => this.spoil(error));
    this.adopt(this.revision);
    for await (const batch of this.stages.past ?? []) {
      this.handle(batch);
      await this.commit(false, batch.messages.timestamp[batch.messages.length - 1]);
    }
    const committing = this.commitOnClock().catch((error) => this.spoil(error));
    try {
      for await (const batch of this.read()) {
        if (signal.aborted) break;
        this.guard(() => this.handle(batch));
        for (const sink of this.stages.sinks) await this.timed(sink.ready());
        // A new revision is in force once it is committed, which goes fastest with nothing else to do.
        while (this.committedRevision < this.revision.revision) await once(this.commits, 'done', { signal });
      }
    } catch (error) {
      if ((error as Error).name !== 'AbortError') this.spoil(error);
    }
    if (!signal.aborted) ledger.finish();
    this.clock.hurry();
    await committing;

    if (this.spoiled) throw this.spoiled.by;
    await this.commit(true);
    if (!stop.aborted) throw signal.reason;
  }

  /** Takes effect between two batches, on all partitions at once. */
  adopt(revision: Revision): void {
    this.revision = revision;
    if (this.ending.signal.aborted || !this.hasCommitted) return;
    this.guard(() => {
      const { ledger } = this.stages;
      this.rule = new CompiledRule(revision, this.rule.keys);
      ledger.adopt(revision.revision);
      // Lets episodes that the revision ends close at the cut-over, even where the partition is idle.
      for (const { partition, position, end, mark } of ledger.checkpoints.values()) {
        this.handle(Object.assign(new Batch(), { partition, next: position, sourceEnd: end, mark }));
      }
      this.clock.hurry();
    });
  }

  /** How long a sink or a commit has been holding everything up. */
  get blockedMs(): number {
    return performance.now() - Math.min(performance.now(), ...this.waits.values());
  }

  private handle(batch: Batch): void {
    const { episodes, outputs, meter, ledger } = this.stages;
    if (this.rule.keys.byteLength > this.keyTableLimit) this.renewKeys();
    const { rule } = this;
    const checkpoint = ledger.pass(batch);

    if (rule.hasKeys) rule.keys.identify(batch);
    route(batch, rule);
    const events = episodes.track(batch, rule, checkpoint.revision);
    this.write(batch, outputs.emit(batch, rule), checkpoint);
    if (events) this.write(events, outputs.emitEvents(events), checkpoint);
    meter.measure(batch, checkpoint);
    this.clock.touch(checkpoint.behind && checkpoint.position < checkpoint.end);
  }

  /** The keys of open episodes stay, and if they alone filled the table it would be begun anew for every batch. */
  private renewKeys(): void {
    this.rule = new CompiledRule(this.revision, new KeyTable());
    this.stages.episodes.useKeys(this.rule.keys);
    this.keyTableLimit = Math.max(MAX_KEY_TABLE_BYTES, this.rule.keys.byteLength * 2);
  }

  private write(batch: Batch, records: Records, checkpoint: Checkpoint): void {
    for (const sink of this.stages.sinks) sink.write(batch, records);
    this.stages.meter.measureOutputs(batch, records, checkpoint);
  }

  private async commit(isLast = false, at = Date.now()): Promise<void> {
    const { claim, sinks, ledger, meter, episodes, publish } = this.stages;
    const revision = this.hasCommitted ? this.revision.revision : 0;
    const changes: Progress = { ...ledger.takeChanges(), episodes: {} };
    const summary: Summary = { ...meter.take(at), ...changes, members: claim.members, episodes: {} };
    // The last owner may have committed a cut-over without living to tell of it.
    if (!this.hasCommitted) summary.cutovers = { ...claim.saved.cutovers, ...changes.cutovers };
    for (const { partition } of Object.values(changes.checkpoints)) {
      const changed = episodes.changes(partition);
      if (changed) changes.episodes[partition] = toSaved(changed);
      summary.episodes[partition] = episodes.open(partition);
    }
    const flushed = Promise.all(sinks.map((sink) => sink.flush(isLast)));

    await this.timed(claim.commit(flushed.then((states) => ({ ...changes, sinks: Object.assign({}, ...states) }))));
    this.hasCommitted = true;
    this.committedRevision = revision;
    this.commits.emit('done');
    for (const sink of sinks) sink.committed?.();
    publish(summary);
  }

  private async commitOnClock(): Promise<void> {
    while (await this.clock.next()) await this.commit();
  }

  /** A source that fails ends the claim, but what it gave before is whole and can still be committed. */
  private async *read(): AsyncGenerator<Batch, void> {
    const { source, ledger } = this.stages;
    const cursors = new Map(
      [...ledger.checkpoints].map(([partition, { position, mark }]) => [partition, { position, mark }]),
    );
    try {
      const { signal } = this.ending;
      if (cursors.size > 0 && !signal.aborted) yield* source.read(cursors, { signal });
    } catch (error) {
      this.ending.abort(error);
    }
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
