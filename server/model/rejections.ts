// Notices when a partition rejects its records in bulk, as after a field was renamed.
import type { RejectReason } from '../../shared/read.ts';
import { type Batch, REJECTED } from './batch.ts';

/** Each record weighs this much less than the next, so the score covers about the last 50. */
const DECAY = 0.98;
/** Reached by nine in a row, or by one in six for a while. */
const RUN_BEGINS = 8;
const RUN_ENDS = 4;
const MAX_DETAIL_LENGTH = 200;
/** Tombstones are a compacted topic's business, and late readings are set aside on purpose. */
const ORDINARY: RejectReason[] = ['tombstone', 'late'];

export interface RejectionRun {
  reason: RejectReason;
  detail?: string;
  /** Of the record at which it was noticed. */
  position: number;
  isOver: boolean;
}

export interface Rejections {
  score: number;
  /** The newest. */
  run?: RejectionRun;
}

/** The rejections of a partition after one more batch, of which `count` rows were rejected. */
export function followRejections(before: Rejections | undefined, batch: Batch, count: number): Rejections | undefined {
  if (!before && count === 0) return undefined;
  let { score = 0, run } = before ?? {};
  if (count === 0) score *= DECAY ** batch.length;
  for (let row = 0; count > 0 && row < batch.length; row++) {
    score *= DECAY;
    if (run?.isOver === false && score < RUN_ENDS) run = { ...run, isOver: true };
    if (batch.band[row] !== REJECTED || ORDINARY.includes(batch.reasonOf(row))) continue;
    if (++score < RUN_BEGINS || run?.isOver === false) continue;
    const detail = batch.details.get(row)?.slice(0, MAX_DETAIL_LENGTH);
    run = { reason: batch.reasonOf(row), detail, position: batch.positionOf(row), isOver: false };
  }
  return { score, run: run && score < RUN_ENDS ? { ...run, isOver: true } : run };
}
