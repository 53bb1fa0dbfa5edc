import type { Revision } from '../../shared/rule.ts';
import { Batch } from '../model/batch.ts';
import type { Checkpoint, PartitionState, StateName } from '../model/checkpoint.ts';
import type { Computer } from '../model/compute.ts';
import type { KeyState } from '../model/key-state.ts';
import { KeyTable } from '../model/key-table.ts';
import { CompiledRule, route } from '../model/route.ts';
import type { Records, Sink } from '../model/sink.ts';
import type { CarriedKeys } from './carried-keys.ts';
import type { CheckpointTable } from './checkpoints.ts';
import type { CommitClock } from './commit-clock.ts';
import type { Meter } from './meter.ts';
import type { NotifierState } from './notifier-state.ts';
import type { Outboxes } from './outbox.ts';
import type { Outputs } from './outputs.ts';
import type { Processor } from './process.ts';
import type { SavedKeys } from './saved-keys.ts';
import type { LiveEpisodes, Meanwhile } from './watch/live.ts';

/** A source may bring ever new keys, so past this size the table is begun anew. */
const MAX_KEY_TABLE_BYTES = 48 << 20;

export interface Stages extends Record<StateName, PartitionState> {
  checkpoints: CheckpointTable;
  computer: Computer;
  previous: SavedKeys;
  carried: CarriedKeys;
  processor: Processor | undefined;
  episodes: LiveEpisodes;
  outputs: Outputs;
  outbox: Outboxes;
  notifier: NotifierState;
  sinks: Sink[];
  meter: Meter;
}

/** Takes batches through the stages. It never pauses, so no commit and no new revision can see half of a batch. */
export class BatchHandler {
  private rule: CompiledRule;
  private keyTableLimit = MAX_KEY_TABLE_BYTES;

  constructor(
    private readonly stages: Stages,
    private readonly clock: CommitClock,
    revision: Revision,
  ) {
    this.rule = new CompiledRule(revision, new KeyTable());
  }

  /** The source has run the first stage, read, which fills the batch's columns. */
  handle(batch: Batch, meanwhile?: Meanwhile): void {
    const { computer, carried, processor, episodes, outputs, meter, checkpoints } = this.stages;
    if (this.rule.keys.byteLength > this.keyTableLimit) this.renewKeys();
    const { rule } = this;
    const state = this.stateFor(batch);
    const hasRead = checkpoints.byPartition.get(batch.partition)!.lastReadingAt !== null;
    const checkpoint = checkpoints.pass(batch);

    const { readings } = state;
    computer.run(batch, state);
    if (batch.isOfRotated && batch.next > 0) carried.add(batch.next, state, state.idsSince(readings));
    if (checkpoint.remembers) checkpoint.remembers.carried = carried.count || undefined;
    rule.identify(batch);
    route(batch, rule);
    // Before the watch, since it may reject a row.
    const processed = processor?.run(batch, rule);
    const events = episodes.track(batch, rule, checkpoint.revision, meanwhile, hasRead);
    checkpoint.badClocks = episodes.badClocks(batch.partition);
    this.write(batch, outputs.emit(batch, processed), checkpoint);
    if (events) {
      const records = outputs.emitEvents(events);
      this.write(events, records, checkpoint);
      this.stages.outbox.add(events, records);
    }

    meter.measure(batch, checkpoint);
    this.clock.noteChange(checkpoint.behind && checkpoint.position < checkpoint.end);
  }

  /** Judges by this revision from here on, on all partitions at once. */
  cutOver(revision: Revision): void {
    const { checkpoints } = this.stages;
    this.rule = new CompiledRule(revision, this.rule.keys);
    checkpoints.cutOverAll(revision.revision);
    // Lets episodes that the revision ends close at the cut-over, even where the partition is idle.
    for (const partition of checkpoints.byPartition.keys()) this.pass(partition);
    this.clock.commitSoon();
  }

  /** Takes a partition through the stages with no readings. */
  pass(partition: number, meanwhile?: Meanwhile): void {
    const { position, end, mark, held } = this.stages.checkpoints.byPartition.get(partition)!;
    this.handle(Object.assign(new Batch(), { partition, next: position, sourceEnd: end, mark, held }), meanwhile);
  }

  /** Begins anew where what was remembered is about other readings, or was worked out in another way. */
  private stateFor({ partition, gap, rotated, next }: Batch): KeyState {
    const { computer, previous, carried, checkpoints } = this.stages;
    const { stateId } = computer.formulas;
    const checkpoint = checkpoints.byPartition.get(partition)!;
    const state = previous.of(partition);
    const isReplaced = gap?.kind === 'reset';
    const isVoid = isReplaced || checkpoint.remembers?.stateId !== stateId;
    if (isVoid) state.forget();
    const from = isReplaced ? gap.to : rotated ? 0 : checkpoint.position;
    if (isVoid || rotated) checkpoint.remembers = stateId === undefined ? undefined : { from, stateId };
    // The rotation may be reported with the last lines of the old file, which leave the position at 0.
    if (isVoid || rotated || (from === 0 && next > 0)) {
      carried.clear();
      carried.add(0, state, state.ids());
    }
    return state;
  }

  private write(batch: Batch, records: Records, checkpoint: Checkpoint): void {
    for (const sink of this.stages.sinks) sink.write(batch, records);
    this.stages.meter.measureOutputs(batch, records, checkpoint);
  }

  /** The groups of open episodes stay, and if they alone filled the table it would be begun anew for every batch. */
  private renewKeys(): void {
    this.rule = new CompiledRule(this.rule.rule, new KeyTable());
    this.stages.episodes.useKeys(this.rule.keys);
    this.keyTableLimit = Math.max(MAX_KEY_TABLE_BYTES, this.rule.keys.byteLength * 2);
  }
}
