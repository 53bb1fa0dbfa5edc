import { useCallback, useMemo } from 'react';
import { formatDuration } from '../../shared/format.ts';
import { NEWEST_COUNT, type Reading } from '../../shared/protocol.ts';
import type { Chart, EpisodePage, EpisodeRow } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { type Arrivals, episodeAt, episodeBoxes, hasBars, PastLayer } from '../charts/past-layer.tsx';
import { type Plot, valuesOf } from '../charts/plot.ts';
import { DensityReadout, PastReadout } from '../charts/readout.tsx';
import { clamp, type Range } from '../charts/scale.ts';
import { TimeChart } from '../charts/time-chart.tsx';
import { axisAround, breaksOf, SQUEEZED_NOTE } from '../charts/value-axis.ts';
import { type LiveStore, newestIn } from '../connection/live-store.ts';
import { LIST_INTERVAL_MS, unlessEqual, useLive } from '../connection/use-live.ts';
import { zoomAround } from '../episodes/episode-table.tsx';
import { useFrozen } from '../hooks/use-frozen.ts';
import { usePipeline } from '../pipeline/context.ts';
import { ReadingsTable } from '../records/readings-table.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { bandColour } from '../theme/colours.ts';
import { pinnedWindow } from '../window/download-button.tsx';
import { useWindow } from '../window/use-window.ts';
import { WindowNote } from '../window/window-note.tsx';
import { BandFigures, BandGrid } from './band-grid.tsx';
import { useFleet } from './use-fleet.ts';

const NO_EPISODES: EpisodeRow[] = [];
const NO_READINGS: Reading[] = [];

const pixelMs = ({ time, width }: Plot) => (time[1] - time[0]) / width;

function outlineOf(chart: Chart | undefined, zoom: Range | null) {
  const values = chart?.series.flatMap(({ runs }) => valuesOf(runs)) ?? [];
  const [from, to] = [chart?.covered.from ?? 0, chart?.covered.to ?? 0];
  // So that the first and the last reading are not cut in half.
  const margin = (to - from) / 200 || 1;
  return {
    time: zoom ?? ([from - margin, to + margin] as Range),
    values: axisAround(values, chart?.steps.flatMap((step) => step.thresholds) ?? []),
    keys: [...new Set(chart?.series.flatMap(({ key }) => key ?? []))],
  };
}

interface Props {
  isPaused: boolean;
  /** Under Live: how far back the window reaches, and where its newest readings come from. */
  live?: { spanMs: number | undefined; store: LiveStore };
}

/** A window of the source, on the readings' own time and on the side that each was sent to. */
export function PastBands({ isPaused, live }: Props) {
  const { view, changeView } = useView();
  const { rule, keyColours, isReadable } = usePipeline();
  const { drafted, changes, hasChanges, dragging } = useDraft();
  const { together, zoom } = view;
  const size = useMemo(() => ({ columns: clamp(Math.round(innerWidth / (together ? 1 : 2)), 300, 2000) }), [together]);
  const answer = useWindow<Chart>('chart', size, { takesPartial: true });
  const shown = useFrozen(answer, dragging);
  const chart = shown.data;
  const isPartial = chart?.covered.partial;
  const { watch } = drafted;
  const found = useWindow<EpisodePage>('episodes', watch ? changes : null).data;
  const liveStore = live?.store;
  const arrivals = useMemo(
    (): Arrivals | undefined => chart && liveStore && { store: liveStore, since: liveStore.now, only: view.keys },
    [chart, liveStore, view.keys],
  );
  const episodes = (watch && found?.rows) || NO_EPISODES;
  // An alarm of another kind than `band` belongs to no one chart, and is marked on all.
  const byBand = useMemo(
    () => rule.bands.map((name) => episodes.filter(({ band }) => band === null || band === name)),
    [rule.bands, episodes],
  );
  const watchedBands = new Set(episodes.map(({ band }) => band));
  const watched = watchedBands.size === 1 ? rule.bands.indexOf(episodes[0]!.band ?? '') : -1;
  const episodeColour = hasChanges
    ? 'var(--draft)'
    : watched < 0
      ? 'var(--caution)'
      : bandColour(watched, rule.bands.length);

  const { time, values, keys } = useMemo(() => {
    const outline = outlineOf(chart, zoom);
    keyColours.separate(outline.keys);
    return outline;
  }, [chart, zoom, keyColours]);

  const fleet = useFleet(shown, values, episodes, size.columns);
  const lines = fleet?.lines ?? chart?.series ?? [];

  const endsNow = !!live?.spanMs && Math.abs(live.store.now - (chart?.covered.to ?? 0)) < live.spanMs / 4;
  const episodeEdge = watched === 0 ? 'top' : 'bottom';
  const zoomToEpisode = (marked: EpisodeRow[]) => (x: number, y: number, plot: Plot) => {
    const episode = episodeAt(episodeBoxes(marked, plot, episodeEdge, !!fleet), x, y);
    if (episode) changeView({ zoom: zoomAround(episode, found!.covered) });
  };
  const whyEmpty = (band: number | null) => {
    if (!chart) return answer.error ?? (isReadable ? 'Reading the source…' : 'There is nothing to read yet.');
    if (chart.series.length === 0 && !isPartial) return 'No readings in this range. Choose a wider one, or other keys.';
    if (fleet?.message) return fleet.message;
    return (
      band !== null &&
      !chart.series.some((series) => series.band === band) &&
      `No reading of ${isPartial ? 'the part read so far' : 'this range'} went to this band.`
    );
  };

  return (
    <BandGrid
      isPaused={isPaused}
      caption={
        <>
          {live && `The ${live.spanMs ? `last ${formatDuration(live.spanMs)}` : 'newest readings'}, live. `}
          <WindowNote answer={shown} omitsTimes={endsNow} rejected={chart?.totals.rejected}>
            {fleet && `${fleet.note} `}
            {breaksOf(values).length > 0 && `${SQUEEZED_NOTE} `}
            {episodes.length > 0 &&
              `${hasBars(episodes, !!fleet) ? 'Bars' : 'Shaded times'} are alarms; click one to see it. `}
            Drag to zoom.
          </WindowNote>
        </>
      }
      figures={(band) => (
        <BandFigures
          band={rule.bands[band]!}
          totals={chart?.totals}
          window={pinnedWindow(shown)}
          isPartial={isPartial}
        />
      )}
      readings={(band) =>
        chart && arrivals ? (
          <FollowedReadings {...{ chart, arrivals, band }} />
        ) : (
          <ReadingsTable readings={chart?.newest[band] ?? NO_READINGS} isTimed={chart?.covered.timed} band={band} />
        )
      }
      chart={(band, cursor) => {
        const marked = band === null ? episodes : byBand[band]!;
        return (
          <TimeChart
            band={band}
            timeKind={chart?.covered.timed === false ? 'order' : 'clock'}
            {...{ time, values, keys, cursor }}
            isBlank={!chart?.series.length && !zoom}
            message={whyEmpty(band)}
            layer={(plot) =>
              chart && (
                <PastLayer {...{ chart, fleet, arrivals, plot, band, episodeEdge, episodeColour }} episodes={marked} />
              )
            }
            readout={(at, plot, height) =>
              fleet?.density && height !== null ? (
                <DensityReadout density={fleet.density} window={fleet.window} time={at} {...{ values, height, band }} />
              ) : (
                <PastReadout
                  {...{ lines, band }}
                  isTimed={!!chart?.covered.timed}
                  time={at}
                  reachMs={4 * pixelMs(plot)}
                />
              )
            }
            onZoom={(range) => changeView({ zoom: range })}
            onPick={marked.length > 0 ? zoomToEpisode(marked) : undefined}
          />
        );
      }}
    />
  );
}

/** A chart's newest readings, under those that have arrived since it was read. */
function FollowedReadings({ chart, arrivals, band }: { chart: Chart; arrivals: Arrivals; band: number }) {
  const { store, only } = arrivals;
  const select = useCallback(
    ({ view }: LiveStore, previous?: Reading[]) => {
      const read = chart.newest[band] ?? NO_READINGS;
      const isNew = ({ key, time, at, partition, offset }: Reading) =>
        (only.length === 0 || only.includes(key)) &&
        (time ?? at) > (chart.covered.to ?? 0) &&
        !read.some((other) => other.partition === partition && other.offset === offset);
      return unlessEqual([...newestIn(view, band).filter(isNew), ...read].slice(0, NEWEST_COUNT), previous);
    },
    [chart, only, band],
  );
  return <ReadingsTable readings={useLive(store, select, LIST_INTERVAL_MS)} band={band} />;
}
