import type { ReadSettings } from '../../shared/read-settings.ts';
import { Backoff } from '../base/backoff.ts';
import type { Plan } from '../model/plan.ts';
import { proposeSource } from './detect.ts';
import type { Guard } from './guard.ts';
import type { ReadPermit } from './pending-reader.ts';
import { RESUME_ADVICE } from './question.ts';
import { loadBetterValue, ValueCheck } from './value-check.ts';

/** How long a topic's lone record with a better field waits for a second. */
const SECOND_RECORD_WAIT_MS = 5000;

async function awaitSecond(plan: Plan, read: ReadSettings, signal: AbortSignal): Promise<boolean> {
  if (!plan.traits.detectsLate) return false;
  const { betterIn, isEnough } = await loadBetterValue();
  for (const backoff = new Backoff(), end = performance.now() + SECOND_RECORD_WAIT_MS; performance.now() < end; ) {
    await backoff.wait(signal);
    signal.throwIfAborted();
    if (isEnough(betterIn(await proposeSource(plan), read)?.readings)) return true;
  }
  return false;
}

/** Has each batch of a pipeline pass a `ValueCheck` for as long as its value is a guess. */
export function valueGuard(plan: Plan, permit: () => ReadPermit): Guard {
  const advice = plan.commitsTo === 'memory' ? undefined : RESUME_ADVICE;
  const values = new ValueCheck({ given: plan.read, advice });
  return async function* (batches, signal) {
    for await (const batch of batches) {
      const { read, isValueGuessed } = permit();
      if (read && isValueGuessed) await values.check(batch, read, () => awaitSecond(plan, read, signal));
      yield batch;
    }
  };
}
