import { useCallback, useMemo } from 'react';
import type { Density } from '../../shared/fleet.ts';
import type { Chart, EpisodeRow, Series, WindowSpec } from '../../shared/window.ts';
import { edgesOf } from '../charts/density.ts';
import type { ValueAxis } from '../charts/value-axis.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, unlessEqual, useLive } from '../connection/use-live.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useDraft } from '../rule/use-draft.ts';
import { useAnswer, useWindows, type WindowAnswer } from '../window/use-window.ts';
import { type AlarmSpan, alarmedKeys, aroundAlarms, densityNote, MAX_NAMED, openAlarms } from './alarmed-keys.ts';

const CELL_PIXELS = 4;
/** Of the range: how much of a key's line is drawn before and after an alarm. */
const MARGIN_SHARE = 1 / 16;
const NO_SERIES: Series[] = [];
/** Each past threshold adds a row to the density, and the server limits the number of rows. */
const MAX_THRESHOLDS = 32;

/** What is drawn in place of the one series that a chart has for many keys. */
interface Fleet {
  /** Undefined until it has been counted. */
  density: Density | undefined;
  /** Of the keys that raised an alarm, around those times. */
  lines: Series[];
  /** Pinned to the chart's readings. */
  window: WindowSpec;
  note: string;
  /** Why there is no density. */
  message: string | undefined;
}

/** Undefined if the chart has a line for each key. `episodes` are those of its window. */
export function useFleet(
  { data, window: asked }: WindowAnswer<Chart>,
  values: ValueAxis,
  episodes: EpisodeRow[],
  pixels: number,
): Fleet | undefined {
  const { store, info, group, isReadable, keyColours } = usePipeline();
  const { chosenKeys } = useWindows();
  const { hasChanges } = useDraft();
  const chart = data?.series.some(({ key }) => key === null) ? data : undefined;
  const window = asked ?? chosenKeys;
  const same = useMemo(() => chart && { pin: chart.covered.pin, partial: chart.covered.partial }, [chart]);

  // A short window finds no alarm whose hold began before it, so the open ones are added. They are not a draft's.
  const until = hasChanges ? null : chart?.covered.to;
  const selectAlarmed = useCallback(
    (from: LiveStore, previous?: { named: string[]; spans: AlarmSpan[]; count: number }) => {
      const open = until == null ? [] : openAlarms(from, group).filter(({ start }) => start <= until);
      const keys = chart ? alarmedKeys([...episodes, ...open]) : [];
      const named = unlessEqual(keys.slice(0, MAX_NAMED).sort(), previous?.named);
      const spans = [
        ...episodes.map(({ key, start, end, open }): AlarmSpan => [key, start, open ? null : end]),
        ...open.map(({ key, start }): AlarmSpan => [key, start, null]),
      ];
      return unlessEqual({ named, spans: spans.filter(([key]) => named.includes(key)), count: keys.length }, previous);
    },
    [chart, episodes, group, until],
  );
  const { named, spans, count } = useLive(store, selectAlarmed, 10 * TEXT_INTERVAL_MS);

  const grid = useMemo(() => {
    if (!chart) return null;
    const thresholds = chart.steps.flatMap((step) => step.thresholds).slice(-MAX_THRESHOLDS);
    return { ...same, edges: edgesOf(values, thresholds), columns: Math.min(Math.round(pixels / CELL_PIXELS), 400) };
  }, [chart, same, values, pixels]);
  const chosen = useMemo(
    () => (same && named.length > 0 ? { ...same, only: named, columns: Math.round(pixels / 2) } : null),
    [same, named, pixels],
  );
  const query = { pipeline: info.name, window, isReadable };
  const counted = useAnswer<Density>({ ...query, path: 'density', details: grid });
  const drawn = useAnswer<Chart>({ ...query, path: 'chart', details: chosen });
  const density = counted.isCurrent ? counted.data : undefined;
  const whole = (chosen && drawn.isCurrent && drawn.data?.series) || NO_SERIES;
  const message = counted.error ?? (!density && counted.progress ? 'Counting the readings…' : undefined);

  return useMemo(() => {
    if (!chart) return undefined;
    const lines = aroundAlarms(whole, spans, (chart.covered.to! - chart.covered.from!) * MARGIN_SHARE);
    const keys = [...new Set(lines.map(({ key }) => key!))];
    keyColours.separate(keys);
    const note = densityNote(keys.length, count > MAX_NAMED ? count : keys.length);
    return { density, lines, window: { ...window, ...same }, note, message };
  }, [chart, same, density, whole, spans, window, count, message, keyColours]);
}
