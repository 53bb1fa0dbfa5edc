import { memo, useLayoutEffect, useRef } from 'react';
import type { Episode } from '../../shared/status.ts';
import type { Chart } from '../../shared/window.ts';
import { Pen, useMarkColours } from './canvas.ts';
import { episodeBoxes } from './episode-boxes.ts';
import { type Plot, xOf, yOf } from './plot.ts';
import { StepLines } from './step-lines.tsx';

interface Props {
  chart: Chart;
  plot: Plot;
  band: number | null;
  episodes: Episode[];
  episodeColour: string;
  episodeEdge: 'top' | 'bottom';
}

export const PastLayer = memo(function PastLayer({ chart, plot, band, episodes, episodeColour, episodeEdge }: Props) {
  const colours = useMarkColours();
  const canvas = useRef<HTMLCanvasElement>(null);

  useLayoutEffect(() => {
    const pen = new Pen(canvas.current!, plot);
    const radius = chart.covered.readings < plot.width / 2 ? 2.5 : 1.6;
    for (const series of chart.series) {
      if (band !== null && series.band !== band) continue;
      const colour = colours.keyColour(series.key, series.band);
      for (const run of series.runs) {
        const points = run.map((part, index) => (index % 2 ? yOf(plot, part) : xOf(plot, part)));
        const [x, y] = points as [number, number];
        const isPoint = points.every((part, index) => Math.abs(part - (index % 2 ? y : x)) < 1);
        if (isPoint) pen.dot(x, y, radius, colour);
        else pen.line(points, colour, 1.2);
      }
    }
  }, [chart, plot, band, colours]);

  const boxes = episodeBoxes(episodes, plot, episodeEdge);
  return (
    <>
      {/* Faded as a whole, or else episodes that overlap would add up and pass for readings. */}
      <svg aria-hidden="true" opacity={boxes[0]?.lane ? 0.8 : 0.22}>
        {boxes.map(({ episode, lane, ...box }) => (
          <rect
            key={episode.id}
            className="chart-episode"
            {...box}
            fill={lane ? colours.keyColour(lane, 0) : episodeColour}
          />
        ))}
      </svg>
      <canvas ref={canvas} />
      <StepLines plot={plot} band={band} steps={chart.steps} />
    </>
  );
});
