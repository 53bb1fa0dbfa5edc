import { memo, useLayoutEffect, useRef } from 'react';
import type { Chart, EpisodeRow } from '../../shared/window.ts';
import { KEY_COLOUR_COUNT } from '../theme/colours.ts';
import { Pen, useMarkColours } from './canvas.ts';
import { type Plot, xOf, yOf } from './plot.ts';
import { StepLines } from './step-lines.tsx';

/** Even an episode of one reading can be seen and clicked. */
const MIN_PIXELS = 3;
const LANE_PIXELS = 7;

interface EpisodeBox {
  episode: EpisodeRow;
  x: number;
  y: number;
  width: number;
  height: number;
  /** The key whose lane it is in; null if it has none of its own. */
  lane: string | null;
}

/**
 * One key's episodes shade the whole height. Those of several would overlap until all was shaded, so each key gets
 * a lane, along the edge that the watched band leaves free; too many keys share one.
 */
export function episodeBoxes(episodes: EpisodeRow[], plot: Plot, edge: 'top' | 'bottom'): EpisodeBox[] {
  const keys = [...new Set(episodes.map(({ key }) => key))].sort();
  const hasLanes = keys.length > 1 && keys.length <= KEY_COLOUR_COUNT;
  const height = hasLanes ? LANE_PIXELS - 2 : keys.length > 1 ? 2 * LANE_PIXELS : plot.height;
  return episodes.map((episode) => {
    const x = xOf(plot, episode.start);
    const width = Math.max(xOf(plot, episode.end) - x, MIN_PIXELS);
    const inset = hasLanes ? keys.indexOf(episode.key) * LANE_PIXELS : 0;
    const y = edge === 'top' ? inset : plot.height - height - inset;
    return { episode, x, y, width, height, lane: hasLanes ? episode.key : null };
  });
}

/** The episode nearest to a click, if one is close. */
export function episodeAt(boxes: EpisodeBox[], x: number, y: number): EpisodeRow | undefined {
  const distance = (box: EpisodeBox) =>
    Math.max(box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height, 0);
  return boxes.filter((box) => distance(box) <= MIN_PIXELS).sort((a, b) => distance(a) - distance(b))[0]?.episode;
}

interface Props {
  chart: Chart;
  plot: Plot;
  band: number | null;
  episodes: EpisodeRow[];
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
