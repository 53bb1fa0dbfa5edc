import { formatDuration, formatShare } from '../../shared/format.ts';
import type { Summary } from '../alarms/summary.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, useLive, useStatus } from '../connection/use-live.ts';
import { silenceMs, stateLabelOf } from '../pipeline/state-label.ts';

const selectSilence = ({ view, now }: LiveStore) => silenceMs(view.status, now);

function State({ label, tone }: { label: string; tone: string }) {
  return (
    <b className={tone} role="status">
      <span className="dot" />
      {label}
    </b>
  );
}

/** In the Alarms view: only the state, which is the worst of those of its pipelines. */
export function WorstState({ summary: { doubts, state } }: { summary: Summary }) {
  return (
    <div className="header-state">
      <State {...(doubts[0] ?? state)} />
    </div>
  );
}

/** The state, with how far a finite source has come, or for how long it has been silent. */
export function StatusSummary({ store, isLost }: { store: LiveStore; isLost: boolean }) {
  const status = useStatus(store);
  const silence = useLive(store, selectSilence, TEXT_INTERVAL_MS);
  const { progress, state, counted } = status;
  const isFinished = state === 'finished';
  return (
    <div className="header-state">
      {silence !== null && !isFinished && (
        <span className="number muted clipped">last reading {formatDuration(silence)} ago</span>
      )}
      <State {...stateLabelOf(status, store.now, isLost)} />
      {counted && progress !== null && !isFinished && <span className="number">{formatShare(progress, 1)}</span>}
    </div>
  );
}
