import type { Step } from '../../shared/protocol.ts';
import { usePipeline } from '../pipeline/context.ts';
import { groupCount } from '../rule/settings.ts';
import { bandFill } from '../theme/colours.ts';
import { type Plot, xOf, yOf } from './plot.ts';
import { clamp } from './scale.ts';

const LABEL_WIDTH = 80;
const LABEL_HEIGHT = 18;

/** A band's chart shows only the thresholds at its edges. */
export const borders = (band: number | null, index: number) => band === null || index === band || index === band - 1;

/** The thresholds as they were at each time, and a tint on the band between them. */
export function StepLines({ plot, band, steps }: { plot: Plot; band: number | null; steps: Step[] }) {
  const { rule, group } = usePipeline();
  const { bands, keys } = rule;
  if (bands.length < 2 || steps.length === 0) return null;
  const starts = steps.map(({ at }, index) => (index ? clamp(xOf(plot, at), 0, plot.width) : 0));
  const ends = [...starts.slice(1), plot.width];
  const heightOf = ({ thresholds }: Step, index: number) => {
    const beyond = index < 0 ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
    return clamp(yOf(plot, thresholds[index] ?? beyond), -2, plot.height + 2);
  };
  const cornersOf = (index: number) =>
    steps.flatMap((step, at) => [starts[at], ends[at]].map((x) => `${x},${heightOf(step, index)}`));
  // Where keys or the groups on the chart have thresholds of their own, a band is no single stretch of the axis.
  const tinted =
    keys.count > 0 || (group === null && groupCount(rule) > 0) ? [] : band === null ? [...bands.keys()] : [band];

  return (
    <svg aria-hidden="true">
      {tinted.map((index) => (
        <polygon
          key={index}
          className="chart-tint"
          points={[...cornersOf(index - 1), ...cornersOf(index).reverse()].join(' ')}
          fill={bandFill(index, bands.length)}
        />
      ))}
      {bands
        .slice(1)
        .map(
          (name, index) =>
            borders(band, index) && <polyline key={name} className="chart-step" points={cornersOf(index).join(' ')} />,
        )}
      {steps.map((step, at) => {
        if (starts[at] === 0 || ends[at]! - starts[at]! < LABEL_WIDTH) return null;
        // On the side of the line that this band leaves empty, if there is room.
        const line = heightOf(step, band ? band - 1 : 0);
        const isBelow = band ? line < plot.height - LABEL_HEIGHT : line < LABEL_HEIGHT;
        return (
          <text key={`${step.revision} ${step.at}`} x={starts[at]! + 5} y={line + (isBelow ? 14 : -6)}>
            revision {step.revision}
          </text>
        );
      })}
    </svg>
  );
}
