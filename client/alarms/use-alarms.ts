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

/** A pipeline's last list stays when the next cannot be had. */
export interface Listing {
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

/** The open alarms and the mutes of some pipelines. Nothing here waits for history. */
export function useAlarms(sources: Source[]) {
  const listings = usePolled<Map<string, Listing>>({
    key: sources,
    versionOf: () =>
      sources.map(({ store: { view } }) => `${view.status.counted} ${view.status.alarms?.version}`).join(),
    intervalMs: INTERVAL_MS,
    async load(signal, previous) {
      const entryOf = async (source: Source) =>
        [source.name, await listingOf(source, signal, previous?.get(source.name))] as const;
      return new Map(await Promise.all(sources.map(entryOf)));
    },
  });
  return useMemo(() => {
    const own = sources.map((source) => ({ source, ...listings?.get(source.name) }));
    const alarms = own.flatMap(({ source, list }) =>
      (list?.alarms ?? []).map((alarm): ListedAlarm => ({ id: `${source.name} ${alarm.id}`, source, alarm })),
    );
    return {
      listings,
      alarms: alarms.sort(byUrgency).slice(0, MAX_LISTED),
      mutes: own.flatMap(({ source, mutes = [] }) => mutes.map((mute): ListedMute => ({ source, mute }))),
      error: own.find(({ error }) => error)?.error,
    };
  }, [sources, listings]);
}
