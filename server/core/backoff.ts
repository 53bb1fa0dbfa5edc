import { setTimeout as sleep } from 'node:timers/promises';
import { type Failure, failureOf } from './errors.ts';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1500;

/** Ends early, and without an error, when the signal aborts. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** Waits ever longer between attempts. The jitter keeps workers from returning all at once. */
export class Backoff {
  failures = 0;

  async wait(signal: AbortSignal): Promise<void> {
    const pauseMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.failures++);
    await pause(pauseMs * (0.5 + Math.random() / 2), signal);
  }
}

/** Repeats `attempt` while it fails with transient errors. Throws the signal's reason when that aborts. */
export async function persist<Result>(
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
