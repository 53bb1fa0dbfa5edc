import './revisions.css';
import { useState } from 'react';
import { formatCountOf, formatDateTime } from '../../shared/format.ts';
import { useRevisions } from '../connection/use-revisions.ts';
import { ActionButton } from '../controls/action-button.tsx';
import { Failure } from '../controls/notice.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { originText } from '../records/record-text.tsx';
import { onlyWatches } from '../records/watcher.ts';
import { OutcomeNotice } from '../rule/outcome-notice.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { draftBackTo, revisionText } from './past-rules.ts';

const PAGE_SIZE = 30;

export function Revisions() {
  const { info, rule, inForce, isCounted, canEdit, canChange } = usePipeline();
  const { editor, isBusy } = useDraft();
  const { data: revisions, error } = useRevisions();
  const [shownCount, setShownCount] = useState(PAGE_SIZE);
  if (!revisions) return error ? <Failure message={error} /> : <p className="muted">Reading the history…</p>;

  return (
    <>
      <Failure message={error} />
      <OutcomeNotice />
      <ol className="revisions">
        {revisions
          .slice(-shownCount)
          .reverse()
          .map(({ revision, author, time, note, cutovers }) => {
            // Revisions are never edited: going back makes a new one.
            const [verb, target] = revision === revisions.length ? ['Undo', revision - 1] : ['Restore', revision];
            const action = `${verb} revision ${revision}`;
            return (
              <li key={revision}>
                <div className="row compact">
                  <h3>Revision {revision}</h3>
                  {isCounted && revision > inForce && <span className="pill caution">requested</span>}
                  {isCounted && revision === inForce && <span className="pill good">in force</span>}
                  {canEdit && target > 0 && (
                    <ActionButton
                      className="pushed"
                      aria-label={action}
                      disabled={!canChange || isBusy}
                      onClick={() => editor.applyOther(draftBackTo(revisions, target, rule), action)}
                    >
                      {verb}
                    </ActionButton>
                  )}
                </div>
                <p className="small muted">
                  {formatDateTime(Date.parse(time))} · <bdi>{author}</bdi>
                </p>
                <p>{revisionText(revisions, revision)}</p>
                {note && (
                  <p className="muted">
                    “<bdi>{note}</bdi>”
                  </p>
                )}
                {cutovers.length > 0 && (
                  <details className="small muted" open={cutovers.length === 1 || undefined}>
                    <summary>
                      {onlyWatches(info)
                        ? 'Since the last start, readings are shown under this rule'
                        : formatCountOf(cutovers.length, 'cut-over')}
                    </summary>
                    <ul>
                      {cutovers.map((cutover) => (
                        <li key={`${cutover.partition} ${cutover.offset}`}>
                          from {originText(info.source.kind, cutover)}
                        </li>
                      ))}
                    </ul>
                  </details>
                )}
              </li>
            );
          })}
      </ol>
      {revisions.length > shownCount && (
        <button type="button" className="button" onClick={() => setShownCount(shownCount + PAGE_SIZE)}>
          Show older revisions
        </button>
      )}
    </>
  );
}
