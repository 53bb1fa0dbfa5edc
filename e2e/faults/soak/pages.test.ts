import { expect, test } from 'vitest';
import { liveBytesOf } from './pages.ts';

/** A page that keeps `kept` bytes, and has made each amount of garbage in turn by the time it is read. */
const pageWith = (kept, garbage) => ({
  send: async (method) => (method === 'Runtime.getHeapUsage' ? { usedSize: kept + garbage.shift() } : {}),
});

test("a page's heap counts what it keeps, and not the garbage made since a collection", async () => {
  expect(await liveBytesOf(pageWith(100, [20, 5, 0, 15, 9]))).toBe(100);
});
