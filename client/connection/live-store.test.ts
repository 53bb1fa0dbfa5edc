import { expect, test } from 'vitest';
import { LiveStore } from './live-store.ts';

/** The points that are kept after five minutes of full ticks with ever new keys. */
function pointsKept(keyLength, sampled) {
  const store = new LiveStore({ number: 0, now: 0, ticks: [] });
  for (let number = 1; number <= 3000; number++) {
    const points = Array.from({ length: 32 }, (_, index) => [`${number} ${index}`.padEnd(keyLength), 1, 0]);
    store.add({ number, now: number * 100, ticks: [{ at: number * 100, points, sampled }] });
  }
  return store.ticks.flatMap(({ points }) => points).length;
}

test('a minute is kept, and only samples of long keys are thinned', () => {
  expect(pointsKept(64, true)).toBe(601 * 32);
  expect(pointsKept(250, true)).toBe(601 * 8);
  expect(pointsKept(2048, true)).toBe(601);
  expect(pointsKept(250, false)).toBe(601 * 32);
});
