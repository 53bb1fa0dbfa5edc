import fc from 'fast-check';
import { expect, test } from 'vitest';
import { roundTo, spread, steadyRange, stepOf } from './scale.ts';
import { valueTicks } from './ticks.ts';

test('a range holds its values, is never empty, and then stays as it is', () => {
  const value = fc
    .tuple(fc.integer(), fc.integer({ min: -30, max: 30 }))
    .map(([digits, power]) => digits * 10 ** power);
  fc.assert(
    fc.property(fc.array(value, { minLength: 1 }), (values) => {
      const range = steadyRange(values);
      expect(range[0]).toBeLessThanOrEqual(Math.min(...values));
      expect(range[1]).toBeGreaterThanOrEqual(Math.max(...values));
      expect(range[0]).toBeLessThan(range[1]);
      expect(steadyRange(values, range)).toBe(range);
    }),
    { seed: 1 },
  );
});

test('a range ignores small changes, grows for a spike, and shrinks once that has passed', () => {
  const usual = steadyRange([15, 45]);
  expect(steadyRange([17, 42], usual)).toBe(usual);
  const spiked = steadyRange([15, 400], usual);
  expect(spiked[1]).toBeGreaterThanOrEqual(400);
  expect(steadyRange([15, 45], spiked)).toEqual(usual);
});

test('dragged values are round', () => {
  expect(roundTo(33.4999, stepOf([10, 50]))).toBe(33.5);
  expect(roundTo(0.000_301_2, stepOf([0, 0.002]))).toBe(0.0003);
});

test.each([[[0, 1e-7]], [[0.999, 1.001]], [[1e9, 1e9 + 10]], [[-5e12, 5e12]]])('ticks of %j differ', (range) => {
  const { values, label } = valueTicks(range, 5);
  expect(new Set(values.map(label)).size).toBe(values.length);
});

test('handles move apart only where they would touch, and stay on the chart', () => {
  expect(spread([10, 50, 90], 20, 100)).toEqual([10, 50, 90]);
  expect(spread([10, 60, 60], 20, 100)).toEqual([10, 50, 70]);
  expect(spread([100, 100, 100], 20, 100)).toEqual([60, 80, 100]);
});
