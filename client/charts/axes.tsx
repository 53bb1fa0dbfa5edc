import { memo, useLayoutEffect } from 'react';
import { CartesianGrid, LineChart, usePlotArea, XAxis, YAxis } from 'recharts';
import { useZone } from '../zone/use-zone.ts';
import type { Range } from './scale.ts';
import { heightTicks, type Ticks, type TimeKind, timeTicks } from './ticks.ts';
import { breaksOf, heightOf, type ValueAxis } from './value-axis.ts';

export const FILL = { width: '100%', height: '100%' };

/** The props of a Recharts axis that shows exactly this range. */
export const axisOf = (domain: Range, { values, label }: Ticks) =>
  ({
    type: 'number',
    domain,
    allowDataOverflow: true,
    ticks: values,
    tickFormatter: label,
    interval: 'preserveStartEnd',
    tick: { fill: 'var(--muted)' },
    axisLine: false,
    tickLine: false,
  }) as const;

export const remPixels = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize);

/** In pixels, from the chart's corner. */
export interface Area {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** Goes inside a Recharts chart and tells where its plot is, so that layers can move over it without rendering it. */
export function PlotArea({ onChange }: { onChange(area: Area): void }) {
  const { x = 0, y = 0, width = 0, height = 0 } = usePlotArea() ?? {};
  useLayoutEffect(() => {
    if (width > 0 && height > 0) onChange({ left: x, top: y, width, height });
  }, [x, y, width, height, onChange]);
  return null;
}

interface Props {
  label: string;
  time: Range;
  timeKind: TimeKind;
  values: ValueAxis;
  /** As last reported. */
  width: number;
  onArea(area: Area): void;
}

/** Recharts is given no series: it would cost tens of milliseconds on each frame. These props seldom change. */
export const Axes = memo(function Axes({ label, time, timeKind, values, width, onArea }: Props) {
  const rem = remPixels();
  const zone = useZone();
  const ticks = heightTicks(values);
  const longest = Math.max(2, ...ticks.values.map((value) => ticks.label(value).length));
  const breaks = breaksOf(values).map((value) => heightOf(values, value));
  return (
    <LineChart
      responsive
      style={FILL}
      data={time.map((at) => ({ at }))}
      margin={{ top: 8, right: 2.5 * rem, bottom: 0, left: 0 }}
      aria-label={label}
    >
      <CartesianGrid vertical={false} stroke="var(--border)" horizontalValues={ticks.values} />
      <CartesianGrid
        vertical={false}
        horizontal={breaks.length > 0}
        stroke="var(--muted)"
        strokeDasharray="1 4"
        horizontalValues={breaks}
      />
      <XAxis
        {...axisOf(time, timeTicks(time, timeKind, Math.max(2, width / rem / (timeKind === 'order' ? 8 : 5.5)), zone))}
        dataKey="at"
        height={1.5 * rem}
      />
      <YAxis {...axisOf([0, 1], ticks)} width={Math.ceil((longest * 0.45 + 0.75) * rem)} />
      <PlotArea onChange={onArea} />
    </LineChart>
  );
});
