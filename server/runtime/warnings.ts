// What is wrong although the pipeline runs. It is read from the checkpoints, so every instance says the same.

import { formatCountOf } from '../../shared/format.ts';
import type { Problem } from '../../shared/status.ts';
import { sum } from '../base/arithmetic.ts';
import type { Checkpoint } from '../model/checkpoint.ts';
import type { RejectionRun } from '../model/rejections.ts';

function openTransaction(checkpoints: Checkpoint[]): Problem {
  const count = formatCountOf(sum(checkpoints.map(({ held = 0 }) => held)), 'record');
  const [{ partition, end }] = checkpoints as [Checkpoint];
  const others = checkpoints.length > 1 ? ` and in ${formatCountOf(checkpoints.length - 1, 'other partition')}` : '';
  const message =
    `Waiting for an open transaction in the source, at offset ${end} of partition ${partition}${others}. ` +
    `It holds back about ${count} until its producer commits or aborts, or it times out.`;
  return { code: 'open_transaction', message };
}

function rejecting({ reason, detail }: RejectionRun): Problem {
  const advice = reason === 'late' ? "the devices' clocks and read.late" : 'whether the source has changed its format';
  const message = `Many records are being rejected as ${reason}${detail ? ` (${detail})` : ''}. Check ${advice}.`;
  return { code: 'rejecting', message };
}

export function warningsOf(checkpoints: Checkpoint[]): Problem[] {
  const held = checkpoints.filter(({ held }) => held);
  const run = checkpoints.map(({ rejections }) => rejections?.run).find((each) => each?.isOver === false);
  return [...(held.length > 0 ? [openTransaction(held)] : []), ...(run ? [rejecting(run)] : [])];
}

/** Those that began between two checkpoints of a partition, even if they are over already. */
export function warningsSince(before: Checkpoint | undefined, after: Checkpoint): Problem[] {
  const run = after.rejections?.run;
  return [
    ...(after.held && !before?.held ? [openTransaction([after])] : []),
    ...(run && run.position !== before?.rejections?.run?.position ? [rejecting(run)] : []),
  ];
}
