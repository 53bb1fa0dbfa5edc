import { expect, test } from 'vitest';
import { liveSpanMs } from './live-span.ts';

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const NOW = Date.UTC(2024, 0);

const paceOf = (keys, intervalMs, { to = NOW, lastsMs = 100 * intervalMs } = {}) => ({
  intervalMs,
  covered: { from: to - lastsMs, to, readings: (keys * lastsMs) / intervalMs },
});

test.each([
  ['six fast sensors', paceOf(6, 250, { lastsMs: HOUR }), MINUTE],
  ['a reading every 10 s', paceOf(6, 10 * SECOND), 5 * MINUTE],
  ['300 devices, once a minute', paceOf(300, MINUTE), HOUR],
  ['hourly meters', paceOf(300, HOUR), 3 * DAY],
  ['daily prices that ended before a weekend', paceOf(5, DAY, { to: NOW - 3 * DAY }), 30 * DAY],
  ['100,000 keys, once a minute', paceOf(100_000, MINUTE), MINUTE],
  ['the replay of an old file', paceOf(1, 5 * MINUTE, { to: NOW - 400 * DAY }), MINUTE],
  ['a source that is under a minute old', paceOf(100, 10 * SECOND, { lastsMs: 30 * SECOND }), MINUTE],
  ['keys that never come again', { ...paceOf(300, MINUTE), intervalMs: null }, MINUTE],
])('the span of %s', (_, pace, spanMs) => {
  expect(liveSpanMs(pace, NOW)).toBe(spanMs);
});

test('a pace near the edge between two spans keeps the one on show', () => {
  for (const shown of [15 * MINUTE, HOUR])
    for (const seconds of [35, 37]) expect(liveSpanMs(paceOf(10, seconds * SECOND), NOW, shown)).toBe(shown);
  expect(liveSpanMs(paceOf(10, SECOND), NOW, HOUR)).toBe(MINUTE);
});
