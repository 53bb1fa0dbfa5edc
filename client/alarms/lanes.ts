// The rows of the timeline: a window's episodes, with the open alarms laid over them.
import { type AlarmState, stateOf } from '../../shared/alarm-state.ts';
import type { Alarm } from '../../shared/alarms.ts';
import type { Episode } from '../../shared/status.ts';
import type { EpisodeRow } from '../../shared/window.ts';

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

/** Where an open alarm's bar begins. That of a key whose clock is fast is moved back, so that it ends by `latest`. */
export const startOf = ({ start, durationMs }: Alarm, latest: number): number =>
  start + durationMs > latest ? latest - durationMs : start;

export const laneOf = ({ key, watch }: Episode) => JSON.stringify([key, watch]);

/**
 * Those with an open alarm come first, in the order of `alarms`, and then those that closed last. `seenOpen` is given if
 * `alarms` has all that are open, and has the lanes that it had before: the window may not know yet that those have closed.
 * What ended before `from` is left out.
 */
export function lanesOf(
  alarms: Alarm[],
  seenOpen: Set<string> | undefined,
  rows: EpisodeRow[],
  from: number,
  isTimed: boolean,
  latest = Number.POSITIVE_INFINITY,
): Lane[] {
  const lanes = new Map<string, Bar[]>();
  const open = new Map(alarms.map((alarm) => [laneOf(alarm), alarm]));
  // An open alarm's own start is used, as it may lie before the window. Without times, only the window has its row.
  for (const [id, alarm] of open)
    lanes.set(id, isTimed ? [{ episode: alarm, start: startOf(alarm, latest), end: null, state: stateOf(alarm) }] : []);
  for (const row of rows.toSorted((one, other) => other.end - one.end)) {
    const id = laneOf(row);
    const alarm = open.get(id);
    const isSame = alarm && (isTimed ? row.start >= alarm.start || row.end > alarm.start : row.open);
    const end = Math.min(row.end, row.retiredAt ?? row.end);
    // A new watch's alarm begins later than the fault that it is about.
    if (isSame && isTimed && row.open) lanes.get(id)![0]!.start = Math.min(lanes.get(id)![0]!.start, row.start);
    if (end < from || (isSame && isTimed)) continue;
    const isOpen = isSame || (row.open && row.retiredAt === undefined && !alarm && !seenOpen?.has(id));
    const state = isSame ? stateOf(alarm) : row.severity;
    const isPending = isOpen && !isSame && seenOpen !== undefined;
    const bar = { episode: { ...row, open: !!isOpen }, start: row.start, end: isOpen ? null : end, state, isPending };
    lanes.set(id, [...(lanes.get(id) ?? []), bar]);
  }
  return [...lanes].flatMap(([id, bars]) => (bars.length > 0 ? { id, bars } : []));
}
