// The group's offsets are committed with the checkpoints. Where the two differ, someone has reset the one or lost the other.

import type { GroupOffset } from '../kafka/own-calls.ts';
import type { Progress } from '../model/checkpoint.ts';
import type { Job } from './rule-log.ts';

export type GroupOffsets = ReadonlyMap<number, GroupOffset>;

/** The metadata tells our commits from a tool's, even from one that keeps the metadata. */
export const signedOffset = (run: string, offset: number): GroupOffset => ({ offset, metadata: `${run}@${offset}` });

/** The run that committed an offset. Undefined if a tool did, or the first release. */
export const runOf = ({ offset, metadata }: GroupOffset): string | undefined =>
  metadata?.endsWith(`@${offset}`) ? metadata.split('@')[0] : undefined;

/** The partitions in which the group has got further than any checkpoint tells. */
export function partitionsWithoutState(job: Job, { checkpoints }: Progress, offsets: GroupOffsets): number[] {
  const isLost = ([partition, committed]: [number, GroupOffset]) => {
    const checkpoint = checkpoints[partition];
    if (runOf(committed) === job.run) return !checkpoint || checkpoint.position < committed.offset;
    return !checkpoint && committed.offset !== job.offsetsBefore?.[partition];
  };
  return [...offsets].filter(isLost).map(([partition]) => partition);
}

/** Moves the checkpoints to where a tool has put the group, and returns the cut-overs that move with them. */
export function followResets(saved: Progress, offsets: GroupOffsets, mark: string): Progress['cutovers'] {
  const moved: Progress['cutovers'] = {};
  for (const [partition, committed] of offsets) {
    const checkpoint = saved.checkpoints[partition];
    const to = committed.offset;
    if (!checkpoint || runOf(committed) || checkpoint.position === to) continue;
    const { position: from, revision, gaps } = checkpoint;
    const gap = { kind: 'moved', partition, from, to, at: Date.now() } as const;
    saved.checkpoints[partition] = {
      ...checkpoint,
      position: to,
      mark,
      gaps: [...gaps, gap],
      // Also after a move forward, where a window would take the skipped readings for the previous ones.
      remembers: undefined,
    };
    // What is read again is judged by the present revision.
    const key = `${partition}/${revision}`;
    if (to < (saved.cutovers[key]?.offset ?? 0)) moved[key] = { ...saved.cutovers[key]!, offset: to };
  }
  Object.assign(saved.cutovers, moved);
  return moved;
}
