import { useState } from 'react';
import { formatCount, formatCountOf, formatShare, formatTime } from '../../shared/format.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { originText } from '../pipeline/labels.tsx';
import { sinksText } from '../pipeline/output-text.ts';
import { RecordText } from '../records/record-detail.tsx';
import { commonestFirst, REASONS } from './reasons.ts';

const EXAMPLE_COUNT = 3;

export function Rejected({ store }: { store: LiveStore }) {
  const { info } = store.view;
  const { totals, reasons, untimed, counted } = useStatus(store);
  // Reasons and examples hold still so that they can be read; a reason that is new since then gets the newest.
  const [atOpening] = useState(store.view);
  const listed = new Set([atOpening.status.reasons, reasons].flatMap(commonestFirst));
  const sinks = sinksText(info.outputs.filter(({ takes }) => takes.includes('rejected')));
  if (!counted) return <p className="muted">What was rejected is not known until the pipeline has started.</p>;
  return (
    <>
      <p className="muted">
        {totals.rejected === 0
          ? 'Nothing has been rejected. A record that cannot be read appears here with its reason, and never counts in a band.'
          : `${formatCount(totals.rejected)} of ${formatCountOf(totals.in, 'record')} (${formatShare(totals.rejected, totals.in)}) could not be routed. ${sinks ? `They are written to ${sinks}.` : 'No output takes them; they stay in the source.'}`}
        {untimed > 0 &&
          ` ${formatCountOf(untimed, 'reading')} had a time that could not be read, and went by value as usual.`}
      </p>
      {[...listed].map((reason) => {
        const [earlier, newest] = [atOpening, store.view].map((view) =>
          view.newest.rejected.filter((record) => record.reason === reason),
        );
        return (
          <article key={reason} className="card stack">
            <div>
              <div className="row">
                <h3>{REASONS[reason].title}</h3>
                <code className="pill muted">{reason}</code>
                <b className="number failure pushed">{formatCount(reasons[reason])}</b>
              </div>
              <p className="muted">{REASONS[reason].fix}</p>
            </div>
            {(earlier!.length ? earlier! : newest!).slice(0, EXAMPLE_COUNT).map((record, index) => (
              <figure key={index}>
                <figcaption className="small muted">
                  {originText(info.source, record)} · {formatTime(record.at)}
                  {record.detail && ` · ${record.detail}`}
                </figcaption>
                <RecordText record={record} />
              </figure>
            ))}
          </article>
        );
      })}
    </>
  );
}
