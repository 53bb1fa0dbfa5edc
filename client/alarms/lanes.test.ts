import { expect, test } from 'vitest';
import { laneOf, lanesOf } from './lanes.ts';

const row = (key, start, end, open = false) => ({ key, watch: 'w', severity: 'warning', start, end, open });
const SEEN = new Set([laneOf(row('a'))]);
const barsOf = (...given) =>
  lanesOf(...given).map(({ bars }) => bars.map(({ episode, start, end }) => `${episode.key} ${start}-${end ?? ''}`));

test('an open alarm replaces what a window saw of it, and keeps the earlier episodes of its key', () => {
  const rows = [row('b', 70, 80), row('a', 60, 99, true), row('a', 20, 40), row('c', 0, 5)];
  expect(barsOf([row('a', 40)], SEEN, rows, 10, true)).toEqual([['a 40-', 'a 20-40'], ['b 70-80']]);
});

test('what an old window calls open has closed, unless the list of alarms is only a part', () => {
  expect(barsOf([], SEEN, [row('a', 60, 99, true)], 0, true)).toEqual([['a 60-99']]);
  expect(barsOf([], undefined, [row('a', 60, 99, true)], 0, true)).toEqual([['a 60-']]);
});

test("a retired key's bars end when it was retired, at the latest", () => {
  const rows = [row('a', 20, 99, true), { ...row('a', 10, 20, true), watch: 'other' }].map((each) => ({
    ...each,
    retiredAt: 50,
  }));
  for (const seen of [SEEN, new Set(), undefined])
    expect(barsOf([], seen, rows, 0, true)).toEqual([['a 20-50'], ['a 10-20']]);
  expect(barsOf([], SEEN, rows, 60, true)).toEqual([]);
});

test('the open alarm of a key whose clock is fast keeps its length, and ends with the others', () => {
  const alarms = [row('fast', 900), row('a', 60)].map((alarm) => ({ ...alarm, durationMs: 30 }));
  expect(barsOf(alarms, SEEN, [], 0, true, 100)).toEqual([['fast 70-'], ['a 60-']]);
});

test('a fault that goes on is not drawn as closed while its new watch has raised no alarm', () => {
  expect(lanesOf([], new Set(), [row('a', 60, 99, true)], 0, true)).toMatchObject([
    { bars: [{ end: null, isPending: true }] },
  ]);
});

test("it keeps its beginning when that watch's alarm opens", () => {
  expect(barsOf([row('a', 90)], SEEN, [row('a', 60, 99, true)], 0, true)).toEqual([['a 60-']]);
});
