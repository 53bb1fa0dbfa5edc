// What the timeline learns from one list of alarms, or one window, to the next.
import type { Episode } from '../../shared/status.ts';
import { MINUTE_MS } from '../../shared/time-units.ts';
import type { EpisodeRow } from '../../shared/window.ts';

/** A reading that is behind by less may only have been slow to arrive. */
const LEAST_SLOW_MS = 2 * MINUTE_MS;

export const laneOf = ({ key, watch }: Episode) => JSON.stringify([key, watch]);

interface OpenLane extends Pick<Episode, 'start' | 'durationMs'> {
  /** Whether it has been in a list of alarms. */
  hasAlarmed: boolean;
  /** How far its key's clock is known to be behind. */
  slowMs: number;
}

export interface Seen {
  /** The lanes that are open in the list or in the window. */
  lanes: Map<string, OpenLane>;
  /** The time of the newest reading. Undefined where an episode may lag it for another reason than its key's clock. */
  present?: number;
}

export const NOTHING_SEEN: Seen = { lanes: new Map() };

/**
 * The episode of a key whose clock is slow ends in the past, as does that of a key that has stopped sending. Only the
 * first still grows.
 */
export function seenAfter(before: Seen, alarms: Episode[], rows: EpisodeRow[], present?: number): Seen {
  const lanes = new Map<string, OpenLane>();
  const alarmed = new Set(alarms.map(laneOf));
  // Alarms come last, so that each replaces its row.
  for (const episode of [...rows.filter(({ open }) => open), ...alarms]) {
    const { start, durationMs } = episode;
    const id = laneOf(episode);
    const last = before.lanes.get(id);
    let slowMs = last?.slowMs ?? 0;
    if (last?.start === start && durationMs > last.durationMs && before.present !== undefined) {
      const behindMs = before.present - start - durationMs;
      slowMs = behindMs > LEAST_SLOW_MS ? behindMs : 0;
    }
    lanes.set(id, { start, durationMs, slowMs, hasAlarmed: alarmed.has(id) || !!last?.hasAlarmed });
  }
  return { lanes, present };
}
