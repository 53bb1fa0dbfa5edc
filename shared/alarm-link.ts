import type { EpisodeEvent } from './episode-event.ts';
import { HOUR_MS, MINUTE_MS } from './time-units.ts';

type Linked = Pick<EpisodeEvent, 'key' | 'group' | 'start' | 'durationMs'> &
  Partial<Pick<EpisodeEvent, 'watch' | 'kind' | 'field'>>;

/** From before an episode to after it, so that the change can be seen. Null where the readings carry no time. */
export function rangeAround({ start, durationMs }: Linked): [from: number, to: number] | null {
  const margin = Math.min(Math.max(durationMs, MINUTE_MS), 12 * HOUR_MS);
  return start === null ? null : [Math.floor(start - margin), Math.ceil(start + durationMs + margin)];
}

/** The watch that needs a chart of its own: those of the bands show neither another field nor a limit. */
export const chartedWatchOf = ({ watch, kind, field }: Linked): string | null =>
  field != null || kind === 'above' || kind === 'below' ? (watch ?? '') : null;

/** The query of the page's address that shows an episode's key around its time. */
export function searchFor(pipeline: string, episode: Linked): string {
  const [from, to] = rangeAround(episode) ?? [];
  const { group, key } = episode;
  const watch = chartedWatchOf(episode);
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries({ pipeline, group, from, to, key, watch }))
    if (value != null) search.append(name, String(value));
  return String(search);
}
