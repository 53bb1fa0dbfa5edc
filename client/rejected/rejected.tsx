import { useMemo, useState } from 'react';
import { formatCount, formatCountOf, formatShare } from '../../shared/format.ts';
import type { RejectedPage } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive, useStatus } from '../connection/use-live.ts';
import { originText } from '../pipeline/labels.tsx';
import { destinationsText } from '../pipeline/output-text.ts';
import { isDown } from '../pipeline/state-label.ts';
import { RecordText } from '../records/record-detail.tsx';
import { selectSourceVersion } from '../window/use-refresh.ts';
import { useAnswer } from '../window/use-window.ts';
import { useZone } from '../zone/use-zone.ts';
import { commonestFirst, REASONS } from './reasons.ts';
import { RejectedList } from './rejected-list.tsx';

const EXAMPLE_COUNT = 3;
const FIRST_PAGE = { skip: 0, take: 20 };

/** What it holds still is dropped when the source is replaced. */
export const Rejected = ({ store }: { store: LiveStore }) => (
  <RejectedRecords key={useLive(store, selectSourceVersion)} store={store} />
);

function RejectedRecords({ store }: { store: LiveStore }) {
  const { info } = store.view;
  const zone = useZone();
  const { totals, reasons, untimed, counted, state } = useStatus(store);
  // Reasons and examples hold still so that they can be read; a reason that is new since then gets the newest.
  const [held, hold] = useState(store.view);
  const [paging, setPaging] = useState(FIRST_PAGE);
  const heldCount = held.status.totals.rejected;
  const isReadable = heldCount > 0 && !isDown(state);
  const window = useMemo(() => ({ positions: held.status.positions }), [held]);
  const answer = useAnswer<RejectedPage>({
    pipeline: info.name,
    path: 'rejected',
    window,
    details: paging,
    isReadable,
  });
  const isListDue = isReadable && !answer.data && !answer.error && !answer.progress;
  const refresh = () => {
    hold(store.view);
    setPaging(FIRST_PAGE);
  };
  const listed = new Set([held.status.reasons, reasons].flatMap(commonestFirst));
  const sinks = destinationsText(info.outputs.filter(({ takes }) => takes.includes('rejected')));
  if (!counted) return <p className="muted">What was rejected is not known until the pipeline has started.</p>;
  return (
    <>
      <p className="muted">
        {totals.rejected === 0
          ? 'Nothing has been rejected. A record that cannot be read appears here with its reason, and never counts in a band.'
          : `${formatCount(totals.rejected)} of ${formatCountOf(totals.in, 'record')} (${formatShare(totals.rejected, totals.in)}) ${reasons.late ? 'went to no band' : 'could not be routed'}. ${sinks ? `They are written to ${sinks}.` : 'This side output is only shown here, not written; they stay in the source.'}`}
        {untimed > 0 &&
          ` ${formatCountOf(untimed, 'reading')} had a time that could not be read, and went by value as usual.`}
      </p>
      {[...listed].map((reason) => {
        const [earlier, newest] = [held, store.view].map((view) =>
          view.newest.rejected.filter((record) => record.reason === reason),
        );
        // The list lacks what a process function rejected, and whatever the source cannot give now.
        const examples = isListDue || answer.data?.reasons[reason] ? [] : earlier!.length ? earlier! : newest!;
        return (
          <article key={reason} className="card stack">
            <div>
              <div className="row">
                <h3>
                  {REASONS[reason].title}
                  {reason === 'late' && info.late && `, by ${info.late} or more`}
                </h3>
                <code className="pill muted">{reason}</code>
                <b className={reason === 'late' ? 'number pushed' : 'number failure pushed'}>
                  {formatCount(reasons[reason])}
                </b>
              </div>
              <p className="muted">{REASONS[reason].fix}</p>
            </div>
            {examples.slice(0, EXAMPLE_COUNT).map((record, index) => (
              <figure key={index}>
                <figcaption className="small muted">
                  {originText(info.source, record)} · {zone.time(record.at)}
                  {record.detail && ` · ${record.detail}`}
                </figcaption>
                <RecordText record={record} />
              </figure>
            ))}
          </article>
        );
      })}
      {totals.rejected > 0 && !isDown(state) && (
        <RejectedList
          {...{ info, answer, paging }}
          counted={heldCount}
          onSkip={(skip) => setPaging({ ...paging, skip })}
          onRefresh={totals.rejected > heldCount ? refresh : undefined}
        />
      )}
    </>
  );
}
