import type { Gap } from './status.ts';

/** What a gap means and what to do about it, for the log, the status and the page alike. */
export function describeGap({ kind, partition, from, to }: Gap, isTopic: boolean): string {
  if (kind === 'moved')
    return `The group's offsets were reset: partition ${partition} goes on at ${to} instead of ${from}, so records are ${to < from ? 'delivered again' : 'skipped'}.`;
  if (kind === 'skipped')
    return `Offsets ${from} to ${to - 1} of partition ${partition} were deleted before they could be read. Raise the topic's retention.`;
  return isTopic
    ? `The source was replaced or cut short: partition ${partition} goes on at ${to} instead of ${from}. Records that the old one still held may be lost.`
    : `The source was replaced, or rotated to a file that cannot be found. Lines written after byte ${from} of the old file may be lost. Keep rotated files in the same folder.`;
}
