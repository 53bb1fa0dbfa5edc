import { expect, test } from 'vitest';
import { envelopeOf } from './envelope.ts';

test('keeps the extremes of each stretch, has a lone point on both sides, and ends with a whole stretch', () => {
  const [least, greatest] = envelopeOf([0, 5, 1, 9, 2, 1, 3, 4, 10, 7, 21, 3, 22, 8, 30, 5], 10);
  expect(least.flat()).toEqual([2, 1, 10, 7, 21, 3]);
  expect(greatest.flat()).toEqual([1, 9, 10, 7, 22, 8]);
});
