import { expect, test } from 'vitest';
import { KEY_COLOUR_COUNT, KeyColours } from './colours.ts';

const keys = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index}`);

test('a handful of keys differ, and keep their colours after a reload in another order', () => {
  let saved = [];
  const before = new KeyColours([], (owners) => {
    saved = [...owners];
  });
  const handful = keys('sensor_', KEY_COLOUR_COUNT);
  const colours = handful.map((key) => before.of(key));
  expect(new Set(colours).size).toBe(KEY_COLOUR_COUNT);
  const after = new KeyColours(saved, () => {});
  expect(handful.toReversed().map((key) => after.of(key))).toEqual(colours.toReversed());
});

test('a few keys chosen from thousands differ', () => {
  const colours = new KeyColours([], () => {});
  for (const key of keys('k', 5000)) colours.of(key);
  const chosen = ['k3', ...keys('k499', 9)];
  const kept = colours.of('k3');
  colours.separate(chosen);
  expect(new Set(chosen.map((key) => colours.of(key))).size).toBe(chosen.length);
  expect(colours.of('k3')).toBe(kept);
});
