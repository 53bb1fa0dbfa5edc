import './chart.css';
import { type KeyboardEvent, type PointerEvent, type ReactNode, useMemo, useState } from 'react';
import { usePipeline } from '../pipeline/context.ts';
import { type Area, Axes } from './axes.tsx';
import type { Plot } from './plot.ts';
import { RuleLines } from './rule-lines.tsx';
import { clamp, type Range, valueAt } from './scale.ts';
import type { TimeKind } from './ticks.ts';
import type { ValueAxis } from './value-axis.ts';

/** A shorter drag is a click. */
const MIN_DRAG_PIXELS = 6;
/** The new range, in shares of the one on show. */
const ZOOM_KEYS: Record<string, Range> = {
  '+': [0.25, 0.75],
  '-': [-0.5, 1.5],
  ArrowLeft: [-0.25, 0.75],
  ArrowRight: [0.25, 1.25],
};

/** Where the pointer is, on all charts at once. */
export interface Cursor {
  /** From 0 at the left of the plot to 1 at its right. */
  share: number | null;
  move(share: number | null): void;
}

interface Props {
  /** Null for all bands together. */
  band: number | null;
  time: Range;
  timeKind: TimeKind;
  values: ValueAxis;
  /** The keys on the chart, if they are few. */
  keys: string[];
  cursor: Cursor;
  /** There is nothing yet that the axes could measure. */
  isBlank?: boolean;
  /** Why the chart is empty. */
  message?: ReactNode;
  layer(plot: Plot): ReactNode;
  /** `height` is the pointer's, from 0 at the bottom to 1 at the top; null while it is on another chart. */
  readout(time: number, plot: Plot, height: number | null): ReactNode;
  onZoom?(time: Range): void;
  /** Takes a drag in place of `onZoom`. */
  onSelect?(time: Range): void;
  /** What the chart is of, and what lies over its readings, if that is not a band and the thresholds. */
  subject?: { name: string; overlay(plot: Plot): ReactNode };
  /** A click, in the plot's pixels. */
  onPick?(x: number, y: number, plot: Plot): void;
}

export function TimeChart({
  band,
  time,
  timeKind,
  values,
  keys,
  cursor,
  isBlank,
  message,
  layer,
  readout,
  onZoom,
  onSelect = onZoom,
  subject,
  onPick,
}: Props) {
  const { bands } = usePipeline().rule;
  const label = `Chart of ${subject?.name ?? (band === null ? 'all bands' : bands[band])}${onZoom ? '. Plus and minus zoom; arrows pan' : ''}`;
  const [area, setArea] = useState<Area>();
  const [anchor, setAnchor] = useState<number | null>(null);
  const [height, setHeight] = useState<number | null>(null);
  const plot = useMemo(() => area && { time, values, width: area.width, height: area.height }, [area, time, values]);
  const { share } = cursor;

  const shareAt = (event: PointerEvent) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1);
  };
  const point = (event: PointerEvent) => {
    const { bottom, height } = event.currentTarget.getBoundingClientRect();
    cursor.move(shareAt(event));
    setHeight((bottom - event.clientY) / height);
  };
  const leave = () => {
    cursor.move(null);
    setHeight(null);
  };
  const timesAt = ([from, to]: Range): Range => [Math.floor(valueAt(time, from)), Math.ceil(valueAt(time, to))];
  const press = (event: PointerEvent) => {
    point(event);
    if (!onZoom || event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setAnchor(shareAt(event));
  };
  const lift = (event: PointerEvent) => {
    if (anchor === null || !plot) return;
    const [from, to] = [anchor, shareAt(event)].sort((a, b) => a - b) as Range;
    if ((to - from) * plot.width < MIN_DRAG_PIXELS)
      onPick?.(from * plot.width, event.clientY - event.currentTarget.getBoundingClientRect().top, plot);
    else onSelect?.(timesAt([from, to]));
  };
  const type = (event: KeyboardEvent) => {
    const shares = ZOOM_KEYS[event.key];
    if (shares && !event.ctrlKey && !event.metaKey && !event.altKey) onZoom?.(timesAt(shares));
  };

  return (
    <figure className="chart" data-blank={isBlank} onKeyDown={type}>
      <Axes label={label} time={time} timeKind={timeKind} values={values} width={area?.width ?? 0} onArea={setArea} />
      {plot && (
        <div
          className={onZoom ? 'chart-plot zoomable' : 'chart-plot'}
          style={area}
          onPointerDown={press}
          onPointerUp={lift}
          onLostPointerCapture={() => setAnchor(null)}
          onPointerMove={(event) => (event.buttons && anchor === null ? leave() : point(event))}
          onPointerLeave={leave}
        >
          <div className="chart-layers">{layer(plot)}</div>
          {message && <div className="chart-message overlay overlay-message">{message}</div>}
          {subject ? subject.overlay(plot) : <RuleLines plot={plot} band={band} keys={keys} />}
          {share !== null && (
            <div
              className="chart-cursor"
              style={{
                left: Math.min(share, anchor ?? 1) * plot.width,
                width: Math.abs(share - (anchor ?? share)) * plot.width,
              }}
            >
              {anchor === null && (
                <div className="chart-readout overlay" data-side={share > 0.5 ? 'left' : 'right'}>
                  {readout(valueAt(time, share), plot, height)}
                </div>
              )}
            </div>
          )}
        </div>
      )}
    </figure>
  );
}
