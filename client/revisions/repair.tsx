import { useState } from 'react';
import type { CorrectionRequest, CorrectionStatus } from '../../shared/corrections.ts';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { PublishedRevision } from '../../shared/rule.ts';
import type { Preview, WindowProgress } from '../../shared/window.ts';
import { call, isRefusal, pipelineUrl } from '../connection/http.ts';
import { selectIsFinished, useLive } from '../connection/use-live.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { useAsync } from '../hooks/use-async.ts';
import { usePipeline } from '../pipeline/context.ts';
import { callWithProgress } from '../window/call-with-progress.ts';
import { DownloadButton } from '../window/download-button.tsx';
import { ReadSoFar } from '../window/window-note.tsx';
import { useOtherRule } from './other-rule.tsx';

interface Props {
  revision: number;
  revisions: PublishedRevision[];
  /** Those of this revision. */
  corrections: CorrectionStatus[];
  onSent(): void;
}

function Send({
  request,
  count,
  corrections,
  onSent,
}: Pick<Props, 'corrections' | 'onSent'> & { request: Omit<CorrectionRequest, 'topic'>; count: number | undefined }) {
  const { info, canChange } = usePipeline();
  const [topic, setTopic] = useState(`${info.name}.corrections`);
  const { busy, error, run } = useAction();
  // A second correction of the same readings would put them there twice.
  const isRepeat = corrections.some((each) => each.topic === topic.trim());
  // A preview cannot tell what compaction has removed, so only the refusal does.
  const [wasRefused, setRefused] = useState(false);
  const send = () => {
    const body = { ...request, acceptLoss: request.acceptLoss || wasRefused, topic: topic.trim() };
    return call(pipelineUrl(info.name, 'corrections'), { body }).then(onSent, (error) => {
      if (isRefusal(error, 'range_lost')) setRefused(true);
      throw error;
    });
  };
  return (
    <>
      <div className="row compact">
        <input
          className="field repair-topic"
          aria-label="Topic for corrections"
          autoCapitalize="off"
          spellCheck={false}
          value={topic}
          onChange={({ target }) => setTopic(target.value)}
        />
        <ActionButton className="primary" disabled={!count || !canChange || busy || isRepeat} onClick={() => run(send)}>
          Send {count ? formatCountOf(count, 'correction') : 'corrections'}
          {wasRefused && ' anyway'}
        </ActionButton>
      </div>
      <Failure message={error} />
      <p className="small muted">
        {isRepeat
          ? 'This topic has had corrections of this revision already.'
          : 'Each record is written once, with the band that it should have had. Live outputs stay as they are.'}
      </p>
    </>
  );
}

/** What another rule would have done with the records that one revision routed. */
export function Repair({ revision, revisions, ...sending }: Props) {
  const { store, info, rule, canEdit } = usePipeline();
  const { changes, problem, fields } = useOtherRule(revisions, revision);
  const [progress, setProgress] = useState<WindowProgress>();
  const { data, error, isCurrent } = useAsync(JSON.stringify([rule.revision, changes, problem]), async (signal) => {
    const body = { revision, ...changes, countsOnly: true };
    if (!problem) return callWithProgress<Preview>(info.name, 'preview', { body, signal, onProgress: setProgress });
  });
  const preview = isCurrent && !error ? data : undefined;
  const isLost = Boolean(preview?.covered.cutShort);
  // Corrections sent now would lack the records that it has yet to route.
  const isRouting = !useLive(store, selectIsFinished) && revision === rule.revision;
  const hasTopic = info.outputs.some(({ sinks }) => sinks.some(({ kind }) => kind === 'kafka'));

  return (
    <section className="repair stack" aria-label={`Repair revision ${revision}`}>
      {fields}
      <Failure message={problem ?? (isCurrent ? error : undefined)} />
      {!data && !isCurrent && <ReadSoFar progress={progress} />}
      {data && !error && (
        <div className="stack" aria-busy={!preview}>
          {isLost && (
            <b className="caution">
              The source has lost some of these records, and still has {formatCount(data.in)}. Only those are counted
              and corrected.
            </b>
          )}
          <div className="row compact">
            <p>
              <b>{formatCount(data.changed)}</b> of {formatCountOf(data.in, 'record')} would have gone elsewhere.
              <br />
              <span className="small muted">
                {rule.bands
                  .map((band) => `${band} ${formatCount(data.current.bands[band])} → ${formatCount(data.bands[band])}`)
                  .join(' · ')}
              </span>
            </p>
            <span className="pushed">
              <DownloadButton
                info={info}
                subject={`differences of revision ${revision}`}
                path="differences.csv"
                window={preview?.changed ? { revision, pin: preview.covered.pin } : undefined}
                details={changes}
                count={preview?.in}
                recount={(totals) => totals.in}
              />
            </span>
          </div>
        </div>
      )}
      {isRouting && (
        <p className="caution">
          This revision is still in force, so more records may go astray. Change the rule first, and then correct them
          all.
        </p>
      )}
      {canEdit && hasTopic && !isRouting && (
        <Send
          {...sending}
          request={{ revision, ...changes, basedOn: rule.revision, pin: preview?.covered.pin, acceptLoss: isLost }}
          count={preview?.changed}
        />
      )}
    </section>
  );
}
