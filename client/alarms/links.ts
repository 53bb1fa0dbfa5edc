// Where a click on an alarm, a bar or a tile leads.
import { rangeAround, searchFor } from '../../shared/alarm-link.ts';
import type { Tile } from '../../shared/alarm-queries.ts';
import type { Episode } from '../../shared/status.ts';
import { HOUR_MS } from '../../shared/time-units.ts';
import { hasTimes, parseView, type View } from '../address/view.ts';
import type { Source } from './sources.tsx';

function chartOf({ name }: Source, episode: Parameters<typeof searchFor>[1]): Partial<View> {
  const { zone: _zone, together: _together, span: _span, ...view } = parseView(searchFor(name, episode));
  return view.zoom ? view : { ...view, preset: 'all' };
}

/** Early enough to show what came before an episode, also where it is short and its key's readings are far apart. */
export const beforeEpisode = ({ leadMs = 0 }: Source, episode: Episode): number =>
  Math.min(rangeAround(episode)![0], Math.floor(episode.start - leadMs));

export function chartOfEpisode(source: Source, episode: Episode & { end?: number }): Partial<View> {
  const { start, end, durationMs, open } = episode;
  if (!hasTimes(source.store.view.info)) {
    const view = chartOf(source, { ...episode, start: null });
    const margin = end === undefined ? 0 : Math.max(end - start, 10);
    return end === undefined ? view : { ...view, zoom: [Math.max(start - margin, 0), end + margin] };
  }
  const [from, last] = [beforeEpisode(source, episode), start + durationMs];
  // What follows an open alarm lies in the future, so there is only a little room for it.
  const to = Math.ceil(last + (open ? (last - from) / 20 : start - from));
  return { ...chartOf(source, episode), zoom: [from, to] };
}

/** The span before the key's last reading, and its silence since. `newest` is the time of the source's last reading. */
export function chartOfTile(
  source: Source,
  { key, lastSeen }: Tile,
  group: string | null,
  newest: number | null,
  spanMs: number | undefined,
): Partial<View> {
  const view = chartOf(source, { key, group, start: null, durationMs: 0 });
  if (spanMs === undefined || lastSeen === null || newest === null) return view;
  return { ...view, zoom: [lastSeen - spanMs, newest + Math.min(spanMs / 50, HOUR_MS)] };
}
