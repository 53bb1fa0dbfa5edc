import { memo, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { Trends } from '../../shared/alarm-queries.ts';
import type { Incident, Score } from '../../shared/tuning.ts';
import type { Series, WindowSpec } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { Pen, useMarkColours } from '../charts/canvas.ts';
import { type Plot, pointsOf, valuesOf } from '../charts/plot.ts';
import { PastReadout } from '../charts/readout.tsx';
import type { Range } from '../charts/scale.ts';
import { TimeChart } from '../charts/time-chart.tsx';
import { axisAround, type ValueAxis } from '../charts/value-axis.ts';
import { useLastKnown } from '../hooks/use-last-known.ts';
import { usePipeline } from '../pipeline/context.ts';
import { valueName } from '../pipeline/labels.tsx';
import { KEY_COLOUR_COUNT } from '../theme/colours.ts';
import type { WatchForm } from '../watches/watch-form.ts';
import { envelopeOf } from './envelope.ts';
import { type Limit, LimitLine } from './limit-lines.tsx';
import { pixelSpanOf, ScoreMarks } from './score-marks.tsx';
import { useAnswerAbout } from './use-score.ts';

const COLUMNS = 600;
/** More would bury the readings. */
const MAX_LIMITS = 6;

/** What the watch tests: a line for each of a few chosen keys, or else the least and greatest of all. */
export function useTested({ field, when }: WatchForm, window: WindowSpec) {
  const keys = window.only && window.only.length <= KEY_COLOUR_COUNT ? window.only : [null];
  // Without the draft's limit, so that a drag asks nothing anew.
  const watch = { name: 'tested', deadband: 0, hold: '0s', ...(when?.trim() ? { when } : { above: 0, value: field }) };
  const body = { watch: [watch], lines: keys.map((key) => ({ key, watch: watch.name })), columns: COLUMNS };
  const answer = useAnswerAbout<Trends>('trends', window, watch, body);
  const trends = answer.isCurrent ? answer.data : undefined;
  const series = useMemo(
    (): Series[] => trends?.lines.map((runs, at) => ({ key: keys[at] ?? null, band: 0, runs })) ?? [],
    [trends],
  );
  const { read } = usePipeline().info;
  return {
    answer,
    series,
    covered: trends?.covered,
    name: String(when ?? field ?? valueName(read.value) ?? 'the value'),
  };
}

const Lines = memo(function Lines({ plot, series }: { plot: Plot; series: Series[] }) {
  const colours = useMarkColours();
  const hasKeys = usePipeline().info.read.key !== null;
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const pen = new Pen(canvas.current!, plot);
    for (const { key, runs } of series) {
      for (const run of runs) {
        const points = pointsOf(plot, run);
        // One line through many keys would zigzag between them. Any two columns' width holds a whole column.
        const [top, bottom] = key === null && hasKeys ? envelopeOf(points, (2 * plot.width) / COLUMNS) : [];
        if (top && bottom) pen.area([...top, ...bottom.toReversed()].flat(), colours.bandFill(0), 0.18);
        for (const line of top && bottom ? [top.flat(), bottom.flat()] : [points])
          pen.line(line, colours.keyColour(key, 0), 1.2);
        pen.dot(points[0]!, points[1]!, 1, colours.keyColour(key, 0));
      }
    }
  }, [plot, series, colours, hasKeys]);
  return <canvas ref={canvas} />;
});

/** The axis is fitted again only for new values or a limit outside it, so that it holds still during a drag. */
function useAxis(series: Series[], limits: number[]): ValueAxis {
  const values = useMemo(() => series.flatMap(({ runs }) => valuesOf(runs)), [series]);
  const fit = () => ({ values, axis: axisAround(values, limits) });
  const [fitted, setFitted] = useState(fit);
  const [least, most] = fitted.axis.core;
  if (fitted.values !== values || limits.some((limit) => limit < least || limit > most)) {
    const next = fit();
    if (next.values !== fitted.values || JSON.stringify(next.axis) !== JSON.stringify(fitted.axis)) setFitted(next);
  }
  return fitted.axis;
}

interface Props {
  tested: ReturnType<typeof useTested>;
  limits: Limit[];
  score: Score | undefined;
  onMark(time: Range): void;
  onEdit(incident: Incident): void;
}

export function TuningChart({ tested: { series, covered, name }, limits: all, score, onMark, onEdit }: Props) {
  const { view, changeView } = useView();
  const { isTimed } = usePipeline();
  const [share, move] = useState<number | null>(null);
  const limits = all.slice(0, MAX_LIMITS);
  const [from, to] = view.zoom ?? [covered?.from ?? 0, covered?.to ?? 0];
  const time = useMemo((): Range => [from, Math.max(to, from + 1)], [from, to]);
  const isBlank = series.every(({ runs }) => runs.length === 0);
  const values = useAxis(
    series,
    limits.map(({ value }) => value),
  );
  // The incidents stay in sight while the sentence is incomplete.
  const shown = useLastKnown(score);
  return (
    <TimeChart
      {...{ time, values, isBlank }}
      band={null}
      keys={[]}
      timeKind={isTimed ? 'clock' : 'order'}
      cursor={{ share, move }}
      message={covered && isBlank && `No reading here has ${name}.`}
      layer={(plot) => <Lines {...{ plot, series }} />}
      subject={{
        name,
        overlay: (plot) => (
          <>
            {shown && !isBlank && <ScoreMarks plot={plot} score={shown} />}
            {!isBlank && limits.map((limit) => <LimitLine key={limit.id} {...{ plot, limit }} />)}
          </>
        ),
      }}
      readout={(at) => (
        <PastReadout lines={series} isTimed={isTimed} time={at} reachMs={(to - from) / COLUMNS} band={null} />
      )}
      onZoom={isBlank ? undefined : (zoom) => changeView({ zoom })}
      onSelect={onMark}
      onPick={(at, _y, plot) => {
        const picked = shown?.incidents.find((each) => {
          const { x, width } = pixelSpanOf(plot, each);
          return at >= x && at <= x + width;
        });
        if (picked) onEdit(picked);
      }}
    />
  );
}
