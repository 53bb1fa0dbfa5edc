import fc from 'fast-check';
import { expect, test } from 'vitest';
import { densitySchema } from '../../shared/fleet.ts';
import { edgesOf, paintDensity } from './density.ts';
import { axisAround } from './value-axis.ts';

test('the rows of any axis are ones that the server takes, and end at each threshold', () => {
  const number = fc
    .tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -9, max: 12 }))
    .map(([a, b]) => a * 10 ** b);
  const property = fc.property(
    fc.array(number, { minLength: 1 }),
    fc.array(number, { maxLength: 7 }),
    (values, thresholds) => {
      const axis = axisAround(values, thresholds);
      const edges = edgesOf(axis, thresholds);
      expect(densitySchema.safeParse({ edges }).error).toBeUndefined();
      expect(edges).toEqual(expect.arrayContaining([...axis.range, ...thresholds].map((edge) => edge + 0)));
      expect(edges.length).toBeGreaterThan(20);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('a lone reading shows beside a million, and an empty cell does not', () => {
  const plot = { time: [0, 20], values: { range: [0, 10], core: [0, 10] }, width: 20, height: 10 };
  const cells = [];
  const pen = { shade: (left, right, top, bottom, _, opacity) => cells.push([left, right, top, bottom, opacity]) };
  const counts = [
    [
      [1e6, 0],
      [0, 1],
    ],
  ];
  paintDensity(pen, plot, { start: 0, columnMs: 10, edges: [0, 5, 10], counts }, 0, 'blue');
  expect(cells).toEqual([
    [0, 10, 5, 10, expect.closeTo(0.85)],
    [10, 20, 0, 5, 0.2],
  ]);
});
