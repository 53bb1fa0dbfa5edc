import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Cutover, Revision } from '../../shared/rule.ts';
import type { Carried } from '../model/carried.ts';
import type { Packed } from '../model/packed-keys.ts';
import type { Plan } from '../model/plan.ts';
import type { Revisions } from '../model/revisions.ts';

/** All that is needed to replay what a pipeline has done, in any thread. */
export interface History {
  plan: Plan;
  /** The settings that were given, with those that were detected; undefined while there is nothing to detect from. */
  read: ReadSettings | undefined;
  revisions: Revisions;
  /** By revision. */
  cutovers: Map<number, Cutover[]>;
  /** By partition: where the pipeline began to remember its keys, if not at the source's beginning. */
  starts?: Record<number, number>;
  carried?: Carried;
  /** By partition: where the present read settings began to apply. */
  readSince?: Record<number, number>;
  /** By partition: the first position that was routed in the last minute, if any was. */
  liveStarts?: Record<number, number>;
  /** See `Status.sourceVersion`. */
  sourceVersion?: string;
  /** How far each partition is committed. A window over an endless generator or a replayed file ends there. */
  cursors: { partition: number; position: number; mark: string; firstRevision?: number }[];
}

/** A pipeline's history, with revisions that stay the same objects from one query to the next. */
export interface HistorySnapshot extends Omit<History, 'revisions'> {
  /** Oldest first; never empty. */
  revisions: Packed<Revision>[];
}

export const currentRule = ({ revisions }: HistorySnapshot): Revision => revisions.at(-1)!;
