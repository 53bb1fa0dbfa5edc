import { expect, test } from 'vitest';
import { RecentTicks } from './recent-ticks.ts';

const tick = (at, min, max) => ({ at, bands: [{ count: 100, min, max, mean: (min + max) / 2 }, null] });

test('workers that take turns make one envelope, which forgets a spike soon after', () => {
  const recent = new RecentTicks();
  for (const each of [tick(0, 10, 90), tick(100, 20, 24), tick(200, 10, 14)]) recent.add(each);
  expect(recent.envelopeOf(0)).toMatchObject({ min: 10, max: 90 });
  for (let at = 300; at <= 1200; at += 100) recent.add(at % 200 ? tick(at, 20, 24) : tick(at, 10, 14));
  expect(recent.envelopeOf(0)).toEqual({ min: 10, max: 24, mean: expect.closeTo(17) });
  expect(recent.envelopeOf(1)).toBeNull();
});
