import './histogram.css';
import { memo, type ReactNode, useId, useState } from 'react';
import { Bar, BarChart, XAxis, YAxis } from 'recharts';
import { formatCount } from '../../shared/format.ts';
import type { Distribution } from '../../shared/window.ts';
import { type Area, axisOf, FILL, PlotArea, remPixels } from '../charts/axes.tsx';
import { clamp, type Range, shareOf, steadyRange, valueAt } from '../charts/scale.ts';
import { valueTicks } from '../charts/ticks.ts';
import type { RuleState } from '../pipeline/context.ts';
import { bandFill } from '../theme/colours.ts';

type Bins = Distribution['histogram'];

const MARGIN = { top: 18, right: 14, bottom: 0, left: 14 };

/** Holds the bins, and the thresholds unless they lie so far off that the bins would be squeezed. */
export function histogramRange(bins: Bins, thresholds: number[], previous?: Range): Range {
  const isNear = (value: number) => !bins || Math.abs(shareOf([bins.from, bins.to], value) - 0.5) < 2.5;
  return steadyRange([...(bins ? [bins.from, bins.to] : []), ...thresholds.filter(isNear)], previous, 0.001);
}

interface Props {
  bins: Bins;
  range: Range;
  thresholds: number[];
  /** Values that these would send to another band than `thresholds` do are violet. */
  draft?: number[];
  /** Laid over the plot: see `Marker` and `ThresholdSlider`. */
  children(width: number): ReactNode;
}

/** The bars take their colours from a gradient, so a drag recolours them to the pixel without rendering Recharts. */
export function Histogram({ bins, range, thresholds, draft = thresholds, children }: Props) {
  const [area, setArea] = useState<Area>();
  const gradient = useId();
  const edges = [Number.NEGATIVE_INFINITY, ...new Set([...thresholds, ...draft].sort((a, b) => a - b))];
  const stops = edges.flatMap((edge, index) => {
    const [was, is] = [thresholds, draft].map((list) => list.filter((threshold) => threshold <= edge).length);
    const colour = was === is ? bandFill(is!, thresholds.length + 1) : 'var(--draft)';
    return [edge, edges[index + 1] ?? range[1]].map((value, end) => (
      <stop key={`${edge} ${end ? 'to' : 'from'}`} offset={clamp(shareOf(range, value), 0, 1)} stopColor={colour} />
    ));
  });
  return (
    <div className="histogram">
      <svg className="histogram-colours" aria-hidden="true">
        <linearGradient
          id={gradient}
          gradientUnits="userSpaceOnUse"
          x1={area?.left}
          x2={area && area.left + area.width}
        >
          {stops}
        </linearGradient>
      </svg>
      <Bars bins={bins} range={range} fill={`url(#${gradient})`} width={area?.width ?? 0} onArea={setArea} />
      <div className="histogram-plot" style={area} hidden={!area}>
        {!!bins?.below && <span className="histogram-outliers">← {formatCount(bins.below)} lower</span>}
        {!!bins?.above && <span className="histogram-outliers above">{formatCount(bins.above)} higher →</span>}
        {children(area?.width ?? 0)}
      </div>
    </div>
  );
}

interface BarsProps {
  bins: Bins;
  range: Range;
  fill: string;
  width: number;
  onArea(area: Area): void;
}

const Bars = memo(function Bars({ bins, range, fill, width, onArea }: BarsProps) {
  const { from = 0, to = 0, counts = [] } = bins ?? {};
  const data = counts.map((count, bin) => ({ count, value: valueAt([from, to], (bin + 0.5) / counts.length) }));
  const binPixels = (width * (to - from)) / (range[1] - range[0]) / (counts.length || 1);
  const barPixels = Math.max(binPixels * 0.84, 1.5);
  const rem = remPixels();
  return (
    <BarChart responsive style={FILL} data={data} margin={MARGIN} aria-label="Distribution of values">
      <XAxis
        {...axisOf(range, valueTicks(range, Math.max(3, width / rem / 7)))}
        dataKey="value"
        height={1.75 * rem}
        tickMargin={rem / 2}
      />
      {/* The counts of outliers need a line above the bars. */}
      <YAxis hide domain={[0, 'dataMax']} padding={{ top: bins?.below || bins?.above ? 1.25 * rem : 0 }} />
      <Bar
        dataKey="count"
        isAnimationActive={false}
        shape={({ index, y, height }) => {
          const { value, count } = data[index] ?? { value: 0, count: 0 };
          // A bin with a single reading still shows.
          const tall = count && Math.max(height, 1.5);
          const x = MARGIN.left + shareOf(range, value) * width - barPixels / 2;
          return (
            <rect
              x={x}
              y={y + height - tall}
              width={barPixels}
              height={tall}
              rx={Math.min(2, barPixels / 4)}
              fill={fill}
            />
          );
        }}
      />
      <PlotArea onChange={onArea} />
    </BarChart>
  );
});

interface MarkerProps {
  range: Range;
  value: number;
  kind: RuleState | 'draft';
  /** The side of the line that its label is on; null for no label. */
  side: 'left' | 'right' | null;
}

/** A threshold's line on the histogram. One beyond the range stays at the edge. */
export function Marker({ range, value, kind, side }: MarkerProps) {
  const share = clamp(shareOf(range, value), 0, 1);
  const inward = share > 0.92 ? 'left' : share < 0.08 ? 'right' : side;
  return (
    <div className="histogram-marker" data-kind={kind} style={{ left: `${share * 100}%` }}>
      {side && (
        <span data-side={inward}>
          {value < range[0] && '← '}
          {kind === 'draft' ? kind : `${value} ${kind}`}
          {value > range[1] && ' →'}
        </span>
      )}
    </div>
  );
}
