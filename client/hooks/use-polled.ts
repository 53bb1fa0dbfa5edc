import { useEffect, useEffectEvent, useState } from 'react';

const CHECK_MS = 300;
/** A load is followed by a rest of this many times its length, so that a page never keeps the server busy. */
export const REST_FACTOR = 5;

interface Polling<T> {
  /** A change loads at once, and drops a load that is under way. */
  key: unknown;
  /** A change loads after the rest. It is read on a clock, so it need not be React's state. */
  versionOf(): unknown;
  intervalMs: number;
  /** It must not reject. */
  load(signal: AbortSignal, previous: T | undefined): Promise<T>;
}

/** The newest result of a load that is repeated while the page can be seen. */
export function usePolled<T>({ key, versionOf, intervalMs, load }: Polling<T>): T | undefined {
  const [result, setResult] = useState<T>();
  const readVersion = useEffectEvent(versionOf);
  const loadNext = useEffectEvent((signal: AbortSignal) => load(signal, result));
  useEffect(() => {
    const controller = new AbortController();
    let last: { version: unknown; startedAt: number; restsUntil: number } | undefined;
    const check = async () => {
      const [version, startedAt] = [readVersion(), performance.now()];
      if (last) {
        const isDue = version !== last.version || startedAt - last.startedAt >= intervalMs;
        if (!isDue || startedAt < last.restsUntil || document.hidden) return;
      }
      last = { version, startedAt, restsUntil: Number.POSITIVE_INFINITY };
      const next = await loadNext(controller.signal);
      // A load that was slow because of an outage must not be followed by minutes of rest.
      last.restsUntil = performance.now() + Math.min(REST_FACTOR * (performance.now() - startedAt), 5 * intervalMs);
      if (!controller.signal.aborted) setResult(next);
    };
    void check();
    const timer = setInterval(check, CHECK_MS);
    return () => {
      clearInterval(timer);
      controller.abort();
    };
  }, [key, intervalMs]);
  return result;
}
