import { setTimeout as sleep } from 'node:timers/promises';
import { type Failure, failureOf } from './errors.ts';

/** Ends early, and without an error, when the signal aborts. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** Stops waiting when the signal aborts, and then throws its reason. */
export function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Node 20 has no `Promise.withResolvers`. */
export function deferred<Value>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

/** Doubles the wait between attempts. The jitter keeps workers from returning all at once. */
export class Backoff {
  failures = 0;

  constructor(
    private readonly firstMs = 50,
    private readonly longestMs = 1500,
  ) {}

  /** Counts a failure, and gives the wait that follows it. */
  nextMs(): number {
    return Math.min(this.longestMs, this.firstMs * 2 ** this.failures++) * (0.5 + Math.random() / 2);
  }

  wait(signal?: AbortSignal): Promise<void> {
    return pause(this.nextMs(), signal);
  }
}

/** Repeats `attempt` while it fails with transient errors. Throws the signal's reason when that aborts. */
export async function retryTransient<Result>(
  attempt: (backoff: Backoff) => Promise<Result>,
  signal: AbortSignal,
  onFailure: (failure: Failure, earlierFailures: number) => void = () => {},
): Promise<Result> {
  for (const backoff = new Backoff(); ; await backoff.wait(signal)) {
    signal.throwIfAborted();
    try {
      return await attempt(backoff);
    } catch (error) {
      const failure = failureOf(error);
      if (failure.kind !== 'transient') throw error;
      if (!signal.aborted) onFailure(failure, backoff.failures);
    }
  }
}
