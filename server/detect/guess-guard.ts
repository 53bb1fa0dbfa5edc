import type { Guard } from './guard.ts';
import type { ReadPermit } from './pending-reader.ts';

/** Has a guessed key or time tested before each batch that depends on it, until `testGuess` says that it is proved. */
export function guessGuard(permit: () => ReadPermit, testGuess: () => Promise<boolean>): Guard {
  let isProved = false;
  return async function* (batches) {
    for await (const batch of batches) {
      if (!isProved && batch.length > 0 && permit().needsGuessTest) isProved = await testGuess();
      yield batch;
    }
  };
}
