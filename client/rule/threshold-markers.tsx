import { thresholdsOf } from '../../shared/thresholds.ts';
import type { Range } from '../charts/scale.ts';
import { type RuleState, usePipeline } from '../pipeline/context.ts';
import { Marker } from './histogram.tsx';
import { ThresholdSlider } from './threshold-slider.tsx';
import { useDraft } from './use-draft.ts';

interface Props {
  range: Range;
  /** Of the histogram's plot, in pixels. */
  width: number;
  state: RuleState;
  onMove(index: number): void;
}

/** Each threshold on the histogram: where it is, where the draft has it, and the slider that moves it. */
export function ThresholdMarkers({ range, width, state, onMove }: Props) {
  const { rule, isUp } = usePipeline();
  const { editor, drafted, changes } = useDraft();
  const thresholds = thresholdsOf(drafted.threshold);
  return thresholds.map((value, index) => {
    const was = thresholdsOf(rule.threshold)[index]!;
    const isLabelled = value !== was || (index === thresholds.length - 1 && changes.threshold === undefined);
    const [behind, ahead] = value > was ? (['left', 'right'] as const) : (['right', 'left'] as const);
    return (
      <div key={rule.bands[index]}>
        <Marker range={range} value={was} kind={state} side={isLabelled ? behind : null} />
        {value !== was && <Marker range={range} value={value} kind="draft" side={ahead} />}
        <ThresholdSlider
          label={`Split between ${rule.bands[index]} and ${rule.bands[index + 1]}`}
          {...{ range, width, thresholds, index }}
          isDraft={value !== was}
          disabled={!isUp}
          onDrag={(next) => {
            onMove(index);
            editor.drag(index, next);
          }}
          onRelease={() => editor.release()}
        />
      </div>
    );
  });
}
