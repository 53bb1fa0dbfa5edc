// The entry of the thread that shares a long first read with a window thread.

import { serveThread, tuneEngine } from '../base/thread.ts';
import { openSource } from '../connectors/index.ts';
import type { Built } from './cache/chunk.ts';
import { type FillJob, fillerOf } from './cache/fill.ts';

export type FillerApi = typeof api;

tuneEngine();

const filler = fillerOf((plan, read, inputs) => openSource(plan, read, undefined, inputs));
let running = new AbortController();

const api = {
  /** Each chunk arrives before the reply. */
  fill(job: FillJob): Promise<number[]> {
    running = new AbortController();
    return filler(job, running.signal, (built) => void host.onChunk(built));
  },
  cancel(): void {
    running.abort();
  },
};

const host = serveThread<{ onChunk(built: Built): void }>(api);
