// The episodes of a rule's watches in a window: their counts, a page of them, and all.

import type { EpisodeEvent } from '../../../shared/episode-event.ts';
import { previewedWatchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import type { EpisodeCounts, EpisodePage, EpisodeRow } from '../../../shared/window.ts';
import { sum } from '../../base/arithmetic.ts';
import { Top } from '../../base/top.ts';
import type { Plan } from '../../model/plan.ts';
import type { CompiledRule } from '../../model/route.ts';
import { eventOf, factsOf, listedName, type Names } from '../../model/watch/facts.ts';
import type { Window } from '../window.ts';
import type { Query } from './query.ts';
import { type Collector, type Found, WindowEpisodes } from './window-episodes.ts';

/** Episodes end in another order than they begin. A download is sorted by their start, so many at a time. */
const SORTED_EPISODES = 200_000;

const ANY = { durationMs: Number.NEGATIVE_INFINITY, start: Number.NEGATIVE_INFINITY };
/** For a collector that only listens. */
export const TAKES_NONE: Collector = { least: { durationMs: Number.POSITIVE_INFINITY, start: 0 }, add() {} };

const namesIn = ({ keys }: Window, { rule }: CompiledRule, pipeline: string): Names => ({
  pipeline,
  bands: rule.bands,
  keys,
  groups: keys,
});

function rowOf(found: Found, window: Window, names: Names): EpisodeRow {
  const goesOn = found.open && window.facts.goesOn;
  return { ...factsOf(found, names), start: found.start, end: found.end, open: found.open && !goesOn, goesOn };
}

/** Marks the silence for which a key was retired, and its other episodes that were open then and never went on. */
function withRetirement(row: EpisodeRow, retired: Query['retired']): EpisodeRow {
  const silence = retired?.get(row.key);
  if (!silence) return row;
  const wasOpen = row.kind === 'silent' ? row.start === silence.start : row.open && row.end <= silence.start;
  return wasOpen ? { ...row, retiredAt: silence.start + silence.durationMs } : row;
}

const byStart = (one: Found, other: Found) =>
  one.start - other.start || one.partition - other.partition || one.position - other.position || one.part - other.part;

type WatchCounts = EpisodeCounts['byWatch'][string];

function totalOf(watches: Watch[], counts: WatchCounts[]): EpisodeCounts {
  const own = counts.map(({ count, longestMs, keys }, at) => [listedName(watches[at]!), { count, longestMs, keys }]);
  return {
    count: sum(counts.map(({ count }) => count)),
    longestMs: Math.max(0, ...counts.map(({ longestMs }) => longestMs)),
    byWatch: Object.fromEntries(own),
  };
}

const eventTakersOf = ({ shown }: Plan) =>
  shown.outputs.flatMap(({ takes }, output) => (takes.includes('episodes') ? output : []));

/** With the number of events that each output would take, beside `eventTakersOf`. */
async function countWatch(
  window: Window,
  rule: CompiledRule,
  watch: Watch,
  plan: Plan,
  revision: number,
  signal: AbortSignal,
) {
  const { conditions } = window.stores.cache.derived;
  const names = namesIn(window, rule, plan.name);
  const takers = eventTakersOf(plan);
  const taken = takers.map(() => 0);
  const onEvent: Collector['onEvent'] = (found, offset, reason) => {
    const start = window.covered.timed ? found.start : Number.NaN;
    const event: EpisodeEvent = eventOf(found, names, { start, reason, offset, revision, pageUrl: plan.pageUrl });
    for (const [at, output] of takers.entries())
      if (conditions.has(output)) taken[at]! += conditions.testEvents(output, [event])[0]!;
  };
  const isTested = rule.rule.watch !== undefined && takers.some((output) => conditions.has(output));
  const collector = isTested ? { ...TAKES_NONE, onEvent } : undefined;
  const { count, longestMs, keys, events } = await new WindowEpisodes(window, rule, watch, collector).finish(signal);
  return { count, longestMs, keys, taken: takers.map((output, at) => (conditions.has(output) ? taken[at]! : events)) };
}

/** Whether its episodes can depend on the thresholds. */
const usesBands = ({ band, when = '', unless = '' }: Watch) => band !== undefined || /band/.test(when + unless);

/** With the number of events that each output would take, by its index. A rule without a watch gives none. */
export async function countEpisodes(
  window: Window,
  rule: CompiledRule,
  plan: Plan,
  revision: number,
  signal: AbortSignal,
) {
  const watches = previewedWatchesOf(rule.rule);
  const isAboutRevisions = plan.shown.outputs.some(({ where = '' }) => where.includes('revision'));
  const counts: Awaited<ReturnType<typeof countWatch>>[] = [];
  for (const watch of watches) {
    const count = () => countWatch(window, rule, watch, plan, revision, signal);
    // A draft mostly changes one watch, or the thresholds, and the others' counts are known from the rule in force.
    const isShared = !usesBands(watch) && !isAboutRevisions;
    counts.push(
      await (isShared ? window.remember(`watch ${listedName(watch)}`, JSON.stringify(watch), count) : count()),
    );
  }
  const takenBy = (at: number) => (rule.rule.watch ? sum(counts.map(({ taken }) => taken[at]!)) : 0);
  const { byWatch, ...episodes } = totalOf(watches, counts);
  return { episodes, byWatch, events: new Map(eventTakersOf(plan).map((output, at) => [output, takenBy(at)])) };
}

export async function episodePage(
  window: Window,
  rule: CompiledRule,
  { pipeline, revision, take, retired }: { pipeline: string; revision: number; take: number } & Pick<Query, 'retired'>,
  signal: AbortSignal,
): Promise<EpisodePage> {
  const top = new Top<Found>(take, (one, other) => other.durationMs - one.durationMs || byStart(other, one));
  const least = { ...ANY };
  const add = (found: Found) => {
    top.add(found);
    if (top.worst) [least.durationMs, least.start] = [top.worst.durationMs, top.worst.start];
  };
  const watches = previewedWatchesOf(rule.rule);
  const counts: WatchCounts[] = [];
  let oddTimes = 0;
  for (const watch of watches) {
    const { count, longestMs, keys, clocks } = await new WindowEpisodes(window, rule, watch, { least, add }).finish(
      signal,
    );
    counts.push({ count, longestMs, keys });
    // A `silent` watch also passes over those of the keys that the window leaves out.
    oddTimes = counts.length === 1 ? clocks.own.oddTimes : Math.min(oddTimes, clocks.own.oddTimes);
  }
  const names = namesIn(window, rule, pipeline);
  const newestFirst = top.best().toSorted((one, other) => byStart(other, one));
  const rows = newestFirst.map((found) => withRetirement(rowOf(found, window, names), retired));
  const keysSpread = await window.areKeysSpread(signal);
  return { ...totalOf(watches, counts), oddTimes, rows, keysSpread, revision, covered: window.covered };
}

export async function* allEpisodes(window: Window, rule: CompiledRule, pipeline: string, signal: AbortSignal) {
  const names = namesIn(window, rule, pipeline);
  const ended: Found[] = [];
  const take = () =>
    ended
      .splice(0)
      .sort(byStart)
      .map((found) => rowOf(found, window, names));
  for (const watch of previewedWatchesOf(rule.rule)) {
    const episodes = new WindowEpisodes(window, rule, watch, { least: ANY, add: (found) => void ended.push(found) });
    for await (const _ of episodes.track(signal)) if (ended.length >= SORTED_EPISODES) yield take();
  }
  yield take();
}
