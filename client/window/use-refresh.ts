import { useMemo } from 'react';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, useLive } from '../connection/use-live.ts';
import { useFrozen } from '../hooks/use-frozen.ts';

/** When windows are read again. */
export interface Refresh {
  /** A change is followed at once. */
  version: string;
  /** Changes after new readings. A window follows it once it has rested, and not while `isFrozen`. */
  arrivals: string;
  isFrozen: boolean;
}

const LIVE_INTERVAL_MS = 10 * TEXT_INTERVAL_MS;
/** A range of the past may be long, and slow to read again. */
const PAST_INTERVAL_MS = 25 * TEXT_INTERVAL_MS;
/** More than a live window holds. */
const MANY_READINGS = 2 ** 17;

const selectCount = ({ view }: LiveStore) => view.status.totals.in;
/** Changes often while there is little, so that the first readings show at once. */
const selectMagnitude = ({ view }: LiveStore) => Math.floor(Math.log2(Math.min(view.status.totals.in, MANY_READINGS)));
const selectIsFinished = ({ view }: LiveStore) => view.status.state === 'finished';

export function useRefresh(store: LiveStore, ruleVersion: string, isLive: boolean, holdsStill: boolean): Refresh {
  const count = useLive(store, selectCount, isLive ? LIVE_INTERVAL_MS : PAST_INTERVAL_MS);
  const arrivals = `${count} ${useLive(store, selectMagnitude, 2 * TEXT_INTERVAL_MS)}`;
  const isFrozen = holdsStill && count > 0;
  const version = `${ruleVersion} ${useFrozen(useLive(store, selectIsFinished), isFrozen)}`;
  return useMemo(() => ({ version, arrivals, isFrozen }), [version, arrivals, isFrozen]);
}
