import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_PACE_MS, useLive } from '../connection/use-live.ts';
import { useHeld } from './use-held.ts';

const LIVE_PACE_MS = 10 * TEXT_PACE_MS;
/** A range of the past may be long, and slow to read again. */
const PAST_PACE_MS = 25 * TEXT_PACE_MS;
/** More than a live window holds. */
const MANY_READINGS = 2 ** 17;

const selectCount = ({ view }: LiveStore) => view.status.totals.in;
/** Changes often while there is little, so that the first readings show at once. */
const selectMagnitude = ({ view }: LiveStore) =>
  `${Math.floor(Math.log2(Math.min(view.status.totals.in, MANY_READINGS)))} ${view.status.state === 'finished'}`;

/** A text that changes when windows are worth reading again: calmly, only if readings came, and never while held. */
export function useVersion(store: LiveStore, isLive: boolean, isHeld: boolean): string {
  const count = useLive(store, selectCount, isLive ? LIVE_PACE_MS : PAST_PACE_MS);
  const magnitude = useLive(store, selectMagnitude, 2 * TEXT_PACE_MS);
  return useHeld(`${count} ${magnitude}`, isHeld && count > 0);
}
