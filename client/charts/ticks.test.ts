import { expect, test } from 'vitest';
import { Zone } from '../../shared/zoned-time.ts';
import { timeTicks } from './ticks.ts';

const HOUR_MS = 3_600_000;

test.each([
  ['Asia/Kolkata', '2024-01-01T17:00Z', 4, '23:00,Jan 2,01:00,02:00'],
  ['Asia/Kathmandu', '2024-01-01T00:00Z', 24, '06:00,12:00,18:00,Jan 2'],
  ['America/Los_Angeles', '2024-03-10T08:00Z', 4, 'Mar 10,01:00,03:00,04:00,05:00'],
  ['America/Los_Angeles', '2024-11-03T07:00Z', 4, 'Nov 3,01:00,01:00,02:00,03:00'],
  ['Europe/Berlin', '2024-10-26T20:00Z', 24, 'Oct 27,06:00,12:00,18:00'],
  ['Australia/Lord_Howe', '2024-10-05T13:30Z', 4, 'Oct 6,01:00,03:00,04:00'],
  ['America/Santiago', '2024-09-06T00:00Z', 96, 'Sep 6,Sep 7,Sep 8,Sep 9'],
  ['America/Los_Angeles', '2023-12-15T00:00Z', 365 * 24, 'Jan 2024,Apr 2024,Jul 2024,Oct 2024'],
])('in %s, the ticks from %s for %i hours are %s', (name, start, hours, labels) => {
  const [zone, from] = [new Zone(name), Date.parse(start)];
  const { values, label } = timeTicks([from, from + hours * HOUR_MS], 'clock', 4, zone);
  expect(values.map(label).join()).toBe(labels);
  for (const value of values) expect(zone.clock(value)).toMatch(hours > 96 ? '00:00:00' : /:00:00$/);
});
