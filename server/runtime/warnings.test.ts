import { expect, test } from 'vitest';
import { warningsOf, warningsSince } from './warnings.ts';

const still = (count, ...keys) => ({ badClocks: { still: { count, keys } } });

test("bad clocks are one warning, with all partitions' count, some keys and the remedy", () => {
  const astray = { badClocks: { astray: { count: 1, keys: ['up'] } } };
  const message = expect.stringMatching(/6 keys \(such as "a", "b", "c"\).*1 key \("up"\).*read.time to null/);
  expect(warningsOf([still(1, 'a'), still(5, 'b', 'c', 'd'), astray, {}])).toEqual([{ code: 'bad_clocks', message }]);
});

test('they are logged when there are more of them', () => {
  expect(warningsSince({}, still(1, 'a'))).toMatchObject([{ code: 'bad_clocks' }]);
  expect(warningsSince(still(1, 'a'), still(1, 'a'))).toEqual([]);
});
