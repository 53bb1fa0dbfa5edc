import { useMemo, useSyncExternalStore } from 'react';
import type { LiveStore } from './live-store.ts';

/** A reading in a quiet band is listed at once; a busy band's list changes no faster than this. */
export const LIST_PACE_MS = 300;
/** Numbers that changed faster could not be read. A multiple, so that they share a layout of the page with the lists. */
export const TEXT_PACE_MS = 2 * LIST_PACE_MS;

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
 * A part of the store, which changes at most once in each `paceMs`. All users count those from the same clock, so
 * that totals agree across the page. `select` must keep its identity, and return `previous` to say "no change".
 */
export function useLive<T>(store: LiveStore, select: (store: LiveStore, previous?: T) => T, paceMs = 0): T {
  const { subscribe, read } = useMemo(() => {
    let value = select(store);
    let changedInBeat = Number.NaN;
    const subscribe = (onChange: () => void) => {
      const check = (isBack = false) => {
        const beat = paceMs ? Math.floor(store.now / paceMs) : Number.NaN;
        if (beat === changedInBeat && !isBack) return;
        const next = select(store, value);
        if (Object.is(next, value)) return;
        value = next;
        changedInBeat = beat;
        onChange();
      };
      check();
      return whileVisible(store, check);
    };
    return { subscribe, read: () => value };
  }, [store, select, paceMs]);
  return useSyncExternalStore(subscribe, read);
}

const selectStatus = (store: LiveStore) => store.view.status;
export const useStatus = (store: LiveStore) => useLive(store, selectStatus, TEXT_PACE_MS);

/** For selectors of small values: keeps the previous one if the next is equal to it. */
export const unlessEqual = <T>(next: T, previous: T | undefined): T =>
  JSON.stringify(next) === JSON.stringify(previous) ? (previous as T) : next;
