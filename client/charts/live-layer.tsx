import { memo, useLayoutEffect, useMemo, useRef } from 'react';
import { LIVE_SPAN_MS } from '../../shared/protocol.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive, whileVisible } from '../connection/use-live.ts';
import { CrashMarks } from '../demo/crash-marks.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { Pen, useMarkColours } from './canvas.ts';
import type { KeyFilter } from './live-outline.ts';
import { pausedSlide } from './paused-slide.ts';
import { type Plot, xOf } from './plot.ts';
import { StepLines } from './step-lines.tsx';
import { TickPainter } from './tick-painter.ts';

/** How long a strip lasts before it is drawn afresh. */
const RENEW_MS = 15_000;
const STRIP_MS = LIVE_SPAN_MS + RENEW_MS + 1000;

const selectStart = ({ now }: LiveStore) => Math.floor(now / RENEW_MS) * RENEW_MS - LIVE_SPAN_MS;
const selectGeneration = (store: LiveStore) => store.generation;
const selectSteps = (store: LiveStore) => store.view.steps;

interface Props {
  store: LiveStore;
  plot: Plot;
  band: number | null;
  only: KeyFilter;
  joins: boolean;
  named: string[];
}

/** A strip that is wider than the plot. A frame adds its ticks and slides the strip, with no work for React. */
export const LiveLayer = memo(function LiveLayer({ store, plot, band, only, joins, named }: Props) {
  const { inForce } = usePipeline();
  const colours = useMarkColours();
  const start = useLive(store, selectStart);
  const generation = useLive(store, selectGeneration);
  const steps = useLive(store, selectSteps);
  const canvas = useRef<HTMLCanvasElement>(null);
  const slider = useRef<HTMLDivElement>(null);
  const strip = useMemo(
    (): Plot => ({
      ...plot,
      time: [start, start + STRIP_MS],
      width: Math.round((plot.width * STRIP_MS) / LIVE_SPAN_MS),
    }),
    [plot, start],
  );

  // `generation` is a dependency because a snapshot replaces the ticks.
  useLayoutEffect(() => {
    const painter = new TickPainter(new Pen(canvas.current!, strip), strip, { band, only, joins, named, ...colours });
    const slide = pausedSlide(slider.current!, -strip.width);
    const draw = () => {
      painter.paint(store.ticks);
      slide.currentTime = Math.round(xOf(strip, store.now - LIVE_SPAN_MS) * devicePixelRatio) / devicePixelRatio;
    };
    draw();
    const stop = whileVisible(store, draw);
    return () => {
      stop();
      slide.cancel();
    };
  }, [store, generation, strip, band, only, joins, named, colours]);

  return (
    <div ref={slider} className="chart-strip" style={{ width: strip.width }}>
      <canvas ref={canvas} />
      <CrashMarks plot={strip} />
      <StepLines plot={strip} band={band} steps={steps.filter((step) => step.revision <= Math.max(inForce, 1))} />
    </div>
  );
});
