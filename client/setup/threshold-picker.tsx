import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Sample } from '../../shared/setup.ts';
import { NumberField } from '../controls/parsed-field.tsx';
import { isInvalid, type Typed } from '../controls/typed.ts';
import { Histogram, histogramRange, Marker } from '../rule/histogram.tsx';
import { ThresholdSlider } from '../rule/threshold-slider.tsx';
import { bandColour } from '../theme/colours.ts';
import { GroupChooser, OwnThresholds } from './group-thresholds.tsx';
import type { NewRule } from './use-new-rule.ts';

interface Props {
  sample: Sample;
  isTopic: boolean;
  rule: NewRule;
  /** That of all groups without their own. */
  common: Typed<number>;
  unit: string;
  isLocked: boolean;
}

function shareAbove(percentiles: number[], threshold: number): string {
  const percent = (100 * percentiles.filter((value) => value > threshold).length) / percentiles.length;
  if (percent === 0 || percent === 100) return percent ? 'All' : 'None';
  return percent < 1 ? 'Under 1%' : percent > 99 ? 'Over 99%' : `About ${Math.round(percent)}%`;
}

function valueLabelOf(candidates: Sample['candidates'], { value, compute = {} }: ReadSettings): string {
  if (typeof value === 'string' && Object.hasOwn(compute, value)) return value;
  return candidates.find(({ field }) => field === value)?.label ?? 'the value';
}

export function ThresholdPicker({ sample, isTopic, rule, common, unit, isLocked }: Props) {
  const { candidates, read, rejected, isWhole, groups, part } = sample;
  const { histogram, percentiles } = part ?? sample;
  const threshold = (rule.group === undefined ? undefined : rule.own.get(rule.group)) ?? common;
  const onChange = (next: Typed<number>) => isLocked || rule.pick(next);
  // Without the threshold, so that the axis holds still under a drag.
  const range = histogramRange(histogram, []);
  const value = valueLabelOf(candidates, read);
  const which = isWhole ? 'the' : isTopic ? 'the newest' : 'the first';

  function describeShare(threshold: number): string {
    if (part && part.group !== (rule.group ?? null)) return 'Reading the sample…';
    if (percentiles.length === 0) return `The sample has no ${part ? 'such ' : ''}reading`;
    const readings = formatCountOf(part?.count ?? sample.in - rejected, 'reading');
    const isSome = part && (part.group !== null || rule.own.size > 0);
    const judged = isSome
      ? `${part.group === null ? 'their' : 'its'} ${readings} in the sample`
      : `${which} ${readings}`;
    return `${shareAbove(percentiles, threshold)} of ${judged} would go to high`;
  }

  return (
    <section className="setup-part stack" aria-label="New rule">
      <div className="row">
        <p className="rule-sentence row">
          <span>
            Send to <b style={{ color: bandColour(1, 2) }}>high</b> when <b>{value}</b> is above
          </span>
          <NumberField label="Threshold" value={threshold} onChange={onChange} />
          {unit}
          {groups && <GroupChooser groups={groups} rule={rule} />}
        </p>
        {isInvalid(threshold) ? (
          <p className="failure pushed" role="alert">
            {threshold.problem}
          </p>
        ) : (
          <p className="muted pushed" role="status">
            {describeShare(threshold)}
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
      {groups && <OwnThresholds {...{ rule, common, unit }} />}
    </section>
  );
}
