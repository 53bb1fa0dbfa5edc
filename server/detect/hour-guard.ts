import type { Question } from '../../shared/read.ts';
import type { Batch } from '../model/batch.ts';
import type { Plan } from '../model/plan.ts';
import type { Guard } from './guard.ts';
import type { ReadPermit } from './pending-reader.ts';
import { questionError, RESUME_ADVICE } from './question.ts';

/** Which pass of the repeated hour a source begins in, if a batch or a sample has times that depend on it. */
export function hourQuestionsOf({ unclearTime }: Pick<Batch, 'unclearTime'>): Question[] {
  if (unclearTime === undefined) return [];
  return [
    {
      code: 'repeated_hour',
      about: 'time',
      cause: `The readings begin in the hour that the clock shows twice, and nothing shows whether "${unclearTime}" is in its first pass or its second.`,
      choices: [{ read: { repeatedHour: 'from-first' } }, { read: { repeatedHour: 'from-second' } }],
    },
  ];
}

export function refuseUnclearHour(batch: Batch, advice?: string): void {
  const [question] = hourQuestionsOf(batch);
  if (question) throw questionError(question, advice);
}

/** Stops a pipeline that depends on times before such a batch. For others, its readings lack a time. */
export const hourGuard = ({ commitsTo }: Plan, permit: () => ReadPermit): Guard =>
  async function* (batches) {
    const advice = commitsTo === 'memory' ? undefined : RESUME_ADVICE;
    for await (const batch of batches) {
      if (permit().needsTime) refuseUnclearHour(batch, advice);
      yield batch;
    }
  };
