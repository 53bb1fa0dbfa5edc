import { formatClock, formatCount, formatCountOf, formatShare } from '../../shared/format.ts';
import type { Gap, Status } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { Notice } from '../controls/notice.tsx';
import { conditionOf } from '../header/condition.ts';
import type { ShowDetail } from '../page/details.tsx';
import { commonestFirst, REASONS } from '../rejected/reasons.ts';

const GAP_ADVICE: Record<Gap['kind'], string> = {
  skipped: 'Records were removed before they could be read. If retention did that, lengthen it.',
  reset: 'The source was replaced, so reading went back. Whatever the old one still held was not read.',
};

function Trouble({ status }: { status: Status }) {
  const { state, problem } = status;
  if (state !== 'retrying' && state !== 'failed') return null;
  const { label, tone } = conditionOf(status, 0);
  return (
    <Notice
      tone={tone === 'failure' ? 'failure' : 'caution'}
      title={state === 'failed' ? 'The pipeline has stopped.' : `${label}.`}
    >
      {problem?.message}{' '}
      {state === 'failed'
        ? 'Put that right and start Sidestream again; this page will follow.'
        : 'Sidestream keeps trying, and goes on by itself.'}
    </Notice>
  );
}

interface Props {
  store: LiveStore;
  /** When the server was lost, if it is. */
  lostSince: number | null;
  show: ShowDetail;
}

/** Whatever needs someone's attention, and what to do about it. */
export function Notices({ store, lostSince, show }: Props) {
  const status = useStatus(store);
  const { totals, gaps, webhooks, episodes } = status;
  const [commonest] = commonestFirst(status.reasons);
  if (lostSince !== null)
    return (
      <div role="alert">
        <Notice tone="failure" title="The connection to the server is lost.">
          What you see is from {formatClock(lostSince)}. Check that Sidestream is running; this page reconnects by
          itself.
        </Notice>
      </div>
    );
  return (
    <>
      <Trouble status={status} />
      {commonest && totals.rejected > totals.in / 2 && (
        <Notice
          tone="failure"
          title={`Most records are rejected (${formatShare(totals.rejected, totals.in)}).`}
          action={{ label: 'See examples', run: () => show({ kind: 'rejected' }) }}
        >
          {REASONS[commonest].title}. {REASONS[commonest].fix}
        </Notice>
      )}
      {gaps.length > 0 && (
        <Notice
          tone="caution"
          title={`${formatCountOf(gaps.length, 'gap')} in the source.`}
          action={{ label: 'See where', run: () => show({ kind: 'workers' }) }}
        >
          {[...new Set(gaps.map(({ kind }) => GAP_ADVICE[kind]))].join(' ')}
        </Notice>
      )}
      {webhooks.map(
        ({ output, waiting, failure }) =>
          failure && (
            <Notice key={output} tone="caution" title={`The webhook of ${output} is failing.`}>
              {failure.replace(/\.?$/, '.')} Events waiting: {formatCount(waiting)}. Routing goes on; check the
              receiver.
            </Notice>
          ),
      )}
      {episodes?.limitReached && (
        <Notice tone="caution" title="The limit on open episodes is reached.">
          No new ones open until some close. Routing goes on. Watch a narrower band, or add partitions.
        </Notice>
      )}
    </>
  );
}
