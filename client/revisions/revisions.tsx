import './revisions.css';
import { useState } from 'react';
import { formatCountOf, formatDateTime } from '../../shared/format.ts';
import type { PublishedRevision } from '../../shared/rule.ts';
import { useRevisions } from '../connection/use-revisions.ts';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../controls/use-action.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { originText } from '../records/record-text.tsx';
import { onlyWatches } from '../records/watcher.ts';
import { differences, thresholdText } from '../rule/rule-edits.ts';
import { putRule, useDraft } from '../rule/use-draft.ts';

const PAGE_SIZE = 30;

export function Revisions() {
  const { info, inForce, canEdit, canChange } = usePipeline();
  const { editor } = useDraft();
  const { data: revisions = [], error } = useRevisions();
  const [shownCount, setShownCount] = useState(PAGE_SIZE);
  const restoring = useAction();
  const newest = revisions.at(-1);

  // Revisions are never edited: going back is a new one, based on the newest that the user can see here.
  const restore = async ({ threshold, keys, equal, watch }: PublishedRevision, note: string) => {
    const signed = { basedOn: newest!.revision, note, author: editor.author || undefined };
    editor.follow(await putRule(info.name, { threshold, keys, equal, watch: watch ?? null, ...signed }));
  };

  return (
    <>
      <Failure message={error ?? restoring.error} />
      <ol className="revisions">
        {[...revisions.entries()]
          .slice(-shownCount)
          .reverse()
          .map(([index, entry]) => {
            const { revision, author, time, note, cutovers } = entry;
            const before = revisions[index - 1];
            const isUndo = entry === newest;
            const target = isUndo ? before : entry;
            const changed = before
              ? differences({ keys: {}, ...before }, { keys: {}, ...entry })
              : [`threshold ${thresholdText(entry.threshold)}`];
            return (
              <li key={revision}>
                <div className="row compact">
                  <h3>Revision {revision}</h3>
                  {revision > inForce && <span className="pill caution">requested</span>}
                  {revision === inForce && <span className="pill good">in force</span>}
                  {canEdit && target && (
                    <button
                      type="button"
                      className="button pushed"
                      aria-label={`${isUndo ? 'Undo' : 'Restore'} revision ${revision}`}
                      disabled={!canChange || restoring.busy}
                      onClick={() =>
                        restoring.run(() => restore(target, `${isUndo ? 'Undo' : 'Restore'} revision ${revision}`))
                      }
                    >
                      {isUndo ? 'Undo' : 'Restore'}
                    </button>
                  )}
                </div>
                <p className="small muted">
                  {formatDateTime(Date.parse(time))} · <bdi>{author}</bdi>
                </p>
                <p>{changed.join('; ') || 'no change'}</p>
                {note && (
                  <p className="muted">
                    “<bdi>{note}</bdi>”
                  </p>
                )}
                {cutovers.length > 0 && (
                  <details className="small muted" open={cutovers.length === 1 || undefined}>
                    <summary>
                      {onlyWatches(info)
                        ? 'Shown since the last start; nothing was sent'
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
