import fc from 'fast-check';
import { expect, test } from 'vitest';
import { axisAround, breaksOf, coreValueAt, heightOf } from './value-axis.ts';

const USUAL = Array.from({ length: 61 }, (_, index) => index - 10);

test('every value has a place on the axis, in order, and the axis then stays as it is', () => {
  const value = fc
    .tuple(fc.integer(), fc.integer({ min: -12, max: 12 }))
    .map(([digits, power]) => digits * 10 ** power);
  fc.assert(
    fc.property(fc.array(value, { minLength: 1 }), fc.array(value, { maxLength: 3 }), (values, thresholds) => {
      const axis = axisAround(values, thresholds);
      const heights = [...values, ...thresholds].sort((a, b) => a - b).map((each) => heightOf(axis, each));
      [...heights, 1].forEach((height, index) => {
        expect(height).toBeGreaterThanOrEqual((heights[index - 1] ?? 0) - 1e-9);
      });
      const settled = axisAround(values, thresholds, axis);
      expect(axisAround(values, thresholds, settled)).toEqual(settled);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('extreme values leave the middle bands their room, and can still be told apart', () => {
  const axis = axisAround([...USUAL, -7e9, 1e6, 4e12], [0, 30, 40]);
  expect(heightOf(axis, 40) - heightOf(axis, 30)).toBeGreaterThan(0.09);
  expect(heightOf(axis, 4e12) - heightOf(axis, 1e6)).toBeGreaterThan(0.05);
  expect(coreValueAt(axis, heightOf(axis, 33))).toBeCloseTo(33);
  expect(coreValueAt(axis, 1)).toBe(axis.core[1]);
});

test('only an end with far values is squeezed, and only while they are there', () => {
  expect(breaksOf(axisAround([...USUAL, 200], [30]))).toEqual([]);
  const spiked = axisAround([...USUAL, 5000], [30]);
  expect(breaksOf(spiked)).toEqual([spiked.core[1]]);
  expect(breaksOf(axisAround(USUAL, [30], spiked))).toEqual([]);
});

test('the edges of two bands are no outliers, though half of them lie at the threshold', () => {
  const edges = Array.from({ length: 9 }, (_, tick) => [-10 - tick, 31, 29, 60 + tick]).flat();
  expect(breaksOf(axisAround([...edges, 29, 31], [30]))).toEqual([]);
});
