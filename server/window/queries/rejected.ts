import { MAX_SHOWN_BYTES } from '../../../shared/protocol.ts';
import type { RejectReason } from '../../../shared/read.ts';
import { REJECT_REASONS } from '../../../shared/reject-reasons.ts';
import type { RejectedPage } from '../../../shared/window.ts';
import { addCount } from '../../model/checkpoint.ts';
import type { HistorySnapshot } from '../history.ts';
import { type Origin, Originals } from '../originals.ts';
import type { ColumnName, Columns } from '../rows.ts';
import type { Window } from '../window.ts';
import { Replay } from './replay.ts';

export const ORIGIN_COLUMNS: ColumnName[] = ['partition', 'position', 'part', 'reason'];

export const originOf = ({ partition, position, part }: Columns, row: number): Origin => ({
  partition: partition[row]!,
  position: position[row]!,
  part: part[row]!,
});

export const reasonOf = ({ reason }: Columns, row: number): RejectReason => REJECT_REASONS[reason[row]! - 1]!;

export async function rejectedPage(
  window: Window,
  history: HistorySnapshot,
  { skip, take }: { skip: number; take: number },
  signal: AbortSignal,
): Promise<RejectedPage> {
  const total = window.summary.rejected;
  const reasons: RejectedPage['reasons'] = {};
  const found: (Origin & { reason: RejectReason })[] = [];
  let newer = total;
  for await (const columns of window.onlyRejected().inOrder(true, ORIGIN_COLUMNS, signal)) {
    for (let row = 0; row < columns.length; row++) {
      const reason = reasonOf(columns, row);
      addCount(reasons, reason, 1);
      if (--newer >= skip && newer < skip + take) found.unshift({ ...originOf(columns, row), reason });
    }
  }

  const replay = new Replay(window, history);
  const originals = new Originals(window, signal, MAX_SHOWN_BYTES);
  const texts = await originals.fetch(found).finally(() => originals.close());
  const lines = await originals.linesOf(found);
  const rows = found.map(({ partition, position, reason }, at) => ({
    partition,
    offset: position,
    line: lines[at]!,
    revision: replay.revisionAt(partition, position),
    reason,
    ...texts[at]!,
  }));
  return { rows, total, reasons, covered: window.covered };
}
