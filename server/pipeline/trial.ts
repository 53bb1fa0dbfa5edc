import { setTimeout as sleep } from 'node:timers/promises';
import type { Pipeline } from './handle.ts';
import { OWNER_PATIENCE_MS } from './job.ts';

const TRIAL_MS = OWNER_PATIENCE_MS + 5000;

/** Gives a pipeline a moment to begin, and rejects if it fails instead. One that waits for something has passed. */
export async function trial(pipeline: Pipeline): Promise<void> {
  for (const end = Date.now() + TRIAL_MS; pipeline.status().state === 'starting' && Date.now() < end; ) await sleep(20);
  if (pipeline.status().state === 'failed') await pipeline.done;
}
