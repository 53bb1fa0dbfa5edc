import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { Sample } from '../../shared/setup.ts';
import { NumberField } from '../controls/parsed-field.tsx';
import { isInvalid, type Typed } from '../controls/typed.ts';
import { Histogram, histogramRange, Marker } from '../rule/histogram.tsx';
import { ThresholdSlider } from '../rule/threshold-slider.tsx';
import { bandColour } from '../theme/colours.ts';

interface Props {
  sample: Sample;
  isTopic: boolean;
  threshold: Typed<number>;
  unit: string;
  onChange(threshold: Typed<number>): void;
}

function shareAbove(percentiles: number[], threshold: number): string {
  const percent = (100 * percentiles.filter((value) => value > threshold).length) / percentiles.length;
  if (percent === 0 || percent === 100) return percent ? 'All' : 'None';
  return percent < 1 ? 'Under 1%' : percent > 99 ? 'Over 99%' : `About ${Math.round(percent)}%`;
}

export function ThresholdPicker({ sample, isTopic, threshold, unit, onChange }: Props) {
  const { histogram, percentiles, candidates, read, rejected, isWhole } = sample;
  // Without the threshold, so that the axis holds still under a drag.
  const range = histogramRange(histogram, []);
  const value = candidates.find(({ field }) => field === read.value)?.label ?? 'the value';
  const which = isWhole ? 'the' : isTopic ? 'the newest' : 'the first';
  return (
    <section className="setup-part stack" aria-label="New rule">
      <div className="row">
        <p className="rule-sentence row">
          <span>
            Send to <b style={{ color: bandColour(1, 2) }}>high</b> when <b>{value}</b> is above
          </span>
          <NumberField label="Threshold" value={threshold} onChange={onChange} />
          {unit}
        </p>
        {isInvalid(threshold) ? (
          <p className="failure pushed" role="alert">
            {threshold.problem}
          </p>
        ) : (
          <p className="muted pushed" role="status">
            {shareAbove(percentiles, threshold)} of {which} {formatCountOf(sample.in - rejected, 'reading')} would go to
            high
            {rejected > 0 && <span className="failure"> · {formatCount(rejected)} rejected</span>}
          </p>
        )}
      </div>
      <Histogram bins={histogram} range={range} thresholds={isInvalid(threshold) ? [] : [threshold]}>
        {(width) =>
          !isInvalid(threshold) && (
            <>
              <Marker range={range} value={threshold} kind="draft" side={null} />
              <ThresholdSlider
                label="Split between low and high"
                range={range}
                width={width}
                thresholds={[threshold]}
                index={0}
                isDraft
                onDrag={onChange}
                onRelease={() => {}}
              />
            </>
          )
        }
      </Histogram>
    </section>
  );
}
