import './rule-bar.css';
import { useState } from 'react';
import { ownKeyCount, thresholdsOf } from '../../shared/rule-parts.ts';
import type { Distribution, WindowSpec } from '../../shared/window.ts';
import { NO_DETAILS, useWindow } from '../connection/use-window.ts';
import type { ShowDetail } from '../page/details.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { ApplyButtons, ApplyTrouble, ReleaseSwitch, Signature } from './apply-controls.tsx';
import { Histogram, histogramRange } from './histogram.tsx';
import { PercentilePicker } from './percentile-picker.tsx';
import { PreviewFacts } from './preview-facts.tsx';
import { thresholdText } from './rule-edits.ts';
import { RuleSentence } from './rule-sentence.tsx';
import { ThresholdMarkers } from './threshold-markers.tsx';
import { useDraft } from './use-draft.ts';
import { usePreview } from './use-preview.ts';
import { WatchFields } from './watch-fields.tsx';

interface Props {
  window: WindowSpec;
  version: string;
  isLive: boolean;
  show: ShowDetail;
}

export function RuleBar({ window, version, isLive, show }: Props) {
  const { rule, inForce, canEdit, isReadable, lacksValues } = usePipeline();
  const { drafted, base } = useDraft();
  const distribution = useWindow<Distribution>('distribution', window, NO_DETAILS, version);
  const preview = usePreview(window, version, distribution.data?.covered.readings ?? 0);
  const [hasInvalidText, setInvalidText] = useState(false);
  const [lastMoved, setLastMoved] = useState<number>();

  const current = thresholdsOf(rule.threshold);
  const thresholds = thresholdsOf(drafted.threshold);
  const bins = distribution.data?.histogram ?? null;
  const range = useSteadyRange(bins, current);
  const state = rule.revision > inForce ? 'requested' : 'in force';
  const hasRule = thresholds.length > 0;
  const compares = !!base && Object.keys(preview.details ?? {}).length > 0;
  const emptied = rule.bands.filter((band) => compares && preview.data?.in && preview.data.bands[band] === 0);
  const remark = emptied.length
    ? `With this draft, none of these readings would go to ${emptied.join(' or ')}.`
    : (distribution.error ?? preview.error);
  const whyEmpty = distribution.data
    ? 'No readings to show a distribution of.'
    : isReadable
      ? 'Reading the source…'
      : 'There is nothing to read just now.';

  return (
    <section className="card rule-bar" aria-label="Rule">
      <div className="rule-head row" data-clauses={thresholds.length}>
        <RuleSentence onShowKeys={() => show({ kind: 'keys' })} onInvalidText={setInvalidText} />
        {hasRule && (
          <div className="row rule-actions">
            <span className="muted rule-state" role="status">
              <span className="clipped">
                {current.length < 4 && thresholdText(current)} {state}
              </span>
              <span className="rule-state-dot"> · </span>
              <span>revision {rule.revision}</span>
            </span>
            <button type="button" className="button" onClick={() => show({ kind: 'revisions' })}>
              History
            </button>
            {canEdit && <ApplyButtons blocked={hasInvalidText} />}
          </div>
        )}
      </div>
      <div className="rule-body" hidden={lacksValues}>
        <Histogram bins={bins} range={range} thresholds={current} draft={thresholds}>
          {(width) => (
            <>
              <ThresholdMarkers {...{ range, width, state }} onMove={setLastMoved} />
              {ownKeyCount(drafted) > 0 && <p className="rule-caveat muted">Colours ignore keys' own thresholds</p>}
              {remark && <p className="rule-remark caution">{remark}</p>}
              {!remark && !bins && <p className="rule-remark muted">{whyEmpty}</p>}
            </>
          )}
        </Histogram>
        <PreviewFacts preview={preview.data} compares={compares} isNewest={isLive} />
      </div>
      {hasRule && (
        <div className="rule-tools row compact">
          {canEdit && (
            <PercentilePicker
              percentiles={distribution.data?.percentiles ?? []}
              index={lastMoved ?? thresholds.length - 1}
            />
          )}
          <WatchFields onInvalidText={setInvalidText} />
          {canEdit && (
            <div className="rule-closing" data-drafting={!!base}>
              <Signature />
              <ReleaseSwitch />
            </div>
          )}
        </div>
      )}
      <ApplyTrouble />
    </section>
  );
}

/** The axis must not move under the pointer, nor twitch with each refresh. */
function useSteadyRange(bins: Distribution['histogram'], thresholds: number[]) {
  const { dragging } = useDraft();
  const [range, setRange] = useState(() => histogramRange(bins, thresholds));
  const next = dragging ? range : histogramRange(bins, thresholds, range);
  if (next.join() !== range.join()) setRange(next);
  return range;
}
