import { expect, test } from 'vitest';
import { shareOut } from './shares.ts';

test.each([
  ['equal partitions are dealt out in turn', [0, 0, 0, 0, 0], 2, [0, 1, 0, 1, 0]],
  ['the largest goes with the smallest', [264, 308, 284, 344], 2, [0, 1, 1, 0]],
  ['empty partitions are shared too, since they may fill', [900, 0, 0, 0], 2, [0, 1, 1, 0]],
  ['owners beyond the partitions get none', [1, 2], 3, [1, 0]],
])('%s', (_, sizes, owners, expected) => {
  expect(shareOut(sizes, owners)).toEqual(expected);
});
