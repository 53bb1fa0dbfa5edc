import './chart.css';
import { type PointerEvent, type ReactNode, useMemo, useState } from 'react';
import { usePipeline } from '../page/pipeline-context.ts';
import { Axes } from './axes.tsx';
import type { Area } from './plot-area.tsx';
import { RuleLines } from './rule-lines.tsx';
import { clamp, type Plot, type Range, type TimeKind, valueAt } from './scale.ts';

/** A shorter drag is a click. */
const MIN_DRAG_PIXELS = 6;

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
  values: Range;
  /** The keys on the chart, if they are few. */
  keys: string[];
  cursor: Cursor;
  /** Why the chart is empty. */
  message?: ReactNode;
  layer(plot: Plot): ReactNode;
  readout(time: number, plot: Plot): ReactNode;
  onZoom?(time: Range): void;
  onPick?(time: number, plot: Plot): void;
}

export function TimeChart({
  band,
  time,
  timeKind,
  values,
  keys,
  cursor,
  message,
  layer,
  readout,
  onZoom,
  onPick,
}: Props) {
  const { bands } = usePipeline().rule;
  const label = `Chart of ${band === null ? 'all bands' : bands[band]}`;
  const [area, setArea] = useState<Area>();
  const [anchor, setAnchor] = useState<number | null>(null);
  const plot = useMemo(() => area && { time, values, width: area.width, height: area.height }, [area, time, values]);
  const { share } = cursor;

  const shareAt = (event: PointerEvent) => {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1);
  };
  const press = (event: PointerEvent) => {
    cursor.move(shareAt(event));
    if (!onZoom || event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setAnchor(shareAt(event));
  };
  const lift = (event: PointerEvent) => {
    if (anchor === null || !plot) return;
    const [from, to] = [anchor, shareAt(event)].sort((a, b) => a - b) as Range;
    if ((to - from) * plot.width < MIN_DRAG_PIXELS) onPick?.(valueAt(time, from), plot);
    else onZoom?.([Math.floor(valueAt(time, from)), Math.ceil(valueAt(time, to))]);
  };

  return (
    <div className="chart">
      <Axes label={label} time={time} timeKind={timeKind} values={values} width={area?.width ?? 0} onArea={setArea} />
      {plot && (
        <div
          className={onZoom ? 'chart-plot zoomable' : 'chart-plot'}
          style={area}
          onPointerDown={press}
          onPointerUp={lift}
          onLostPointerCapture={() => setAnchor(null)}
          onPointerMove={(event) => cursor.move(event.buttons && anchor === null ? null : shareAt(event))}
          onPointerLeave={() => cursor.move(null)}
        >
          <div className="chart-layers">{layer(plot)}</div>
          {message && <div className="chart-message">{message}</div>}
          <RuleLines plot={plot} band={band} keys={keys} />
          {share !== null && (
            <div
              className="chart-cursor"
              style={{
                left: Math.min(share, anchor ?? 1) * plot.width,
                width: Math.abs(share - (anchor ?? share)) * plot.width,
              }}
            >
              {anchor === null && (
                <div className="chart-readout" data-side={share > 0.5 ? 'left' : 'right'}>
                  {readout(valueAt(time, share), plot)}
                </div>
              )}
            </div>
          )}
        </div>
      )}
    </div>
  );
}
