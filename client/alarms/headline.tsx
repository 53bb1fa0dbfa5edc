import type { TileCounts } from '../../shared/alarm-queries.ts';
import { formatCount } from '../../shared/format.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, useLive } from '../connection/use-live.ts';
import { SERVER_LOST } from '../pipeline/state-label.ts';
import type { Doubt, Source } from './sources.tsx';
import { attentionText, type Summary } from './summary.ts';
import { lengthText, nounOf, shareText } from './words.ts';

function selectFreshness({ view: { status }, now }: LiveStore): string {
  if (status.state === 'finished') return 'at the end of the source';
  if (status.totals.in === 0) return 'no readings yet';
  if (status.lastReadingAt === null) return 'no reading since the start';
  const age = now - status.lastReadingAt;
  return `newest reading ${age < 2000 ? 'just now' : `${lengthText(age)} ago`}`;
}

const Freshness = ({ store }: { store: LiveStore }) => useLive(store, selectFreshness, TEXT_INTERVAL_MS);

function doubtText(doubts: Doubt[], isAll: boolean): string {
  const labels = [...new Set(doubts.map(({ label }) => label))];
  const namesOf = (label: string) => doubts.flatMap((doubt) => (doubt.label === label ? doubt.name : [])).join(', ');
  return labels.map((label) => (isAll && label !== SERVER_LOST ? `${label}: ${namesOf(label)}` : label)).join('. ');
}

interface Props {
  sources: Source[];
  summary: Summary;
  isAll: boolean;
  /** Over all watched pipelines, once their tiles have loaded. */
  counts: TileCounts | undefined;
}

/** Answers "is anything wrong?". Where that cannot be known, it says so first, and calls nothing fine. */
export function Headline({ sources, summary: { needAttention, doubts, watched }, isAll, counts }: Props) {
  const [doubt] = doubts;
  if (doubt)
    return (
      <div className="headline">
        <h2 className={doubt.tone} aria-live="polite">
          {doubtText(doubts, isAll)}
        </h2>
        <p>Alarms may be missing or out of date.{needAttention > 0 && ` ${attentionText(needAttention)}.`}</p>
      </div>
    );
  if (watched.length === 0)
    return (
      <div className="headline">
        <h2 aria-live="polite">Nothing is watched</h2>
        <p className="muted">No alarm can open until {isAll ? 'a' : 'this'} pipeline has a watch.</p>
      </div>
    );
  const noun = isAll ? 'key' : nounOf(sources[0]!.store.view.info);
  return (
    <div className="headline">
      <h2 aria-live="polite">{attentionText(needAttention)}</h2>
      <p className="headline-facts muted number">
        {!!counts?.keys && (
          <span>
            {shareText(counts.fine, counts.keys)} {counts.keys === 1 ? noun : `${noun}s`}{' '}
            {counts.fine === 1 || counts.keys === 1 ? 'is' : 'are'} fine
            {counts.quiet > 0 && <b className="caution">, {formatCount(counts.quiet)} quiet</b>}
          </span>
        )}
        {!isAll && (
          <span>
            <Freshness store={sources[0]!.store} />
          </span>
        )}
      </p>
    </div>
  );
}
