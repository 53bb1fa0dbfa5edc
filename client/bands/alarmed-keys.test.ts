import { expect, test } from 'vitest';
import { alarmedKeys, alarmedSelector, aroundAlarms } from './alarmed-keys.ts';

const alarm = (key, more = {}) => ({
  key,
  group: 'g',
  severity: 'warning',
  open: false,
  field: 'other',
  durationMs: 1,
  ...more,
});

test('critical alarms are named first, then open ones, those on the charted value, and the longest', () => {
  const alarms = [
    alarm('short'),
    alarm('long', { durationMs: 9 }),
    alarm('charted', { field: null, limit: 5 }),
    alarm('open', { open: true }),
    alarm('critical', { severity: 'critical' }),
    alarm('open'),
  ];
  expect(alarmedKeys(alarms)).toEqual(['critical', 'open', 'charted', 'long', 'short']);
});

test('a line is kept only around its alarms, and is not joined between them', () => {
  const run = Array.from({ length: 12 }, (_, time) => [time, 7]).flat();
  const lines = ['a', 'b'].map((key) => ({ key, band: 0, runs: [run] }));
  const spans = [
    ['a', 2, 2],
    ['a', 10, null],
  ];
  expect(aroundAlarms(lines, spans, 1)).toEqual([
    {
      key: 'a',
      band: 0,
      runs: [
        [1, 7, 2, 7, 3, 7],
        [9, 7, 10, 7, 11, 7],
      ],
    },
  ]);
});

test('a key of the group stays named for a minute after its alarm, and at most eight are', () => {
  const select = alarmedSelector('g');
  const at = (now, ...longest) => select({ now, view: { status: { episodes: { longest } } } });
  expect(at(0, alarm('a'), alarm('b', { group: 'another' }))).toEqual(['a']);
  expect(at(59_000, alarm('c'))).toEqual(['a', 'c']);
  expect(at(61_000)).toEqual(['c']);
  expect(at(62_000, ...Array.from({ length: 50 }, (_, index) => alarm(`k${index}`)))).toHaveLength(8);
});
