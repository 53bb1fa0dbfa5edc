import { memo, useLayoutEffect, useRef } from 'react';
import type { Density } from '../../shared/fleet.ts';
import type { Chart, EpisodeRow, Series } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { whileVisible } from '../connection/use-live.ts';
import { CrashMarks } from '../demo/crash-marks.tsx';
import { KEY_COLOUR_COUNT } from '../theme/colours.ts';
import { Pen, useMarkColours } from './canvas.ts';
import { commonestValue, paintDensity } from './density.ts';
import { type Anchor, KeyLabels } from './key-labels.tsx';
import { type Plot, pointsOf, xOf, yOf } from './plot.ts';
import { StepLines } from './step-lines.tsx';

/** Even an episode of one reading can be seen and clicked. */
const MIN_PIXELS = 3;
const LANE_PIXELS = 7;
const ARRIVAL_PIXELS = 2;

interface EpisodeBox {
  episode: EpisodeRow;
  x: number;
  y: number;
  width: number;
  height: number;
  /** The key whose lane it is in; null if it has none of its own. */
  lane: string | null;
}

/** Whether episodes are bars along an edge, and do not shade the whole height. */
export const hasBars = (episodes: EpisodeRow[], isFleet: boolean) =>
  isFleet || episodes.some(({ key }) => key !== episodes[0]!.key);

/**
 * One key's episodes shade the whole height. Those of several would overlap until all was shaded, so each key gets
 * a lane, along the edge that the watched band leaves free; too many keys share one. Over a density even one key gets
 * a lane, or its episodes would pass for readings.
 */
export function episodeBoxes(
  episodes: EpisodeRow[],
  plot: Plot,
  edge: 'top' | 'bottom',
  isFleet: boolean,
): EpisodeBox[] {
  const keys = [...new Set(episodes.map(({ key }) => key))].sort();
  const hasLanes = hasBars(episodes, isFleet) && keys.length <= KEY_COLOUR_COUNT;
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

/** For each key in a band, or in any: the point of its line that lies furthest from the mass of the readings. */
function anchorsOf({ density, lines }: FleetMarks, plot: Plot, band: number | null): Anchor[] {
  if (!density) return [];
  const usual = yOf(plot, commonestValue(density));
  const anchors = new Map<string, Anchor>();
  for (const { key, runs } of lines.filter((series) => band === null || series.band === band)) {
    const points = runs.flat();
    for (let index = 0; index < points.length; index += 2) {
      const y = yOf(plot, points[index + 1]!);
      if (Math.abs(y - usual) >= Math.abs((anchors.get(key!)?.y ?? usual) - usual))
        anchors.set(key!, { key: key!, x: xOf(plot, points[index]!), y, isBelow: y > usual });
    }
  }
  return [...anchors.values()];
}

interface FleetMarks {
  density: Density | undefined;
  lines: Series[];
}

/** The readings that frames have brought since a chart was read. */
export interface Arrivals {
  store: LiveStore;
  /** On the server's clock. */
  since: number;
  only: string[];
}

interface Props {
  chart: Chart;
  /** Drawn in place of the chart's series. */
  fleet?: FleetMarks;
  arrivals?: Arrivals;
  plot: Plot;
  band: number | null;
  episodes: EpisodeRow[];
  episodeColour: string;
  episodeEdge: 'top' | 'bottom';
}

export const PastLayer = memo(function PastLayer(props: Props) {
  const { chart, fleet, arrivals, plot, band, episodes, episodeColour, episodeEdge } = props;
  const colours = useMarkColours();
  const canvas = useRef<HTMLCanvasElement>(null);

  useLayoutEffect(() => {
    const pen = new Pen(canvas.current!, plot);
    const radius = chart.covered.readings < plot.width / 2 ? 2.5 : 1.6;
    const shown = band === null ? [...chart.newest.keys()] : [band];
    if (fleet?.density) for (const each of shown) paintDensity(pen, plot, fleet.density, each, colours.bandFill(each));
    const lines = fleet?.lines ?? chart.series;
    for (const series of lines) {
      if (band !== null && series.band !== band) continue;
      const colour = colours.keyColour(series.key, series.band);
      for (const run of series.runs) {
        const points = pointsOf(plot, run);
        const [x, y] = points as [number, number];
        const isPoint = points.every((part, index) => Math.abs(part - (index % 2 ? y : x)) < 1);
        // An outline separates the line from shading of a similar colour.
        if (fleet) pen.line(points, 'var(--surface)', 3);
        if (isPoint) pen.dot(x, y, radius, colour);
        else pen.line(points, colour, fleet ? 1.6 : 1.2);
      }
    }
    if (!arrivals) return;

    // Frames do not say a reading's own time, so it lies at the right edge until the chart is read again.
    const { store, only } = arrivals;
    const x = plot.width - ARRIVAL_PIXELS;
    let drawnUntil = arrivals.since;
    const drawArrivals = () => {
      for (const { at, points } of store.ticks.slice(store.ticks.findLastIndex(({ at }) => at <= drawnUntil) + 1)) {
        for (const [key, value, its] of points) {
          if (!shown.includes(its) || (only.length > 0 && !only.includes(key))) continue;
          const y = yOf(plot, value);
          if (!fleet || lines.some((line) => line.key === key)) pen.dot(x, y, 2, colours.keyColour(key, its));
          else pen.shade(x - 1, plot.width, y - 1, y + 1, colours.bandFill(its), 0.3);
        }
        drawnUntil = at;
      }
    };
    drawArrivals();
    return whileVisible(store, drawArrivals);
  }, [chart, fleet, arrivals, plot, band, colours]);

  const boxes = episodeBoxes(episodes, plot, episodeEdge, !!fleet);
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
      <CrashMarks plot={plot} />
      <StepLines plot={plot} band={band} steps={chart.steps} />
      {fleet && <KeyLabels plot={plot} anchors={anchorsOf(fleet, plot, band)} />}
    </>
  );
});
