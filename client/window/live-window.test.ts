import { expect, test } from 'vitest';
import { liveWindow, minuteOf } from './live-window.ts';

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const NOW = Date.UTC(2024, 0);

const paceOf = (keys, intervalMs, { to = NOW, lastsMs = 100 * intervalMs } = {}) => ({
  intervalMs,
  covered: { from: to - lastsMs, to, readings: (keys * lastsMs) / intervalMs },
});

const AS_ARRIVED = { live: true };
const newest = (spanMs) => ({ last: 100_000, spanMs });
const full = (readings) => ({ readings, reach: 1 });
const SENSORS = paceOf(6, 250, { lastsMs: HOUR });
const OLD_FILE = paceOf(1, 5 * MINUTE, { to: NOW - 400 * DAY });
const YOUNG = paceOf(100, 10 * SECOND, { lastsMs: 30 * SECOND });

test.each([
  ['six fast sensors', SENSORS, full(1440), AS_ARRIVED],
  ['sensors whose pipeline has just started', SENSORS, { readings: 86_400, reach: 0.1 }, newest(MINUTE)],
  ['sensors whose backlog is about to leave', SENSORS, { ...full(87_800), beginsWithBacklog: true }, newest(MINUTE)],
  ['sensors that have stopped', SENSORS, { readings: 0, reach: 0 }, newest(MINUTE)],
  ['a reading every 10 s', paceOf(6, 10 * SECOND), full(36), { spanMs: 5 * MINUTE }],
  ['300 devices, once a minute', paceOf(300, MINUTE), full(300), { spanMs: HOUR }],
  ['hourly meters', paceOf(300, HOUR), full(5), { spanMs: 3 * DAY }],
  ['daily prices that ended before a weekend', paceOf(5, DAY, { to: NOW - 3 * DAY }), full(0), { spanMs: 30 * DAY }],
  ['100,000 keys, once a minute', paceOf(100_000, MINUTE), full(100_000), AS_ARRIVED],
  ['the fast replay of an old file', OLD_FILE, full(600), AS_ARRIVED],
  ['the slow replay of an old file', OLD_FILE, full(12), newest(DAY)],
  ['a source that is under a minute old', YOUNG, { readings: 300, reach: 0.5 }, AS_ARRIVED],
  ['a short source that has stopped', YOUNG, { readings: 0, reach: 0 }, newest()],
  ['keys that never come again', { ...paceOf(300, MINUTE), intervalMs: null }, full(300), AS_ARRIVED],
])('Live for %s', (_, pace, minute, window) => {
  expect(liveWindow(pace, minute, NOW)).toEqual(window);
});

test('near the edge between two windows, the one on show is kept', () => {
  for (const spanMs of [15 * MINUTE, HOUR])
    for (const seconds of [35, 37])
      expect(liveWindow(paceOf(10, seconds * SECOND), full(17), NOW, { spanMs })).toEqual({ spanMs });
  expect(liveWindow(paceOf(10, SECOND), full(600), NOW, { spanMs: HOUR })).toEqual(AS_ARRIVED);
  for (const shown of [AS_ARRIVED, newest(MINUTE)])
    expect(liveWindow(SENSORS, { readings: 1100, reach: 0.8 }, NOW, shown)).toEqual(shown);
  for (const shown of [AS_ARRIVED, newest(DAY)]) expect(liveWindow(OLD_FILE, full(20), NOW, shown)).toEqual(shown);
});

test('a backlog at the beginning of the minute does not fill it', () => {
  const tick = (seconds, count, catchingUp) => ({ at: NOW - seconds * SECOND, bands: [null, { count }], catchingUp });
  expect(minuteOf([tick(60, 900, true), tick(30, 5, false), tick(1, 5, true)], NOW)).toEqual({
    readings: 910,
    reach: 0.5,
    beginsWithBacklog: true,
    isCrowded: false,
  });
});

test.each([
  ['a fast stream', 20, 10_000, false, AS_ARRIVED],
  ['a slow stream', 20, 10, false, newest(MINUTE)],
  ['an upload of the past', 2, 100_000, false, newest(MINUTE)],
  ['a backlog', 20, 10_000, true, newest(MINUTE)],
])('Live in the first seconds of %s', (_, length, count, catchingUp, window) => {
  const ticks = Array.from({ length }, (_, n) => ({ at: NOW - (length - n) * 100, bands: [{ count }], catchingUp }));
  expect(liveWindow(SENSORS, minuteOf(ticks, NOW), NOW)).toEqual(window);
});
