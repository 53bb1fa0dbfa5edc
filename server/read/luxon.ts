import { createRequire } from 'node:module';
import type * as Luxon from 'luxon';

const MAX_MEMOIZED = 20_000;

let library: typeof Luxon | undefined;
/** Loaded on first use: epoch times and ISO times in UTC never need it. */
export function luxon(): typeof Luxon {
  library ??= createRequire(import.meta.url)('luxon') as typeof Luxon;
  return library;
}

/** Caches the library's answers, since all readings of one day have the same date and offset. */
export function memoized<Key, Answer>(answer: (key: Key) => Answer): (key: Key) => Answer {
  const answers = new Map<Key, Answer>();
  return (key) => {
    let known = answers.get(key);
    if (known === undefined) {
      if (answers.size === MAX_MEMOIZED) answers.clear();
      known = answer(key);
      answers.set(key, known);
    }
    return known;
  };
}
