import { useMemo } from 'react';
import type { LiveStore } from '../connection/live-store.ts';
import { selectIsFinished, TEXT_INTERVAL_MS, useLive } from '../connection/use-live.ts';
import { useFrozen } from '../hooks/use-frozen.ts';

/** When windows are read again. */
export interface Refresh {
  /** A change is followed at once. */
  version: string;
  /** Changes after new readings. A window follows it after a pause, and not while `isFrozen`. */
  arrivals: string;
  isFrozen: boolean;
}

/** A range of the past may be long, and slow to read again. A `newest` stretch is short, and stands in for frames. */
const INTERVALS_MS = { newest: 2 * TEXT_INTERVAL_MS, live: 10 * TEXT_INTERVAL_MS, past: 25 * TEXT_INTERVAL_MS };
/** More than a live window holds. */
const MANY_READINGS = 2 ** 17;

const selectCount = ({ view }: LiveStore) => view.status.totals.in;
/** Changes often while there is little, so that the first readings show at once. */
const selectMagnitude = ({ view }: LiveStore) => Math.floor(Math.log2(Math.min(view.status.totals.in, MANY_READINGS)));
export const selectSourceVersion = ({ view }: LiveStore) => view.status.sourceVersion;
const selectOldest = ({ ticks }: LiveStore) => ticks[0]?.at;

/** For an answer that new readings do not change. The source may still be replaced, as when its file is edited. */
export function useSourceRefresh(store: LiveStore): Refresh {
  const version = String(useLive(store, selectSourceVersion));
  return useMemo(() => ({ version, arrivals: '', isFrozen: false }), [version]);
}

export function useRefresh(
  store: LiveStore,
  ruleVersion: string,
  kind: keyof typeof INTERVALS_MS,
  holdsStill: boolean,
): Refresh {
  const count = useLive(store, selectCount, INTERVALS_MS[kind]);
  // The last minute also changes when readings leave it.
  const oldest = useLive(store, selectOldest, INTERVALS_MS[kind]);
  const arrivals = `${count} ${kind === 'live' && oldest} ${useLive(store, selectMagnitude, 2 * TEXT_INTERVAL_MS)}`;
  const isFrozen = holdsStill && count > 0;
  // Never frozen, as the readings on show may no longer exist.
  const sourceVersion = useLive(store, selectSourceVersion);
  const version = `${ruleVersion} ${sourceVersion} ${useFrozen(useLive(store, selectIsFinished), isFrozen)}`;
  return useMemo(() => ({ version, arrivals, isFrozen }), [version, arrivals, isFrozen]);
}
