import type { Batch } from '../model/batch.ts';
import { type Checkpoint, noCounts, type Progress, readSinceOf, tallyOf } from '../model/checkpoint.ts';
import type { Cursor, Extent } from '../model/source.ts';

/** A partition is behind when what was at its end this long ago has still not been read. */
const BEHIND_MS = 1000;
const GAPS_KEPT = 10;

export function firstCheckpoint(partition: number, { position, mark }: Cursor, bandCount: number): Checkpoint {
  return {
    partition,
    position,
    mark,
    sequence: 0,
    worker: '',
    end: position,
    behind: false,
    finished: false,
    revision: 0,
    firstRevision: 0,
    counts: noCounts(bandCount),
    lastReadingAt: null,
    gaps: [],
  };
}

/** The checkpoints of one worker's partitions, as they stand between two batches. */
export class CheckpointTable {
  readonly byPartition = new Map<number, Checkpoint>();
  private readonly changed = new Set<Checkpoint>();
  /** For each partition, an end that was seen, and when. */
  private readonly targets = new Map<number, { end: number; since: number }>();
  private cutovers: Progress['cutovers'] = {};

  constructor(worker: string, saved: Checkpoint[], extents: Extent[], readChanges = 0) {
    for (const checkpoint of structuredClone(saved)) {
      const { end } = extents.find(({ partition }) => partition === checkpoint.partition)!;
      if (readChanges > 0) checkpoint.reads = { from: readSinceOf(checkpoint, readChanges), changes: readChanges };
      this.byPartition.set(checkpoint.partition, Object.assign(checkpoint, { worker, end, finished: false }));
      this.targets.set(checkpoint.partition, { end, since: Number.NEGATIVE_INFINITY });
      this.changed.add(checkpoint);
    }
  }

  /** Cuts every partition over to a revision, at the position that it has reached. */
  cutOverAll(revision: number): void {
    for (const checkpoint of this.byPartition.values()) {
      if (checkpoint.revision === revision) continue;
      checkpoint.revision = revision;
      checkpoint.countedBefore = tallyOf(checkpoint.counts);
      this.cutOver(checkpoint, checkpoint.position);
    }
  }

  /** Moves a partition past a batch, and gives its checkpoint to be counted in. */
  pass(batch: Batch): Checkpoint {
    const checkpoint = this.byPartition.get(batch.partition)!;
    const { gap } = batch;
    if (gap) checkpoint.gaps = [...checkpoint.gaps, gap].slice(-GAPS_KEPT);
    if (gap?.kind === 'reset' || batch.rotated) {
      checkpoint.firstRevision = checkpoint.revision;
      if (checkpoint.reads) checkpoint.reads.from = 0;
      this.cutOver(checkpoint, gap?.to ?? 0);
      this.targets.set(batch.partition, { end: batch.sourceEnd, since: Date.now() });
    }
    checkpoint.position = batch.next;
    checkpoint.mark = batch.mark;
    if (batch.epoch) checkpoint.epoch = batch.epoch;
    checkpoint.end = Math.max(batch.sourceEnd, batch.next);
    if (batch.length > 0) checkpoint.lastReadingAt = Date.now();
    this.changed.add(checkpoint);
    return checkpoint;
  }

  /** Puts a partition that has not moved into the next commit. */
  touch(partition: number): void {
    this.changed.add(this.byPartition.get(partition)!);
  }

  finish(): void {
    for (const checkpoint of this.byPartition.values()) {
      this.changed.add(Object.assign(checkpoint, { finished: true, end: checkpoint.position }));
    }
  }

  /** Copies of what has changed since the last call. */
  takeChanges(): Pick<Progress, 'checkpoints' | 'cutovers'> {
    const now = Date.now();
    const changes = { checkpoints: {} as Progress['checkpoints'], cutovers: this.cutovers };
    for (const checkpoint of this.changed) {
      checkpoint.sequence++;
      checkpoint.behind = this.isBehind(checkpoint, now);
      changes.checkpoints[checkpoint.partition] = structuredClone(checkpoint);
    }
    this.changed.clear();
    this.cutovers = {};
    return changes;
  }

  private isBehind({ partition, position, end }: Checkpoint, now: number): boolean {
    const target = this.targets.get(partition)!;
    if (position >= end) Object.assign(target, { end, since: Number.POSITIVE_INFINITY });
    else if (position >= target.end || target.since > now) Object.assign(target, { end, since: now });
    return now - target.since > BEHIND_MS;
  }

  private cutOver(checkpoint: Checkpoint, offset: number): void {
    const { partition, revision, countedBefore } = checkpoint;
    this.cutovers[`${partition}/${revision}`] = { partition, revision, offset, countedBefore };
    this.changed.add(checkpoint);
  }
}
