import { formatCount, formatCountOf, formatDuration, formatRate, formatShare } from '../../shared/format.ts';
import type { Summary } from '../alarms/summary.ts';
import type { LiveStore, LiveView } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, useLive, useStatus } from '../connection/use-live.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { isDown, silenceMs, stateLabelOf } from '../pipeline/state-label.ts';
import { faultCount } from '../rejected/reasons.ts';

const selectSilence = ({ view, now }: LiveStore) => silenceMs(view.status, now);

function sourceText({ info: { source }, status }: LiveView): string {
  const { label, isPartitioned } = source;
  const parts = [`${label} ${source.name}`];
  if (isPartitioned && status.partitions > 0)
    parts.push(formatCountOf(status.partitions, 'partition'), formatCountOf(status.workers.length, 'worker'));
  return parts.join(' · ');
}

interface FigureProps {
  value: string;
  name: string;
  tone?: string;
  /** It falls as well as rises, so it gets a minimum width. */
  isGauge?: boolean;
  onClick?(): void;
}

function Figure({ value, name, tone = '', isGauge, onClick }: FigureProps) {
  const content = (
    <>
      <b className={`number ${tone}`}>{value}</b>{' '}
      <span className="small muted">
        {name}
        {onClick && ' ›'}
      </span>
    </>
  );
  return (
    <li className={isGauge ? 'header-gauge' : undefined}>
      {onClick ? (
        <button type="button" onClick={onClick}>
          {content}
        </button>
      ) : (
        content
      )}
    </li>
  );
}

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
    <div className="header-worst pushed">
      <State {...(doubts[0] ?? state)} />
    </div>
  );
}

/** The state and the totals. */
export function StatusSummary({ store, isLost }: { store: LiveStore; isLost: boolean }) {
  const show = useShowDetail();
  const status = useStatus(store);
  const silence = useLive(store, selectSilence, TEXT_INTERVAL_MS);
  const { totals, progress, state, counted } = status;
  const countText = (count: number) => formatCount(counted ? count : null);
  const { label, tone } = stateLabelOf(status, store.now, isLost);
  const isFinished = state === 'finished';
  const isFlowing = counted && !isLost && !isDown(state) && !isFinished;
  // The lag cannot be measured without the server and the broker.
  const isLagUnknown = tone === 'failure' || !counted;
  return (
    <>
      <div className="header-state">
        <State {...{ label, tone }} />
        {counted && progress !== null && !isFinished && <span className="number">{formatShare(progress, 1)}</span>}
        {silence !== null && !isFinished && (
          <span className="number muted clipped">last reading {formatDuration(silence)} ago</span>
        )}
        <button type="button" className="link muted clipped" onClick={() => show({ kind: 'workers' })}>
          {sourceText(store.view)}
        </button>
      </div>
      <ul className="header-figures" aria-label="Totals">
        <Figure name="readings in" value={countText(totals.in)} />
        <Figure name="rate" isGauge value={formatRate(isFlowing ? status.rate?.in : null)} />
        {store.view.info.source.isPartitioned && (
          <Figure name="lag" isGauge value={formatCount(isLagUnknown ? null : status.lag)} />
        )}
        <Figure
          name="rejected"
          value={countText(totals.rejected)}
          tone={faultCount(status) ? 'failure' : ''}
          onClick={() => show({ kind: 'rejected' })}
        />
      </ul>
    </>
  );
}
