import { expect, test } from 'vitest';
import { outlineSelector } from './live-outline.ts';

const tickOf = (key, value, more = {}) => ({
  bands: [0, 1].map((band) => (band === +(value > 30) ? { count: 1, min: value, max: value, mean: value } : null)),
  points: [[key, value, +(value > 30)]],
  sampled: false,
  catchingUp: false,
  ...more,
});

function begin() {
  const view = { rule: { bands: ['low', 'high'] }, steps: [{ thresholds: [30] }] };
  const store = { now: 0, view, ticks: [tickOf('gone', 10), tickOf('a', 20)] };
  const select = outlineSelector(null);
  return { store, select, first: select(store) };
}

test.each([
  [
    'a value beyond the axis',
    tickOf('a', -5),
    { values: { range: [expect.toSatisfy((from) => from <= -5), expect.any(Number)] } },
  ],
  ['a new key', tickOf('b', 20), { keys: ['a', 'b', 'gone'] }],
  ["a band's first reading", tickOf('a', 30.1), { filled: [true, true] }],
  ['a sample', tickOf('a', 20, { sampled: true }), { sampled: true }],
  ['catching up', tickOf('a', 20, { catchingUp: true }), { catchingUp: true }],
])('%s shows in the same frame', (_, tick, expected) => {
  const { store, select, first } = begin();
  store.ticks.push(tick, tickOf('a', 20));
  expect(select(store, first)).toMatchObject(expected);
});

test('what has left the charts is noticed at the next survey', () => {
  const { store, select, first } = begin();
  store.ticks.shift();
  expect(select({ ...store, now: 100 }, first)).toBe(first);
  expect(select({ ...store, now: 2000 }, first).keys).toEqual(['a']);
});

test('12 keys are lines, and 13 are not', () => {
  const { store, select, first } = begin();
  for (let key = 0; key < 10; key++) store.ticks.push(tickOf(`k${key}`, 20));
  const twelve = select(store, first);
  expect(twelve.keys).toHaveLength(12);
  store.ticks.push(tickOf('one more', 20));
  expect(select(store, twelve).keys).toBeNull();
});
