import './rule-bar.css';
import { useRef, useState } from 'react';
import { isSameThreshold } from '../../shared/thresholds.ts';
import type { Distribution } from '../../shared/window.ts';
import { CopyLink } from '../address/draft-link.tsx';
import { type Range, shareOf } from '../charts/scale.ts';
import { Button } from '../controls/buttons.tsx';
import { Menu } from '../controls/menu.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { WatchesButton } from '../watches/watches.tsx';
import type { WindowAnswer } from '../window/use-window.ts';
import { ApplyButtons, NoteAndAuthor, ReleaseSwitch } from './apply-controls.tsx';
import { Histogram, histogramRange, Marker } from './histogram.tsx';
import { OutcomeNotice } from './outcome-notice.tsx';
import { PercentilePicker } from './percentile-picker.tsx';
import { type Comparison, PreviewSummary } from './preview.tsx';
import { RuleSentence } from './rule-sentence.tsx';
import { thresholdText } from './rule-text.ts';
import { groupCount, thresholdsIn } from './settings.ts';
import { ThresholdSlider } from './threshold-slider.tsx';
import { useDraft } from './use-draft.ts';

const PARTIAL = 'Partial: only what is read so far.';

interface Props {
  isLive: boolean;
  distribution: WindowAnswer<Distribution>;
  comparison: Comparison;
}

export function RuleBar({ isLive, distribution, comparison }: Props) {
  const show = useShowDetail();
  const { rule, group, ruleState, canApply, isReadable, lacksValues } = usePipeline();
  const { editor, draft, drafted } = useDraft();
  const isPartial = distribution.data?.covered.partial;
  const applyButton = useRef<HTMLButtonElement>(null);
  const [lastMoved, setLastMoved] = useState<number>();

  const current = thresholdsIn(rule, group);
  const thresholds = thresholdsIn(drafted, group);
  const bins = distribution.data?.histogram ?? null;
  const range = useSteadyRange(bins, current);
  const caveatSide = shareOf(range, current.at(-1) ?? 0) < 0.5 ? 'right' : 'left';
  const ignored = [group === null && groupCount(drafted) > 0 && "groups'", drafted.keys.count > 0 && "keys'"].filter(
    Boolean,
  );
  const hasRule = thresholds.length > 0;
  const { preview, compares } = comparison;
  const emptied = rule.bands.filter((band) => compares && preview?.in && preview.bands[band] === 0);
  const warning = emptied.length
    ? `With this draft, none of these readings would go to ${emptied.join(' or ')}.`
    : (distribution.error ?? comparison.error);
  const whyEmpty = distribution.data
    ? 'No readings to show a distribution of.'
    : isReadable
      ? 'Reading the source…'
      : 'There is nothing to read just now.';
  const remark = draft.problem || warning || (isPartial ? PARTIAL : !bins && whyEmpty);
  const remarkTone = draft.problem ? 'failure' : warning || isPartial ? 'caution' : 'muted';

  return (
    <section className="card rule-bar stack" aria-label="Rule">
      <div className="rule-head row" data-clauses={thresholds.length}>
        <RuleSentence />
        {hasRule && (
          <div className="row rule-actions" data-drafting={!draft.isEmpty}>
            <div className="rule-closing">
              <span className="muted rule-state" role="status">
                <span className="clipped">
                  {current.length < 4 && thresholdText(current)} {ruleState}
                </span>
                <span> · revision {rule.revision}</span>
              </span>
              {canApply && (
                <NoteAndAuthor
                  onEnter={() => {
                    // These fields are hidden once the draft is gone, and would drop the focus.
                    applyButton.current?.focus();
                    void editor.apply();
                  }}
                />
              )}
            </div>
            <div className="rule-decision">
              <ApplyButtons applyRef={applyButton} />
            </div>
            <Menu face="Rule tools" side="right">
              <p className="small muted">Suggest a threshold from this range</p>
              <PercentilePicker
                percentiles={(!isPartial && distribution.data?.percentiles) || []}
                index={lastMoved ?? thresholds.length - 1}
              />
              <hr />
              <WatchesButton />
              <Button onClick={() => show({ kind: 'revisions' })}>History</Button>
              <CopyLink />
              {canApply && <ReleaseSwitch />}
            </Menu>
          </div>
        )}
      </div>
      <div className="rule-body" hidden={lacksValues}>
        <Histogram bins={bins} range={range} thresholds={current} draft={thresholds}>
          {(width) => (
            <>
              <ThresholdMarkers range={range} width={width} onMove={setLastMoved} />
              {ignored.length > 0 && (
                <p className="rule-caveat muted" data-side={caveatSide}>
                  Colours ignore {ignored.join(' and ')} own thresholds
                </p>
              )}
              {remark && (
                <p
                  className={`rule-remark overlay overlay-message ${remarkTone}`}
                  role={draft.problem ? 'alert' : undefined}
                >
                  {remark}
                </p>
              )}
            </>
          )}
        </Histogram>
        <PreviewSummary {...comparison} isNewest={isLive} />
      </div>
      <OutcomeNotice />
    </section>
  );
}

interface MarkersProps {
  range: Range;
  /** Of the histogram's plot, in pixels. */
  width: number;
  onMove(index: number): void;
}

/** Each threshold on the histogram: where it is, where the draft has it, and the slider that moves it. */
function ThresholdMarkers({ range, width, onMove }: MarkersProps) {
  const { rule, group, ruleState, isUp } = usePipeline();
  const { editor, drafted } = useDraft();
  const [current, thresholds] = [thresholdsIn(rule, group), thresholdsIn(drafted, group)];
  return thresholds.map((value, index) => {
    const was = current[index]!;
    const isLabelled = value !== was || (index === thresholds.length - 1 && isSameThreshold(current, thresholds));
    const [behind, ahead] = value > was ? (['left', 'right'] as const) : (['right', 'left'] as const);
    return (
      <div key={rule.bands[index]}>
        <Marker range={range} value={was} kind={ruleState} side={isLabelled ? behind : null} />
        {value !== was && <Marker range={range} value={value} kind="draft" side={ahead} />}
        <ThresholdSlider
          label={`Split between ${rule.bands[index]} and ${rule.bands[index + 1]}`}
          {...{ range, width, thresholds, index }}
          isDraft={value !== was}
          disabled={!isUp}
          onDrag={(next) => {
            onMove(index);
            editor.drag(index, next, group);
          }}
          onRelease={() => editor.release()}
        />
      </div>
    );
  });
}

/** The axis must not move under the pointer, nor twitch with each refresh. */
function useSteadyRange(bins: Distribution['histogram'], thresholds: number[]) {
  const { dragging } = useDraft();
  const [range, setRange] = useState(() => histogramRange(bins, thresholds));
  const next = dragging ? range : histogramRange(bins, thresholds, range);
  if (next.join() !== range.join()) setRange(next);
  return range;
}
