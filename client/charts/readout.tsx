import { Children, type ReactNode, useEffect, useState } from 'react';
import type { Density, KeysAt } from '../../shared/fleet.ts';
import { formatCount, formatMean, formatRow, formatValue } from '../../shared/format.ts';
import type { Tick } from '../../shared/protocol.ts';
import type { Series, WindowSpec } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive } from '../connection/use-live.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BandName, KeyName } from '../pipeline/labels.tsx';
import { useAnswer } from '../window/use-window.ts';
import { useZone } from '../zone/use-zone.ts';
import { boxAt } from './density.ts';
import type { KeyFilter } from './live-outline.ts';
import type { ValueAxis } from './value-axis.ts';

const MAX_LINES = 7;
/** How far from the cursor a live reading may be. */
const REACH_MS = 1000;
/** How long the pointer rests on a density before the server is asked. */
const REST_MS = 80;

interface LinesProps {
  title: string;
  values: Map<string | null, number>;
  /** How many keys there are, if `values` has only some. */
  total?: number;
  children?: ReactNode;
}

function Lines({ title, values, total = values.size, children }: LinesProps) {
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
      {total > MAX_LINES && <div className="muted">and {formatCount(total - MAX_LINES)} more</div>}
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
  /** Only with many keys: whether a value lies at the pointer. */
  isPointedAt?(value: number): boolean;
}

/** Each key's reading nearest to the cursor, and the envelope there if the readings are only a sample. */
export function LiveReadout({ store, ageMs, band, only, isPointedAt }: TicksProps) {
  const zone = useZone();
  const time = useLive(store, selectNow, 200) + ageMs;
  const distance = (tick: Tick) => Math.abs(tick.at - time);
  const near = store.ticks.filter((tick) => distance(tick) <= REACH_MS).sort((a, b) => distance(b) - distance(a));
  const shows = (other: number) => band === null || band === other;
  const nearest = near.at(-1);
  const envelopes = nearest?.sampled && !only ? [...nearest.bands.entries()].reverse() : [];
  const listed = envelopes.length && !isPointedAt ? [] : near.flatMap((tick) => tick.points);
  const latest = new Map(listed.filter(([, value]) => isPointedAt?.(value) ?? true).map((point) => [point[0], point]));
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
  lines: Series[];
  isTimed: boolean;
  time: number;
  reachMs: number;
  band: number | null;
}

export function PastReadout({ lines, isTimed, time, reachMs, band }: ChartProps) {
  const zone = useZone();
  const nearest = new Map<string | null, { at: number; value: number; band: number }>();
  for (const series of lines) {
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
  const title = isTimed ? zone.dateTime(at) : formatRow(at);
  return <Lines title={title} values={new Map(shown.map(([key, { value }]) => [key, value]))} />;
}

interface DensityProps {
  density: Density;
  window: WindowSpec;
  values: ValueAxis;
  time: number;
  height: number;
  band: number | null;
}

/** The keys whose readings make the shading under the pointer. */
export function DensityReadout({ density, window, values, time, height, band }: DensityProps) {
  const { info, isReadable } = usePipeline();
  const zone = useZone();
  const box = boxAt(density, values, time, height);
  const place = JSON.stringify(box);
  const [rested, setRested] = useState<{ place: string; details: object }>();
  useEffect(() => {
    const timer = setTimeout(
      () => setRested({ place, details: { box, band: band ?? undefined, take: MAX_LINES } }),
      REST_MS,
    );
    return () => clearTimeout(timer);
  }, [place, band]);
  const details = rested?.place === place ? rested.details : null;
  const answer = useAnswer<KeysAt>({ pipeline: info.name, path: 'keys-at', window, details, isReadable });
  if (!answer.data || answer.details !== details) return null;
  const { rows, total, covered } = answer.data;
  const title = covered.timed ? zone.dateTime(box.from) : formatRow(box.from);
  return <Lines title={title} total={total} values={new Map(rows.map(({ key, value }) => [key, value]))} />;
}
