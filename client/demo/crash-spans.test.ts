import { expect, test } from 'vitest';
import { spansOf } from './crash-spans.ts';

const plot = { time: [1000, 2000], width: 1000 };

test.each([
  ['later, with the worker still down', { killedAt: 3000 }, null],
  ['later, and catching up', { killedAt: 3000, resumedAt: 3400 }, null],
  ['later, and over', { killedAt: 3000, resumedAt: 3400, caughtUpAt: 3500 }, null],
  ['earlier', { killedAt: 100, resumedAt: 500, caughtUpAt: 600 }, null],
  ['over only after the range', { killedAt: 1500, resumedAt: 2500 }, { killed: 500, showsRecovery: false }],
  [
    'within the range',
    { killedAt: 1250, resumedAt: 1500, caughtUpAt: 1750 },
    { killed: 250, resumed: 500, caughtUp: 750, showsRecovery: true },
  ],
])('the marks of a crash that is %s', (_, crash, expected) => {
  expect(spansOf(plot, crash, false)).toEqual(expected && expect.objectContaining(expected));
});

test('a chart that waits for new readings marks the outage at its edge', () => {
  expect(spansOf(plot, { killedAt: 3000 }, true)).toMatchObject({ killed: 996, resumed: 1000, showsRecovery: false });
});
