import type { Guard } from './guard.ts';

/** Has a guessed key or time tested before each batch is routed, until `holdGuess` says that it is proved. */
export function guessGuard(holdGuess: () => Promise<boolean>): Guard {
  let isProved = false;
  return async function* (batches) {
    for await (const batch of batches) {
      if (!isProved && batch.length > 0) isProved = await holdGuess();
      yield batch;
    }
  };
}
