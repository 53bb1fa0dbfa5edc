import { expect, test } from 'vitest';
import { formatZonedTime, Zone } from './zoned-time.ts';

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

test('only a time of today in the zone goes without its date', () => {
  const { time } = new Zone('Asia/Kolkata');
  const at = Date.parse('2024-03-04T23:55:07.020+05:30');
  expect(time(at, at + 1000)).toBe('23:55:07.020');
  expect(time(at, at + 600_000)).toBe('2024-03-04 23:55:07');
});

test.each([
  ['America/Los_Angeles', '2024-07-01T00:00', '07:00', '07:00'],
  ['America/Los_Angeles', '2024-11-03T01:30', '08:30', '09:30'],
  ['America/Los_Angeles', '2024-03-10T02:30', '10:30', '10:30'],
  ['Australia/Lord_Howe', '2024-04-07T01:45', '14:45', '15:15'],
])('in %s, %s is first at %s and last at %s UTC', (name, wall, ...clocks) => {
  const instants = new Zone(name).instantsOf(Date.parse(`${wall}Z`));
  expect(instants.map((instant) => new Date(instant).toISOString().slice(11, 16))).toEqual(clocks);
});
