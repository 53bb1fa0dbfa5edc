import { createContext, use, useEffect, useState } from 'react';
import type { Coverage, WindowSpec } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, useLive } from '../connection/use-live.ts';
import { useFrozen } from '../hooks/use-frozen.ts';
import { usePipeline } from '../pipeline/context.ts';
import { type Answer, WindowQuery } from './window-query.ts';

/** The range that the page shows. */
interface Windows {
  allKeys: WindowSpec;
  /** Narrowed to the chosen keys, if there are any. */
  chosenKeys: WindowSpec;
  /** Changes when the range should be read again. */
  version: string;
}

export const WindowContext = createContext<Windows | null>(null);
export const useWindows = () => use(WindowContext)!;

const NO_DETAILS = {};

/**
 * The answer to a call about the range that the page shows. Asks again when the range, its version or `details` (by
 * identity) changes, and not at all while `details` is null or the source cannot be read.
 */
export function useWindow<T extends { covered: Coverage }>(
  path: string,
  details: object | null = NO_DETAILS,
  scope: 'allKeys' | 'chosenKeys' = 'chosenKeys',
): Answer<T> & { isCurrent: boolean } {
  const { [scope]: window, version } = useWindows();
  const { info, isReadable } = usePipeline();
  const [answer, setAnswer] = useState<Answer<T> & { window?: WindowSpec }>({});
  const [open, setOpen] = useState<{ query: WindowQuery<T>; window: WindowSpec }>();

  useEffect(() => {
    if (!isReadable) return;
    const report = (change: Answer<T>) => setAnswer((old) => ({ ...old, ...change, ...(change.data && { window }) }));
    const query = new WindowQuery<T>(info.name, path, window, report);
    setOpen({ query, window });
    return () => query.close();
  }, [info.name, path, window, isReadable]);

  useEffect(() => {
    if (details && open?.window === window) open.query.ask({ details, version });
  }, [open, window, details, version]);

  // While the source cannot be read, the notice at the top says why.
  return { ...answer, error: isReadable ? answer.error : undefined, isCurrent: answer.window === window };
}

const LIVE_INTERVAL_MS = 10 * TEXT_INTERVAL_MS;
/** A range of the past may be long, and slow to read again. */
const PAST_INTERVAL_MS = 25 * TEXT_INTERVAL_MS;
/** More than a live window holds. */
const MANY_READINGS = 2 ** 17;

const selectCount = ({ view }: LiveStore) => view.status.totals.in;
/** Changes often while there is little, so that the first readings show at once. */
const selectMagnitude = ({ view }: LiveStore) =>
  `${Math.floor(Math.log2(Math.min(view.status.totals.in, MANY_READINGS)))} ${view.status.state === 'finished'}`;

/** A text that changes when windows should be read again: throttled, only after new readings, and not while frozen. */
export function useVersion(store: LiveStore, isLive: boolean, isFrozen: boolean): string {
  const count = useLive(store, selectCount, isLive ? LIVE_INTERVAL_MS : PAST_INTERVAL_MS);
  const magnitude = useLive(store, selectMagnitude, 2 * TEXT_INTERVAL_MS);
  return useFrozen(`${count} ${magnitude}`, isFrozen && count > 0);
}
