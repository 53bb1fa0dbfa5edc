// The rows of the timeline: a window's episodes, with the open alarms laid over them.
import { type AlarmState, stateOf } from '../../shared/alarm-state.ts';
import type { AlarmList } from '../../shared/alarms.ts';
import type { Episode } from '../../shared/status.ts';
import type { EpisodeRow } from '../../shared/window.ts';
import type { Range } from '../charts/scale.ts';

export interface Bar {
  episode: Episode & { end?: number };
  start: number;
  /** Null while it is open. */
  end: number | null;
  /** Of a closed one, its severity. */
  state: AlarmState;
  /** Open in the window only, as when its watch was added less than a hold ago. */
  isPending?: boolean;
}

/** One key under one watch. */
interface Lane {
  id: string;
  bars: Bar[];
}

const laneOf = ({ key, watch }: Episode) => JSON.stringify([key, watch]);

/** The lanes that have an alarm, or have had one that the window still calls open. */
export function alarmedAfter(before: Set<string>, alarms: Episode[], rows: EpisodeRow[]): Set<string> {
  const stillShown = rows.filter(({ open }) => open).map(laneOf);
  return new Set([...alarms.map(laneOf), ...stillShown.filter((id) => before.has(id))]);
}

/** What is known of the keys beside their episodes. */
export interface Seen {
  alarmed: Set<string>;
  /** By key: how far its clock is behind. */
  slowMs: Map<string, number>;
}

/** How far an open episode's bar lies from its key's own times: later for a slow clock, and never past `latest`. */
export const shiftOf = ({ key, start, durationMs }: Episode, { slowMs }: Seen, latest: number): number =>
  Math.min(slowMs.get(key) ?? 0, latest - start - durationMs);

/**
 * Those with an open alarm come first, in the order of their list, and then those that closed last. Where the list is
 * whole, an alarm that has left it has closed, though the window may not know that yet. What ended before `from` is left out.
 */
export function lanesOf(
  { alarms, open: openCount }: Pick<AlarmList, 'alarms'> & { open?: number },
  rows: EpisodeRow[],
  seen: Seen,
  [from, to]: Range,
  isTimed: boolean,
): Lane[] {
  const lanes = new Map<string, Bar[]>();
  const open = new Map(alarms.map((alarm) => [laneOf(alarm), alarm]));
  const isWhole = alarms.length === openCount;
  const shift = (episode: Episode) => (isTimed ? shiftOf(episode, seen, to) : 0);
  // An open alarm's own start is used, as it may lie before the window. Without times, only the window has its row.
  for (const [id, alarm] of open)
    lanes.set(
      id,
      isTimed ? [{ episode: alarm, start: alarm.start + shift(alarm), end: null, state: stateOf(alarm) }] : [],
    );
  for (const row of rows.toSorted((one, other) => other.end - one.end)) {
    const id = laneOf(row);
    const alarm = open.get(id);
    const isSame = alarm && (isTimed ? row.start >= alarm.start || row.end > alarm.start : row.open);
    const end = Math.min(row.end, row.retiredAt ?? row.end);
    // A new watch's alarm begins later than the fault that it is about.
    if (isSame && isTimed && row.open) lanes.get(id)![0]!.start = Math.min(alarm.start, row.start) + shift(alarm);
    if (end < from || (isSame && isTimed)) continue;
    const hasClosed = isWhole && seen.alarmed.has(id);
    const isOpen = isSame || (row.open && row.retiredAt === undefined && !alarm && !hasClosed);
    const state = isSame ? stateOf(alarm) : row.severity;
    const isPending = isOpen && !isSame && isWhole;
    const span = isOpen ? { start: row.start + shift(row), end: null } : { start: row.start, end };
    const bar = { episode: { ...row, open: !!isOpen }, ...span, state, isPending };
    lanes.set(id, [...(lanes.get(id) ?? []), bar]);
  }
  return [...lanes].flatMap(([id, bars]) => (bars.length > 0 ? { id, bars } : []));
}
