import { memo, useLayoutEffect, useRef } from 'react';
import type { Episode } from '../../shared/status.ts';
import type { Chart } from '../../shared/window.ts';
import { Pen } from './canvas.ts';
import { type Plot, xOf, yOf } from './scale.ts';
import { StepLines } from './step-lines.tsx';
import { useMarkColours } from './use-mark-colours.ts';

/** Even an episode of one reading can be seen and clicked. */
export const MIN_EPISODE_PIXELS = 3;

interface Props {
  chart: Chart;
  plot: Plot;
  band: number | null;
  episodes: Episode[];
  episodeColour: string;
}

export const PastLayer = memo(function PastLayer({ chart, plot, band, episodes, episodeColour }: Props) {
  const colours = useMarkColours();
  const canvas = useRef<HTMLCanvasElement>(null);

  useLayoutEffect(() => {
    const pen = new Pen(canvas.current!, plot);
    for (const series of chart.series) {
      if (band !== null && series.band !== band) continue;
      const colour = colours.keyColour(series.key, series.band);
      for (const run of series.runs) {
        const points = run.map((part, index) => (index % 2 ? yOf(plot, part) : xOf(plot, part)));
        const [x, y] = points as [number, number];
        const isPoint = points.every((part, index) => Math.abs(part - (index % 2 ? y : x)) < 1);
        if (isPoint) pen.dot(x, y, 1.6, colour);
        else pen.line(points, colour, 1.2);
      }
    }
  }, [chart, plot, band, colours]);

  const shading = episodes.map(({ start, durationMs }) => {
    const width = Math.max(xOf(plot, start + durationMs) - xOf(plot, start), MIN_EPISODE_PIXELS);
    return `M${xOf(plot, start)},0h${width}v${plot.height}h${-width}z`;
  });
  return (
    <>
      <svg aria-hidden="true">
        <path className="chart-episodes" d={shading.join('')} fill={episodeColour} />
      </svg>
      <canvas ref={canvas} />
      <StepLines plot={plot} band={band} steps={chart.steps} />
    </>
  );
});
