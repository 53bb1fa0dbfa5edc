import type { Pace } from '../../../shared/fleet.ts';
import type { HistorySnapshot } from '../history.ts';
import type { Window } from '../window.ts';
import { percentileOf } from './distribution.ts';
import type { KeyStats } from './key-stats.ts';
import { keyListOf } from './keys.ts';

/** Without the longest, if there are others, so that one outage does not make a key seem slow. */
function meanInterval(stats: KeyStats, id: number): number {
  const intervals = stats.statOf(id, 'count') - 1;
  const spanMs = stats.statOf(id, 'lastSeen') - stats.statOf(id, 'firstSeen');
  return intervals > 1 ? (spanMs - stats.statOf(id, 'longestInterval')) / (intervals - 1) : spanMs;
}

/** The median over some keys of each one's mean interval. */
export function paceOf(stats: KeyStats, ids: number[]): number | null {
  const repeated = ids.filter((id) => stats.statOf(id, 'count') > 1);
  const means = Float64Array.from(repeated, (id) => meanInterval(stats, id)).sort();
  return means.length > 0 ? percentileOf(means, 50) : null;
}

export async function pace(window: Window, history: HistorySnapshot, signal: AbortSignal): Promise<Pace> {
  const { covered } = window;
  if (!covered.timed) return { intervalMs: null, covered };
  const { ids, stats } = await keyListOf(window, history, signal);
  return { intervalMs: paceOf(stats, ids), covered };
}
