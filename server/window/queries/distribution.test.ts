import fc from 'fast-check';
import { expect, test } from 'vitest';
import { series, topicRig } from '../windows.rig.ts';
import { distributionOf } from './distribution.ts';

const histogram = async (values) => (await distributionOf(values)).histogram;

test('outliers are counted beside the bins, whose edges are round', async () => {
  const bulk = Array.from({ length: 1000 }, (_, index) => (2013 + index) / 100);
  const { counts, ...rest } = await histogram([...bulk, ...Array(30).fill(-9999), 1e9]);
  expect(rest).toEqual({ from: 20.1, to: 30.2, below: 30, above: 1 });
  expect(new Set(counts.slice(1, -1))).toEqual(new Set([10]));
});

test('whole numbers leave no bin between them empty', async () => {
  expect((await histogram(Array.from({ length: 400 }, (_, index) => index % 4))).counts).toEqual([100, 100, 100, 100]);
});

test('every value is counted once, in a bounded number of bins', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }), { minLength: 1 }),
    async (values) => {
      const bins = await histogram(values);
      fc.pre(bins !== null);
      expect(bins.counts.reduce((sum, count) => sum + count, bins.below + bins.above)).toBe(values.length);
      expect(bins.counts.length).toBeLessThanOrEqual(102);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 2000 });
});

test('a percentile is a real reading, and sends at most the rest to high', async () => {
  const { ask } = topicRig([[...series(200, (index) => index + 1), ['a', 0, Number.NaN]]]);
  const { percentiles } = await ask('distribution');
  expect([0, 70, 950, 1000].map((step) => percentiles[step])).toEqual([1, 14, 190, 200]);
  expect((await ask('preview', { threshold: percentiles[950] })).bands.high).toBe(10);
});

test("a key's percentile replaces one of its thresholds, unless it would pass another", async () => {
  const readings = [...series(100), ...series(100, (index) => index * 10, 'b')];
  const { ask } = topicRig([readings], { threshold: [10, 200], keys: { a: [5, 300] } });
  expect(await ask('key-thresholds', { percentile: 50 })).toMatchObject({ keys: { a: [49, 300] }, skipped: 1 });
  await expect(ask('key-thresholds', { percentile: 50, index: 2 })).rejects.toThrow(/lower index/);
});
