import { useMemo } from 'react';
import { ALARM_STATES, stateOf } from '../../shared/alarm-state.ts';
import type { Alarm, AlarmList, Mute, MuteList } from '../../shared/alarms.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { usePolled } from '../hooks/use-polled.ts';
import type { Source } from './sources.tsx';

/** However many are open, the page holds no more than this of each pipeline. */
export const MAX_LISTED = 100;
/** Values and durations change without a new version. */
const INTERVAL_MS = 3000;

export interface ListedAlarm {
  /** Unique among pipelines. */
  id: string;
  source: Source;
  alarm: Alarm;
}

export interface ListedMute {
  source: Source;
  mute: Mute;
}

/** When a request fails, it keeps the pipeline's previous list beside the error. */
interface Listing {
  list?: AlarmList;
  mutes?: Mute[];
  error?: string;
}

async function listingOf({ name, store, isLost }: Source, signal: AbortSignal, last: Listing = {}): Promise<Listing> {
  if (isLost || !store.view.status.counted) return { ...last, error: undefined };
  try {
    const list = await call<AlarmList>(pipelineUrl(name, `alarms?take=${MAX_LISTED}`), { signal });
    if (last.mutes && list.version && list.version === last.list?.version) return { list, mutes: last.mutes };
    return { list, ...(await call<MuteList>(pipelineUrl(name, 'mutes'), { signal })) };
  } catch (error) {
    return { ...last, error: (error as Error).message };
  }
}

/** As the server orders those of one pipeline. */
function byUrgency({ alarm: one }: ListedAlarm, { alarm: other }: ListedAlarm): number {
  const rankOf = (alarm: Alarm) =>
    Math.min(ALARM_STATES.indexOf(stateOf(alarm)), 2) * 2 + +(alarm.severity !== 'critical');
  return rankOf(one) - rankOf(other) || other.start - one.start;
}

const listedOf = (source: Source, list: AlarmList | undefined): ListedAlarm[] =>
  (list?.alarms ?? []).map((alarm) => ({ id: `${source.name} ${alarm.id}`, source, alarm }));

const mostUrgent = (alarms: ListedAlarm[]) => alarms.sort(byUrgency).slice(0, MAX_LISTED);

const versionOf = (sources: Source[]) =>
  sources.map(({ store: { view } }) => `${view.status.counted} ${view.status.alarms?.version}`).join();

/** The open alarms and the mutes of some pipelines. Nothing here waits for history. */
export function useAlarms(sources: Source[]) {
  const listings = usePolled<Map<string, Listing>>({
    key: sources,
    versionOf: () => versionOf(sources),
    intervalMs: INTERVAL_MS,
    async load(signal, previous) {
      const entryOf = async (source: Source) =>
        [source.name, await listingOf(source, signal, previous?.get(source.name))] as const;
      return new Map(await Promise.all(sources.map(entryOf)));
    },
  });
  return useMemo(() => {
    const own = sources.map((source) => ({ source, ...listings?.get(source.name) }));
    return {
      listings,
      alarms: mostUrgent(own.flatMap(({ source, list }) => listedOf(source, list))),
      mutes: own.flatMap(({ source, mutes = [] }) => mutes.map((mute): ListedMute => ({ source, mute }))),
      error: own.find(({ error }) => error)?.error,
    };
  }, [sources, listings]);
}

interface Found {
  search: string;
  alarms: ListedAlarm[];
  /** How many match, listed or not. */
  open: number;
  error?: string;
}

/** The alarms whose key, group or watch contains a text, among all that are open. The previous result stays while they load. */
export function useFoundAlarms(sources: Source[], search: string): Found | undefined {
  const found = usePolled<Found | undefined>({
    key: search,
    versionOf: () => versionOf(sources),
    intervalMs: INTERVAL_MS,
    async load(signal) {
      if (!search) return undefined;
      const path = `alarms?${new URLSearchParams({ take: String(MAX_LISTED), search })}`;
      const running = sources.filter(({ store }) => store.view.status.counted);
      try {
        const lists = await Promise.all(
          running.map(({ name }) => call<AlarmList>(pipelineUrl(name, path), { signal })),
        );
        const alarms = mostUrgent(running.flatMap((source, at) => listedOf(source, lists[at])));
        return { search, alarms, open: lists.reduce((count, { open }) => count + open, 0) };
      } catch (error) {
        return { search, alarms: [], open: 0, error: (error as Error).message };
      }
    },
  });
  return search ? found : undefined;
}
