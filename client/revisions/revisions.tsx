import './revisions.css';
import { useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { PublishedRevision } from '../../shared/rule.ts';
import type { Totals } from '../../shared/status.ts';
import { ActionButton, Button } from '../controls/buttons.tsx';
import { DockedNotice, Failure } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { originText } from '../pipeline/labels.tsx';
import { onlyWatches } from '../pipeline/output-text.ts';
import { OutcomeNotice } from '../rule/outcome-notice.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { useZone } from '../zone/use-zone.ts';
import { CorrectionLine } from './correction-line.tsx';
import { draftBackTo, revisionText } from './past-rules.ts';
import { Repair } from './repair.tsx';
import { RuleFile } from './rule-file.tsx';
import { useRevisions } from './use-revisions.ts';
import { useRouted } from './use-routed.ts';

const PAGE_SIZE = 30;

function totalsText({ in: all, bands, rejected }: Totals, names: string[]): string {
  if (all === 0) return 'No records';
  const sent = names.map((band) => `${formatCount(bands[band])} to ${band}`).join(', ');
  return `Sent ${sent}${rejected > 0 ? `; rejected ${formatCount(rejected)}` : ''}`;
}

export function Revisions() {
  const { info, rule, inForce, isCounted, canApply, canChange } = usePipeline();
  const { editor, isBusy } = useDraft();
  const zone = useZone();
  const { data: revisions, error } = useRevisions();
  const { totals, corrections, refresh } = useRouted();
  const [repairing, setRepairing] = useState<number>();
  const [shownCount, setShownCount] = useState(PAGE_SIZE);
  // Someone else's revision moves every button, and turns Undo into Restore, under the pointer or the focus.
  const [seen, setSeen] = useState(rule.revision);
  const [intervening, setIntervening] = useState<PublishedRevision>();
  if (!revisions) return error ? <Failure message={error} /> : <p className="muted">Reading the history…</p>;

  // A pipeline that only watches has sent nothing anywhere.
  const hasSent = !onlyWatches(info);
  const goBack = (target: number, action: string) => {
    const unseen = revisions.slice(seen).findLast(({ id }) => !editor.writer.sentIds.has(id));
    setSeen(revisions.length);
    setIntervening(unseen);
    if (!unseen) void editor.applyOther(draftBackTo(revisions, target, rule), action);
  };

  return (
    <>
      <Failure message={error} />
      <OutcomeNotice />
      {intervening && (
        <DockedNotice key={intervening.id} isAlert tone="caution" title="Nothing was changed.">
          <bdi>{intervening.author}</bdi> made revision {intervening.revision} while the history was open. Look at the
          list, and choose again.
        </DockedNotice>
      )}
      <RuleFile />
      <ol className="revisions">
        {revisions
          .slice(-shownCount)
          .reverse()
          .map(({ revision, author, time, note, cutovers }) => {
            // Revisions are never edited: going back makes a new one.
            const [verb, target] = revision === revisions.length ? ['Undo', revision - 1] : ['Restore', revision];
            const action = `${verb} revision ${revision}`;
            const routed = totals[revision - 1];
            const own = corrections.filter((each) => each.revision === revision);
            return (
              <li key={revision}>
                <div className="row compact">
                  <h3>Revision {revision}</h3>
                  {isCounted && revision > inForce && <span className="pill caution">requested</span>}
                  {isCounted && revision === inForce && <span className="pill good">in force</span>}
                  {canApply && target > 0 && (
                    <ActionButton
                      className="pushed"
                      aria-label={action}
                      disabled={!canChange || isBusy}
                      onClick={() => goBack(target, action)}
                    >
                      {verb}
                    </ActionButton>
                  )}
                </div>
                <p className="small muted">
                  {zone.dateTime(Date.parse(time))} · <bdi>{author}</bdi>
                </p>
                <p className="revision-changes">{revisionText(revisions, revision)}</p>
                {note && (
                  <p className="muted">
                    “<bdi>{note}</bdi>”
                  </p>
                )}
                {hasSent && (
                  <div className="row compact">
                    {routed && <p className="number">{totalsText(routed, rule.bands)}</p>}
                    {routed?.in !== 0 && cutovers.length > 0 && rule.bands.length > 1 && (
                      <Button
                        className="pushed"
                        aria-label={`Repair revision ${revision}`}
                        aria-expanded={repairing === revision}
                        onClick={() => setRepairing(repairing === revision ? undefined : revision)}
                      >
                        Repair
                      </Button>
                    )}
                  </div>
                )}
                {repairing === revision && <Repair {...{ revision, revisions }} corrections={own} onSent={refresh} />}
                {own.map((correction) => (
                  <CorrectionLine key={correction.id} correction={correction} onResumed={refresh} />
                ))}
                {cutovers.length > 0 && (
                  <details className="small muted" open={cutovers.length === 1 || undefined}>
                    <summary>
                      {hasSent
                        ? formatCountOf(cutovers.length, 'cut-over')
                        : 'Since the last start, readings are shown under this rule'}
                    </summary>
                    <ul>
                      {cutovers.map((cutover) => (
                        <li key={`${cutover.partition} ${cutover.offset}`}>from {originText(info.source, cutover)}</li>
                      ))}
                    </ul>
                  </details>
                )}
              </li>
            );
          })}
      </ol>
      {revisions.length > shownCount && (
        <Button onClick={() => setShownCount(shownCount + PAGE_SIZE)}>Show older revisions</Button>
      )}
    </>
  );
}
