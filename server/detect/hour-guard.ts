import { SidestreamError } from '../base/errors.ts';
import type { Batch } from '../model/batch.ts';
import type { Plan } from '../model/plan.ts';
import type { Guard } from './guard.ts';
import type { ReadPermit } from './pending-reader.ts';
import { wordQuestion } from './question.ts';

/** Asks which pass of the repeated hour a source begins in, if a batch has times that depend on it. */
export function refuseUnclearHour({ unclearTime }: Batch, advice = ''): void {
  if (unclearTime === undefined) return;
  const { code, message } = wordQuestion({
    code: 'repeated_hour',
    about: 'time',
    cause: `The readings begin in the hour that the clock shows twice, and nothing shows whether "${unclearTime}" is in its first pass or its second.`,
    choices: [{ read: { repeatedHour: 'from-first' } }, { read: { repeatedHour: 'from-second' } }],
  });
  throw new SidestreamError('usage', code, message + advice);
}

/** Stops a pipeline that depends on times before such a batch. For others, its readings lack a time. */
export const hourGuard = ({ commitsTo }: Plan, permit: () => ReadPermit): Guard =>
  async function* (batches) {
    const advice = commitsTo === 'memory' ? '' : ' Then start once with --resume.';
    for await (const batch of batches) {
      if (permit().needsTime) refuseUnclearHour(batch, advice);
      yield batch;
    }
  };
