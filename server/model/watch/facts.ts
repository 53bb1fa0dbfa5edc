// From an episode's numbers to what events, alarms and windows say of it.

import { searchFor } from '../../../shared/alarm-link.ts';
import type { EpisodeEvent, EpisodeFacts } from '../../../shared/episode-event.ts';
import type { Episode, OpenEpisodes } from '../../../shared/status.ts';
import { kindOf, SEVERITIES, severityOf, testedBy } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { sum } from '../../base/arithmetic.ts';
import { addCount } from '../checkpoint.ts';
import type { KeyTable } from '../key-table.ts';
import { NONE } from './table.ts';
import type { Tracker } from './tracker.ts';

export const SHOWN_OPEN_EPISODES = 50;

/** An episode apart from its slot, without the cost of its texts. */
export const numbersOf = ({ table, watch }: Tracker, slot: number, partition: number) => ({
  watch,
  partition,
  key: table.key[slot]!,
  group: table.group[slot]!,
  band: table.band[slot]!,
  position: table.position[slot]!,
  part: table.part[slot]!,
  durationMs: table.durationMs[slot]!,
  value: table.value[slot]!,
  extreme: table.extreme[slot]!,
  limit: table.limit[slot]!,
});
export type EpisodeNumbers = ReturnType<typeof numbersOf>;

/** What gives those numbers their texts. */
export interface Names {
  pipeline: string;
  bands: string[];
  keys: KeyTable;
  groups: KeyTable;
}

const orNull = (number: number) => (Number.isFinite(number) ? number : null);

/** An episode is named after its opening reading, so that reading the source again gives the same name. */
export function factsOf(numbers: EpisodeNumbers, { pipeline, bands, keys, groups }: Names): EpisodeFacts {
  const { watch, partition, position, part, group, value } = numbers;
  const { name, band } = watch;
  const hasLimit = (band ?? watch.above ?? watch.below) !== undefined;
  return {
    id: `${pipeline}:${partition}:${position}${part > 0 ? `.${part}` : ''}${name === undefined ? '' : `:${name}`}`,
    watch: name ?? null,
    kind: kindOf(watch),
    severity: severityOf(watch),
    key: keys.textOf(numbers.key),
    group: group === NONE ? null : groups.textOf(group),
    band: (Array.isArray(band) ? bands[numbers.band] : band) ?? null,
    field: testedBy(watch),
    value: orNull(value),
    limit: hasLimit ? orNull(numbers.limit) : null,
    durationMs: numbers.durationMs,
    extreme: orNull(hasLimit ? numbers.extreme : value),
    partition,
  };
}

interface Occasion extends Pick<EpisodeEvent, 'reason' | 'offset' | 'revision'> {
  /** The episode's, or NaN. */
  start: number;
  pageUrl: string | undefined;
}

/** Without a reason, it is the event of its opening. */
export function eventOf(numbers: EpisodeNumbers, names: Names, occasion: Occasion): EpisodeEvent {
  const { reason, offset, revision, pageUrl } = occasion;
  const { pipeline } = names;
  const { id, ...facts } = factsOf(numbers, names);
  const start = orNull(occasion.start);
  const url = pageUrl ? `${pageUrl}?${searchFor(pipeline, { ...facts, start })}` : null;
  return { id, event: reason ? 'closed' : 'opened', reason, pipeline, ...facts, start, offset, revision, url };
}

/** What a watch's figures are listed under. */
export const listedName = ({ name = '' }: Watch): string => name;

export const worstFirst = (one: Pick<Episode, 'severity' | 'durationMs'>, other: typeof one): number =>
  SEVERITIES.indexOf(one.severity) - SEVERITIES.indexOf(other.severity) || other.durationMs - one.durationMs;

export function mergeOpenEpisodes(list: OpenEpisodes[]): OpenEpisodes {
  const byWatch = {};
  for (const each of list) for (const [name, count] of Object.entries(each.byWatch)) addCount(byWatch, name, count);
  const forgotten = sum(list.map((each) => each.forgotten));
  return {
    count: sum(list.map(({ count }) => count)),
    byWatch,
    longest: list
      .flatMap(({ longest }) => longest)
      .sort(worstFirst)
      .slice(0, SHOWN_OPEN_EPISODES),
    digest: sum(list.map(({ digest }) => digest)) | 0,
    forgotten,
    limitReached: forgotten > 0,
  };
}
