import { Children, type ReactNode } from 'react';
import { formatCount, formatMean, formatRow, formatValue } from '../../shared/format.ts';
import type { Tick } from '../../shared/protocol.ts';
import type { Chart } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive } from '../connection/use-live.ts';
import { BandName, KeyName } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';
import type { KeyFilter } from './live-outline.ts';

const MAX_LINES = 7;
/** How far from the cursor a live reading may be. */
const REACH_MS = 1000;

interface LinesProps {
  title: string;
  values: Map<string | null, number>;
  children?: ReactNode;
}

function Lines({ title, values, children }: LinesProps) {
  if (values.size === 0 && Children.toArray(children).length === 0) return null;
  const sorted = [...values].sort(([, a], [, b]) => b - a);
  return (
    <>
      <div className="muted number">{title}</div>
      {children}
      {sorted.slice(0, MAX_LINES).map(([key, value]) => (
        <p key={key ?? ''}>
          <span className="clipped">{key ? <KeyName name={key} /> : 'value'}</span>
          <b className="number">{formatValue(value)}</b>
        </p>
      ))}
      {sorted.length > MAX_LINES && <div className="muted">and {sorted.length - MAX_LINES} more</div>}
    </>
  );
}

const selectNow = ({ now }: LiveStore) => now;

interface TicksProps {
  store: LiveStore;
  /** Zero at the right edge, and negative before it. */
  ageMs: number;
  band: number | null;
  only: KeyFilter;
}

/** Each key's reading nearest to the cursor, or the envelope there if the readings are only a sample. */
export function LiveReadout({ store, ageMs, band, only }: TicksProps) {
  const zone = useZone();
  const time = useLive(store, selectNow, 200) + ageMs;
  const distance = (tick: Tick) => Math.abs(tick.at - time);
  const near = store.ticks.filter((tick) => distance(tick) <= REACH_MS).sort((a, b) => distance(b) - distance(a));
  const shows = (other: number) => band === null || band === other;
  const nearest = near.at(-1);
  const envelopes = nearest?.sampled && !only ? [...nearest.bands.entries()].reverse() : [];
  const latest = new Map(envelopes.length ? [] : near.flatMap((tick) => tick.points).map((point) => [point[0], point]));
  const points = [...latest.values()].filter(([key, , its]) => shows(its) && (!only || only.has(key)));
  return (
    <Lines title={zone.fineClock(nearest?.at ?? time)} values={new Map(points.map(([key, value]) => [key, value]))}>
      {envelopes.map(
        ([index, envelope]) =>
          envelope &&
          shows(index) && (
            <div key={index} className="number">
              {formatCount(envelope.count)} <BandName band={index} />, mean {formatMean(envelope.mean)}
              <br />
              {formatValue(envelope.min)} to {formatValue(envelope.max)}
            </div>
          ),
      )}
    </Lines>
  );
}

interface ChartProps {
  chart: Chart;
  time: number;
  reachMs: number;
  band: number | null;
}

export function PastReadout({ chart, time, reachMs, band }: ChartProps) {
  const zone = useZone();
  const nearest = new Map<string | null, { at: number; value: number; band: number }>();
  for (const series of chart.series) {
    for (const run of series.runs) {
      if (time < run[0]! - reachMs || time > run.at(-2)! + reachMs) continue;
      for (let index = 0; index < run.length; index += 2) {
        const best = nearest.get(series.key);
        if (!best || Math.abs(run[index]! - time) < Math.abs(best.at - time))
          nearest.set(series.key, { at: run[index]!, value: run[index + 1]!, band: series.band });
      }
    }
  }
  const shown = [...nearest].filter(([, point]) => band === null || point.band === band);
  const at = shown.length === 1 ? shown[0]![1].at : time;
  const title = chart.covered.timed ? zone.dateTime(at) : formatRow(at);
  return <Lines title={title} values={new Map(shown.map(([key, { value }]) => [key, value]))} />;
}
