import { type Incident, MAX_LISTED_FALSE_ALARMS, type Score } from '../../../shared/tuning.ts';
import { holdMsOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { Top } from '../../base/top.ts';
import type { CompiledRule } from '../../model/route.ts';
import { TAKES_NONE } from '../queries/episodes.ts';
import { type Collector, WindowEpisodes } from '../queries/window-episodes.ts';
import type { Window } from '../window.ts';
import { Incidents, Tally } from './tally.ts';

/** Runs a watch with the episode machine, and tells of each alarm when it starts to count. */
export async function forEachAlarm(
  window: Window,
  rule: CompiledRule,
  watch: Watch,
  signal: AbortSignal,
  visit: (key: number, at: number) => void,
): Promise<void> {
  // A silence counts when its time is up, and the reading that reveals this may come much later.
  const silentMs = watch.silent === undefined ? undefined : holdMsOf(watch);
  const onEvent: Collector['onEvent'] = ({ key, start, end }, _offset, reason) => {
    if (!reason) visit(key, silentMs === undefined ? end : start + silentMs);
  };
  await new WindowEpisodes(window, rule, watch, { ...TAKES_NONE, onEvent }).finish(signal);
}

export async function score(
  window: Window,
  rule: CompiledRule,
  { watch, incidents: all = [] }: { watch: Watch; incidents?: Incident[] },
  signal: AbortSignal,
): Promise<Score> {
  const incidents = await Incidents.in(window, all, signal);
  const tally = new Tally(incidents);
  const first = new Top<{ key: number; at: number }>(MAX_LISTED_FALSE_ALARMS, (one, other) => one.at - other.at);
  await forEachAlarm(window, rule, watch, signal, (key, at) => tally.add(key, at) && first.add({ key, at }));
  return {
    ...tally.figures(),
    incidents: incidents.list.map((each, index) => ({ ...each, caughtAt: tally.caught.get(index) ?? null })),
    outside: all.length - incidents.list.length,
    falseAlarmRows: first.best().map(({ key, at }) => ({ key: window.keys.textOf(key), at })),
    covered: window.covered,
  };
}
