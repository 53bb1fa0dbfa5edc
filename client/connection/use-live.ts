import { useMemo, useSyncExternalStore } from 'react';
import type { LiveStore } from './live-store.ts';

/** A reading in a quiet band is listed at once; a busy band's list changes no faster than this. */
export const LIST_INTERVAL_MS = 300;
/** Numbers that changed faster could not be read. A multiple, so that text and lists update in one layout pass. */
export const TEXT_INTERVAL_MS = 2 * LIST_INTERVAL_MS;

/** Calls `listener` on each frame while the page can be seen, and when it comes back into sight. */
export function whileVisible(store: LiveStore, listener: (isBack: boolean) => void): () => void {
  const onReturn = () => document.hidden || listener(true);
  const unsubscribe = store.subscribe(() => document.hidden || listener(false));
  document.addEventListener('visibilitychange', onReturn);
  return () => {
    unsubscribe();
    document.removeEventListener('visibilitychange', onReturn);
  };
}

/**
 * A part of the store, which changes at most once in each `intervalMs`. All users count those from the same clock, so
 * that totals agree across the page. `select` must keep its identity, and return `previous` to say "no change".
 */
export function useLive<T>(store: LiveStore, select: (store: LiveStore, previous?: T) => T, intervalMs = 0): T {
  const { subscribe, read } = useMemo(() => {
    let value = select(store);
    let changedInInterval = Number.NaN;
    const subscribe = (onChange: () => void) => {
      const check = (isBack = false) => {
        const interval = intervalMs ? Math.floor(store.now / intervalMs) : Number.NaN;
        if (interval === changedInInterval && !isBack) return;
        const next = select(store, value);
        if (Object.is(next, value)) return;
        value = next;
        changedInInterval = interval;
        onChange();
      };
      check();
      return whileVisible(store, check);
    };
    return { subscribe, read: () => value };
  }, [store, select, intervalMs]);
  return useSyncExternalStore(subscribe, read);
}

const selectStatus = (store: LiveStore) => store.view.status;
export const useStatus = (store: LiveStore) => useLive(store, selectStatus, TEXT_INTERVAL_MS);

/** For selectors of small values: keeps the previous one if the next is equal to it. */
export const unlessEqual = <T>(next: T, previous: T | undefined): T =>
  JSON.stringify(next) === JSON.stringify(previous) ? (previous as T) : next;

export const selectIsFinished = ({ view }: LiveStore) => view.status.state === 'finished';
export const selectRule = ({ view }: LiveStore) => view.rule;
