import { formatCount, formatCountOf, formatShare } from '../../shared/format.ts';
import type { Status } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { DockedNotice } from '../controls/notice.tsx';
import { useShowDetail } from '../pipeline/detail.ts';
import { isDown, stateLabelOf, warningLabel } from '../pipeline/state-label.ts';
import { commonestFirst, faultCount, REASONS } from '../rejected/reasons.ts';
import { useZone } from '../zone/use-zone.ts';

function DownNotice({ status }: { status: Status }) {
  const { state, problem } = status;
  if (!isDown(state)) return null;
  const { label, tone } = stateLabelOf(status, 0);
  return (
    <DockedNotice
      key={label}
      tone={tone === 'failure' ? 'failure' : 'caution'}
      title={state === 'failed' ? 'The pipeline has stopped.' : `${label}.`}
    >
      {problem?.message}{' '}
      {state === 'failed'
        ? `${problem?.choices ? "The server's log gives the ways to start it again" : 'Put that right and start Sidestream again'}; this page will follow.`
        : 'Sidestream keeps trying, and goes on by itself.'}
    </DockedNotice>
  );
}

interface Props {
  store: LiveStore;
  /** When the server was lost, if it is. */
  lostSince: number | null;
}

/** Whatever needs someone's attention, and what to do about it. A dismissed notice returns when its key changes. */
export function Notices({ store, lostSince }: Props) {
  const show = useShowDetail();
  const status = useStatus(store);
  const zone = useZone();
  const { totals, gaps, webhooks, episodes, warnings } = status;
  const commonest = commonestFirst(status.reasons).find((reason) => reason !== 'late');
  const isMostlyRejected = commonest && faultCount(status) > totals.in / 2;
  const seeExamples = { label: 'See examples', run: () => show({ kind: 'rejected' }) };
  if (lostSince !== null)
    return (
      <DockedNotice isAlert tone="failure" title="The connection to the server is lost.">
        What you see is from {zone.clock(lostSince)}. Check that Sidestream is running; this page reconnects by itself.
      </DockedNotice>
    );
  return (
    <>
      <DownNotice status={status} />
      {warnings.map((warning) => {
        const isRejecting = warning.code === 'rejecting';
        // The next notice says the same.
        if (isRejecting && isMostlyRejected) return null;
        return (
          <DockedNotice
            key={warning.code}
            tone="caution"
            title={`${warningLabel(warning)}.`}
            action={isRejecting ? seeExamples : undefined}
          >
            {warning.message}
          </DockedNotice>
        );
      })}
      {isMostlyRejected && (
        <DockedNotice
          tone="failure"
          title={`Most records are rejected (${formatShare(totals.rejected, totals.in)}).`}
          action={seeExamples}
        >
          {REASONS[commonest].title}. {REASONS[commonest].fix}
        </DockedNotice>
      )}
      {gaps.length > 0 && (
        <DockedNotice
          key={gaps.length}
          tone="caution"
          title={`${formatCountOf(gaps.length, 'gap')} in the source.`}
          action={{ label: 'See where', run: () => show({ kind: 'workers' }) }}
        >
          {gaps.reduce((newest, gap) => (gap.at > newest.at ? gap : newest)).message}
        </DockedNotice>
      )}
      {webhooks.map(
        ({ output, waiting, failure }) =>
          failure && (
            <DockedNotice key={output} tone="caution" title={`The webhook of ${output} is failing.`}>
              {failure.replace(/\.?$/, '.')} Events waiting: {formatCount(waiting)}. Routing goes on; check the
              receiver.
            </DockedNotice>
          ),
      )}
      {episodes?.limitReached && (
        <DockedNotice tone="caution" title={`The watches have forgotten ${formatCountOf(episodes.forgotten, 'key')}.`}>
          At the limit of keys, the stalest make room and their alarms close. Check that the key names a device and not
          a message, or add partitions.
        </DockedNotice>
      )}
    </>
  );
}
