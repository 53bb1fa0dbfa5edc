import type { EpisodeEvent } from './episode-event.ts';
import { HOUR_MS } from './time-units.ts';

type Linked = Pick<EpisodeEvent, 'key' | 'group' | 'start' | 'durationMs'> &
  Partial<Pick<EpisodeEvent, 'watch' | 'kind' | 'field'>>;

/** From before an episode to after it, so that the change can be seen. Null where the readings carry no time. */
export function rangeAround({ start, durationMs }: Linked): [from: number, to: number] | null {
  const margin = Math.min(Math.max(durationMs, HOUR_MS / 60), 12 * HOUR_MS);
  return start === null ? null : [Math.floor(start - margin), Math.ceil(start + durationMs + margin)];
}

/** The query of the page's address that shows an episode's key around its time. */
export function searchFor(pipeline: string, episode: Linked): string {
  const [from, to] = rangeAround(episode) ?? [];
  const { group, key, kind, field } = episode;
  // The charts of the bands show neither another field nor a limit that is no threshold.
  const watch = field != null || kind === 'above' || kind === 'below' ? (episode.watch ?? '') : null;
  const given = Object.entries({ pipeline, group, from, to, key, watch });
  return String(
    new URLSearchParams(
      given.flatMap(([name, value]): [string, string][] => (value == null ? [] : [[name, String(value)]])),
    ),
  );
}
