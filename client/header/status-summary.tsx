import { useEffect } from 'react';
import { formatCount, formatCountOf, formatDuration, formatRate, formatShare } from '../../shared/format.ts';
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

/** The state and the totals. */
export function StatusSummary({ store, isLost }: { store: LiveStore; isLost: boolean }) {
  const show = useShowDetail();
  const status = useStatus(store);
  const silence = useLive(store, selectSilence, TEXT_INTERVAL_MS);
  useTitle(store, isLost);
  const { totals, episodes, progress, state, counted } = status;
  const countText = (count: number) => formatCount(counted ? count : null);
  const { label, tone } = stateLabelOf(status, store.now, isLost);
  const isFinished = state === 'finished';
  const isFlowing = counted && !isLost && !isDown(state) && !isFinished;
  // The lag cannot be measured without the server and the broker.
  const isLagUnknown = tone === 'failure' || !counted;
  return (
    <>
      <div className="header-state">
        <b className={tone} role="status">
          <span className="dot" />
          {label}
        </b>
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
        {episodes && (
          <Figure
            name="open episodes"
            value={countText(episodes.count)}
            tone={episodes.count ? 'caution' : ''}
            onClick={() => show({ kind: 'episodes' })}
          />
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

/** Keeps the tab's title current, also while the tab is hidden, which is when its title matters. */
function useTitle(store: LiveStore, isLost: boolean): void {
  useEffect(() => {
    const update = () => {
      const { info, status } = store.view;
      const { label, tone } = stateLabelOf(status, store.now, isLost);
      const open = status.episodes?.count ? `(${formatCount(status.episodes.count)} open) ` : '';
      const title = `${tone === 'failure' || status.warnings.length > 0 ? `${label} · ` : open}${info.name} · Sidestream`;
      if (title !== document.title) document.title = title;
    };
    update();
    return store.subscribe(update);
  }, [store, isLost]);
}
