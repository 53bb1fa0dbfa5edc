import { expect, test } from 'vitest';
import { formatZonedTime } from './zoned-time.ts';

test.each([
  ['2024-03-01T00:00:00Z', undefined, '2024-03-01 00:00:00 UTC'],
  ['2024-03-01T00:00:00.250Z', 'UTC', '2024-03-01 00:00:00.250 UTC'],
  ['2024-02-29T23:00:00Z', 'Europe/Berlin', '2024-03-01 00:00:00 +01:00'],
  ['2024-10-27T00:30:00Z', 'Europe/Berlin', '2024-10-27 02:30:00 +02:00'],
  ['2024-10-27T01:30:00Z', 'Europe/Berlin', '2024-10-27 02:30:00 +01:00'],
  ['2024-01-01T03:30:00Z', 'America/St_Johns', '2024-01-01 00:00:00 -03:30'],
  ['2024-01-01T00:00:00Z', 'Europe/London', '2024-01-01 00:00:00 +00:00'],
  ['1879-12-31T23:06:32Z', 'Europe/Berlin', '1880-01-01 00:00:00 +00:53:28'],
])('%s in %s is %s', (instant, zone, shown) => {
  expect(formatZonedTime(Date.parse(instant), zone)).toBe(shown);
});

test.each(['UTC', 'Asia/Tokyo'])('a number that no date can hold is shown as such in %s', (zone) => {
  expect(formatZonedTime(1e17, zone)).toBe('out of range');
});
