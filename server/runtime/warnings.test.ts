import { expect, test } from 'vitest';
import { warningsOf, warningsSince } from './warnings.ts';

const bad = (count, ...keys) => ({ badClocks: { count, keys } });

test("bad clocks are one warning, with all partitions' count and some keys", () => {
  const message = expect.stringMatching(/6 keys \(such as "a", "b", "c"\) is missing/);
  expect(warningsOf([bad(1, 'a'), bad(5, 'b', 'c', 'd'), {}])).toEqual([{ code: 'bad_clocks', message }]);
});

test('they are logged when there are more of them', () => {
  expect(warningsSince({}, bad(1, 'a'))).toMatchObject([{ code: 'bad_clocks' }]);
  expect(warningsSince(bad(1, 'a'), bad(1, 'a'))).toEqual([]);
});
