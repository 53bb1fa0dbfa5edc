import { useCallback, useMemo } from 'react';
import { formatCount } from '../../shared/format.ts';
import { LIVE_SPAN_MS, MAX_LIVE_GROUPS, type Reading } from '../../shared/protocol.ts';
import { DEFAULT_WINDOW_READINGS } from '../../shared/read-defaults.ts';
import type { Status, Totals } from '../../shared/status.ts';
import type { WindowTotals } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { LiveLabels } from '../charts/live-labels.tsx';
import { LiveLayer } from '../charts/live-layer.tsx';
import { type KeyFilter, type LiveOutline, outlineSelector } from '../charts/live-outline.ts';
import { LIVE_AGES } from '../charts/plot.ts';
import { LiveReadout } from '../charts/readout.tsx';
import type { Range } from '../charts/scale.ts';
import { TimeChart } from '../charts/time-chart.tsx';
import { breaksOf, heightOf, SQUEEZED_NOTE } from '../charts/value-axis.ts';
import { type LiveStore, newestIn } from '../connection/live-store.ts';
import { LIST_INTERVAL_MS, TEXT_INTERVAL_MS, useLive, useStatus } from '../connection/use-live.ts';
import { useFrozen } from '../hooks/use-frozen.ts';
import { usePipeline } from '../pipeline/context.ts';
import { groupText } from '../pipeline/labels.tsx';
import { isDown } from '../pipeline/state-label.ts';
import { ReadingsTable } from '../records/readings-table.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { pinnedWindow } from '../window/download-button.tsx';
import { useWindow } from '../window/use-window.ts';
import { alarmedSelector, densityNote } from './alarmed-keys.ts';
import { BandFigures, BandGrid } from './band-grid.tsx';

const NO_READINGS: Totals = { in: 0, bands: {}, rejected: 0 };
const NO_KEYS: string[] = [];
/** Long, because a change of the named keys redraws the whole minute. */
const NAMED_INTERVAL_MS = 10 * TEXT_INTERVAL_MS;
/** How far above or below the pointer a reading may lie, for its key to be named. */
const REACH_PIXELS = 8;

const GROUP_NOTES = {
  whole: '',
  'since-chosen': `Over ${MAX_LIVE_GROUPS} groups came at once, so this one is charted from when it was chosen.`,
  none: `Only ${MAX_LIVE_GROUPS} groups can be charted live at this rate, and other pages have chosen as many. Choose a range.`,
};

const selectGroupNote = ({ view }: LiveStore) => GROUP_NOTES[view.group?.known ?? 'whole'];
const selectIsCapped = ({ view }: LiveStore) =>
  (view.status.rate?.in ?? 0) * (LIVE_SPAN_MS / 1000) > DEFAULT_WINDOW_READINGS;

interface Props {
  store: LiveStore;
  /** Paused or cut off, so the right edge is not "now". */
  isStill: boolean;
  isPaused: boolean;
}

/** The last minute, on arrival time. */
export function LiveBands({ store, isStill, isPaused }: Props) {
  const { view } = useView();
  const { rule, group, keyColours, isUp, isCounted, isReadable } = usePipeline();
  const only = useMemo(() => (view.keys.length ? new Set(view.keys) : null), [view.keys]);
  const selectOutline = useMemo(() => {
    const select = outlineSelector(only);
    return (from: LiveStore, previous?: LiveOutline) => {
      const outline = select(from, previous);
      if (outline !== previous && outline.keys) keyColours.separate(outline.keys);
      return outline;
    };
  }, [only, keyColours]);
  const outline = useLive(store, selectOutline, LIST_INTERVAL_MS);
  const isFleet = outline.keys === null;
  const selectNamed = useMemo(() => (isFleet ? alarmedSelector(group) : () => NO_KEYS), [isFleet, group]);
  const named = useLive(store, selectNamed, NAMED_INTERVAL_MS);
  useMemo(() => keyColours.separate(named), [keyColours, named]);
  const values = useFrozen(outline.values, useDraft().dragging);
  const time = useMemo((): Range => (isStill ? [store.now - LIVE_SPAN_MS, store.now] : LIVE_AGES), [isStill, store]);
  const groupNote = useLive(store, selectGroupNote);
  const isCapped = useLive(store, selectIsCapped, TEXT_INTERVAL_MS);
  const answer = useWindow<WindowTotals>('totals');
  const totals = answer.data ?? (isCounted && isUp && !isReadable ? NO_READINGS : undefined);

  const sample = only
    ? 'Where too many came at once to draw each, the dots are a sample. Choose a range of the past to see them all.'
    : 'Where too many came at once to draw each, the area spans least to greatest, the line is the mean, and the rest is a sample.';
  const caption = [
    `The last minute${group === null ? '' : ` of ${groupText(group)}`}, as it arrived.`,
    groupNote,
    isFleet && densityNote(named.length),
    outline.sampled && sample,
    isCapped && `Figures cover the minute's newest ${formatCount(DEFAULT_WINDOW_READINGS)} readings.`,
    breaksOf(values).length > 0 && SQUEEZED_NOTE,
    outline.catchingUp && 'Grey marks catching up.',
  ];

  return (
    <BandGrid
      isPaused={isPaused}
      caption={caption.filter(Boolean).join(' ')}
      figures={(band) => <BandFigures band={rule.bands[band]!} totals={totals} window={pinnedWindow(answer)} />}
      readings={(band) => <LiveReadings {...{ store, band, only }} isSample={outline.sampled && !only} />}
      chart={(band, cursor) => {
        const isFilled = band === null ? outline.filled.includes(true) : outline.filled[band];
        return (
          <TimeChart
            band={band}
            timeKind={isStill ? 'clock' : 'age'}
            keys={outline.keys ?? named}
            {...{ time, values, cursor }}
            message={
              !isFilled &&
              !store.isBlank && (
                <WhyEmpty store={store} isNarrowed={!!only} othersFilled={outline.filled.includes(true)} />
              )
            }
            layer={(plot) => (
              <>
                <LiveLayer {...{ store, plot, band, only, named }} joins={!isFleet} />
                {named.length > 0 && <LiveLabels {...{ store, plot, band, named }} />}
              </>
            )}
            readout={(at, plot, height) => {
              const isNear = (value: number) =>
                height !== null && Math.abs(heightOf(values, value) - height) * plot.height <= REACH_PIXELS;
              return (
                <LiveReadout
                  {...{ store, band, only }}
                  ageMs={at - time[1]}
                  isPointedAt={isFleet ? isNear : undefined}
                />
              );
            }}
          />
        );
      }}
    />
  );
}

interface ReadingsProps {
  store: LiveStore;
  band: number;
  only: KeyFilter;
  /** Readings arrive too fast to list them all. */
  isSample: boolean;
}

function LiveReadings({ store, band, only, isSample }: ReadingsProps) {
  const select = useCallback(
    ({ view }: LiveStore, previous?: Reading[]) => {
      const readings = newestIn(view, band).filter(({ key }) => !only || only.has(key));
      const [first, firstBefore] = [readings[0], previous?.[0]];
      const isSame = first?.at === firstBefore?.at && first?.offset === firstBefore?.offset;
      // On a busy topic the chosen keys are seldom among the newest, and their last rows should stay.
      return previous && (isSame || (only && !first)) ? previous : readings;
    },
    [band, only],
  );
  return (
    <ReadingsTable readings={useLive(store, select, isSample ? TEXT_INTERVAL_MS : LIST_INTERVAL_MS)} band={band} />
  );
}

function whySilent({ state, totals, problem }: Status, source: string): string {
  if (state === 'starting') return `Opening ${source}…`;
  if (problem?.code === 'topic_missing') return `Waiting for the topic ${source} to be created.`;
  if (isDown(state)) return 'No readings can arrive until the pipeline runs again.';
  if (totals.in === 0)
    return `Connected, but nothing has come from ${source} yet. Readings appear as soon as they are written.`;
  if (totals.in === totals.rejected)
    return 'Every record so far was rejected. Click their count at the top to see why.';
  return `${state === 'finished' ? 'The source has ended' : 'No readings in the last minute'}. Choose All to see the past.`;
}

interface WhyEmptyProps {
  store: LiveStore;
  isNarrowed: boolean;
  othersFilled: boolean;
}

/** What a live chart says when it has nothing to draw. */
function WhyEmpty({ store, isNarrowed, othersFilled }: WhyEmptyProps) {
  const status = useStatus(store);
  if (othersFilled) return 'No reading fell in this band in the last minute.';
  if (isNarrowed) return 'None of the chosen keys was seen in the last minute. Choose a range to see their past.';
  if (store.view.group && status.totals.in > status.totals.rejected && !isDown(status.state))
    return 'This group has no live readings to show. Choose a range to see its past.';
  return whySilent(status, store.view.info.source.name);
}
