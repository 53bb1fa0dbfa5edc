import type { RejectReason } from '../../shared/read.ts';
import type { Cutover } from '../../shared/rule.ts';
import type { Gap, Totals } from '../../shared/status.ts';
import { sum } from '../base/arithmetic.ts';
import type { NamedKeys } from './partition-clocks.ts';
import type { Rejections } from './rejections.ts';
import type { SinkState } from './sink.ts';
import type { Cursor } from './source.ts';

export interface Counts {
  /** By band, lowest first. */
  bands: number[];
  reasons: Partial<Record<RejectReason, number>>;
  untimed: number;
  /** By output. */
  written: Record<string, number>;
  /** See `Status.noOutput`. */
  noOutput?: number;
}

/** By band, lowest first, and then the rejected records. */
export type Tally = number[];

export const tallyOf = ({ bands, reasons }: Counts): Tally => [...bands, sum(Object.values(reasons))];

/** Where one partition of the source stands, and all that it has counted. */
export interface Checkpoint extends Cursor {
  partition: number;
  /** Rises with every commit, whichever worker makes it. */
  sequence: number;
  worker: string;
  /** The partition's end, as last seen. */
  end: number;
  behind: boolean;
  finished: boolean;
  revision: number;
  /** Cut-overs of earlier revisions lie in a source that has since been replaced. */
  firstRevision: number;
  counts: Counts;
  /** What had been counted when `revision` began. Release 0.1.0 did not note it. */
  countedBefore?: Tally;
  lastReadingAt: number | null;
  gaps: Gap[];
  /** See `Batch.held`. */
  held?: number;
  rejections?: Rejections;
  badClocks?: NamedKeys;
  /**
   * Where its previous values and clocks began, and `Formulas.stateId` then. Without it, any that are saved are void.
   * `carried` counts the parts of what rotated files have left in them.
   */
  remembers?: { from: number; stateId: string; carried?: number };
  /** Where the read settings began to apply that the job had after so many `readChanges`. */
  reads?: { from: number; changes: number };
}

/** Where the job's present read settings begin to apply. What is read again after a move back is read by them. */
export const readSinceOf = ({ reads = { from: 0, changes: 0 }, position }: Checkpoint, readChanges = 0): number =>
  reads.changes === readChanges ? Math.min(reads.from, position) : position;

export interface RevisionCutover extends Cutover {
  revision: number;
  /** See `Checkpoint.countedBefore`. */
  countedBefore?: Tally;
}

/** Numbered parts of a partition's state. Each replaces what was saved under its number, and an empty one removes it. */
export type StateParts = [number: number, bytes: Uint8Array][];

/** What a stage keeps for each partition, and has saved with the partition's checkpoint. */
export interface PartitionState {
  /** Takes the parts that are saved. */
  restore(partition: number, parts: StateParts): void;
  /** The parts that have changed since the last call. */
  changes(partition: number): StateParts;
}

/** Each is a part of `Progress`, which holds its parts under `partKey`, in base64. */
export const STATE_NAMES = ['episodes', 'previous', 'carried', 'outbox', 'notifier'] as const;
export type StateName = (typeof STATE_NAMES)[number];

/** All that a pipeline has committed, or the part of it that one commit changes. */
export interface Progress extends Record<StateName, Record<string, string>> {
  checkpoints: Record<number, Checkpoint>;
  /** By partition and revision. */
  cutovers: Record<string, RevisionCutover>;
  /** Undefined before the first commit. */
  sinks?: SinkState;
}

export const noProgress = (): Progress => ({
  checkpoints: {},
  cutovers: {},
  episodes: {},
  previous: {},
  carried: {},
  outbox: {},
  notifier: {},
});

export function advance(progress: Progress, changes: Partial<Progress>): Progress {
  for (const part of ['checkpoints', 'cutovers', ...STATE_NAMES] as const) Object.assign(progress[part], changes[part]);
  progress.sinks = changes.sinks ?? progress.sinks;
  return progress;
}

export const partKey = (partition: number, part: number): string =>
  part === 0 ? `${partition}` : `${partition}/${part}`;

export function restoreState(state: PartitionState, saved: Progress[StateName], partitions: number[]): void {
  const parts = new Map(partitions.map((partition): [number, StateParts] => [partition, []]));
  for (const [key, text] of Object.entries(saved)) {
    const [partition, part = 0] = key.split('/').map(Number);
    if (text) parts.get(partition!)?.push([part, Buffer.from(text, 'base64')]);
  }
  for (const [partition, own] of parts) state.restore(partition, own);
}

export const noCounts = (bandCount: number): Counts => ({
  bands: new Array(bandCount).fill(0),
  reasons: {},
  untimed: 0,
  written: {},
});

/** Names are users' own, so `constructor` must count like any other. */
export function addCount(counts: Partial<Record<string, number>>, name: string, count: number): void {
  counts[name] = (Object.hasOwn(counts, name) ? counts[name]! : 0) + count;
}

export function addCounts(sum: Counts, counts: Counts): Counts {
  for (const [band, count] of counts.bands.entries()) sum.bands[band]! += count;
  for (const [reason, count] of Object.entries(counts.reasons)) addCount(sum.reasons, reason, count);
  for (const [output, count] of Object.entries(counts.written)) addCount(sum.written, output, count);
  sum.untimed += counts.untimed;
  if (counts.noOutput !== undefined) addCount(sum as Pick<Counts, 'noOutput'>, 'noOutput', counts.noOutput);
  return sum;
}

/** Rises with every commit of a run. */
export const commitsOf = (checkpoints: Checkpoint[]): number => sum(checkpoints.map(({ sequence }) => sequence));

/** `byBand` is in the order of `names`. Anything after those is left out. */
export function totalsOf(names: string[], byBand: ArrayLike<number>, rejected: number): Totals {
  const bands = Object.fromEntries(names.map((name, band) => [name, byBand[band]!]));
  return { in: sum(Object.values(bands)) + rejected, bands, rejected };
}
