import { Failure } from '../controls/notice.tsx';
import { isDown } from '../pipeline/state-label.ts';
import type { WindowAnswer } from '../window/use-window.ts';
import { ReadSoFar } from '../window/window-note.tsx';
import type { Source } from './sources.tsx';

/** Why a card lacks its history, if it does. */
export function HistoryNote({ source, answer }: { source: Source; answer: WindowAnswer<unknown> }) {
  if (answer.error) return <Failure message={answer.error} />;
  if (answer.isCurrent) return null;
  const { status } = source.store.view;
  if (source.isLost || isDown(status.state)) return <p className="muted">The history cannot be read just now.</p>;
  return (
    <p className="muted">{status.totals.in > 0 ? <ReadSoFar progress={answer.progress} /> : 'No readings yet.'}</p>
  );
}
