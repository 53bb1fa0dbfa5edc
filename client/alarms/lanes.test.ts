import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../shared/time-units.ts';
import { alarmedAfter, lanesOf } from './lanes.ts';

/** Times are given and shown in minutes. */
const row = (key, start, end, open = false) => ({
  key,
  watch: 'w',
  severity: 'warning',
  start: start * MINUTE_MS,
  end: end * MINUTE_MS,
  durationMs: (end - start) * MINUTE_MS,
  open,
});

/** The bars after some answers, one after another. */
function barsAfter(...answers) {
  const seen = { alarmed: new Set(), slowMs: new Map([['slow', 120 * MINUTE_MS]]) };
  let lanes = [];
  for (const { alarms = [], open = alarms.length, rows = [], from = 0, now = 100 } of answers) {
    seen.alarmed = alarmedAfter(seen.alarmed, alarms, rows);
    lanes = lanesOf({ alarms, open }, rows, seen, [from * MINUTE_MS, now * MINUTE_MS], true);
  }
  const textOf = ({ episode, start, end, isPending }) =>
    `${episode.key} ${start / MINUTE_MS}-${end === null ? '' : end / MINUTE_MS}${isPending ? ' hatched' : ''}`;
  return lanes.map(({ bars }) => bars.map(textOf));
}

const ALARMED = { alarms: [row('a', 60, 90)] };

test('an open alarm replaces what a window saw of it, and keeps the earlier episodes of its key', () => {
  const rows = [row('b', 70, 80), row('a', 60, 99, true), row('a', 20, 40), row('c', 0, 5)];
  expect(barsAfter({ alarms: [row('a', 40, 99)], rows, from: 10 })).toEqual([['a 40-', 'a 20-40'], ['b 70-80']]);
});

test('what an old window calls open has closed, unless the list of alarms is only a part', () => {
  const rows = [row('a', 60, 99, true)];
  expect(barsAfter(ALARMED, { rows }, { rows })).toEqual([['a 60-99']]);
  expect(barsAfter(ALARMED, { rows, open: 1 })).toEqual([['a 60-']]);
});

test("a retired key's bars end when it was retired, at the latest", () => {
  const rows = [row('a', 20, 99, true), { ...row('a', 10, 20, true), watch: 'other' }].map((each) => ({
    ...each,
    retiredAt: 50 * MINUTE_MS,
  }));
  for (const answers of [[ALARMED, { rows }], [{ rows }], [{ rows, open: 1 }]])
    expect(barsAfter(...answers)).toEqual([['a 20-50'], ['a 10-20']]);
  expect(barsAfter(ALARMED, { rows, from: 60 })).toEqual([]);
});

test('a fault that goes on is not drawn as closed while its new watch has raised no alarm', () => {
  expect(barsAfter({ rows: [row('a', 60, 99, true)] })).toEqual([['a 60- hatched']]);
});

test("it keeps its beginning when that watch's alarm opens", () => {
  expect(barsAfter({ alarms: [row('a', 90, 99)], rows: [row('a', 60, 99, true)] })).toEqual([['a 60-']]);
});

/** Three faults that began at 280, and one of a key that stopped sending at 180. */
const faultsAt = (now, since = 280) => [
  row('good', since, now, true),
  row('fast', since + 120, now + 120, true),
  row('slow', since - 120, now - 120, true),
  row('stopped', 160, 180, true),
];
const alarmsAt = (now) => ({ alarms: faultsAt(now), now: 300 });
const rowsAt = (now) => ({ rows: faultsAt(now), now: 300 });
const BARS = ['fast 280-', 'good 280-', 'slow 280-', 'stopped 160-'];
const sortedBarsAfter = (...answers) =>
  barsAfter(...answers)
    .flat()
    .sort();

test("an open bar has its episode's length whatever the clock shows, unless its key has stopped sending", () => {
  expect(sortedBarsAfter(alarmsAt(300))).toEqual(BARS);
});

test('so has a hatched one, also once its alarm has opened', () => {
  expect(sortedBarsAfter(rowsAt(300))).toEqual(BARS.map((bar) => `${bar} hatched`));
  expect(sortedBarsAfter(rowsAt(300), { ...rowsAt(300), alarms: faultsAt(300, 295) })).toEqual(BARS);
});

test('the bar of a slow key keeps its beginning when that key stops sending', () => {
  expect(barsAfter({ ...alarmsAt(300), now: 400 })).toContainEqual(['slow 280-']);
});
