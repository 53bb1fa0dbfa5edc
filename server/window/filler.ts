import { messageOf, SidestreamError } from '../base/errors.ts';
import { usableThreads } from '../base/resources.ts';
import { startThread, type Thread } from '../base/thread.ts';
import type { Built } from './cache/chunk.ts';
import type { Filler } from './cache/fill.ts';
import type { FillerApi } from './filler-main.ts';

const IDLE_MS = 2000;

/** Fills in a thread, which lasts for as long as jobs keep coming. Undefined where there is no core for it. */
export function threadFiller(): Filler | undefined {
  if (usableThreads() < 2) return undefined;
  let thread: Thread<FillerApi> | undefined;
  let idleTimer: NodeJS.Timeout | undefined;
  let listener: (built: Built) => void;
  return async (job, signal, onChunk) => {
    signal.throwIfAborted();
    clearTimeout(idleTimer);
    listener = onChunk;
    if (!thread || thread.call.$closed) {
      const entry = new URL('../window/filler-main.js', import.meta.url);
      thread = startThread<FillerApi>(entry, undefined, { onChunk: (built: Built) => listener(built) });
    }
    const { call, worker } = thread;
    const cancel = () => call.cancel().catch(() => {});
    signal.addEventListener('abort', cancel);
    try {
      return await call.fill(job);
    } catch (error) {
      signal.throwIfAborted();
      throw call.$closed ? windowFailed(error) : error;
    } finally {
      signal.removeEventListener('abort', cancel);
      idleTimer = setTimeout(() => {
        thread = undefined;
        void worker.terminate();
      }, IDLE_MS);
    }
  };
}

/** For a thread that has ended under a query. */
export const windowFailed = (error: unknown) =>
  new SidestreamError('transient', 'window_failed', `Reading the window stopped (${messageOf(error)}). Try again.`);
