import fc from 'fast-check';
import { expect, test } from 'vitest';
import { suggestName, suggestThreshold } from './suggestions.ts';

test.each([
  ['März.csv', 'Marz'],
  ['März 2024.csv'.normalize('NFD'), 'Marz-2024'],
  ['Łódź, Straße.json', 'Lodz-Strasse'],
  ['温度.csv', 'readings'],
  ['Ovens.csv', 'Ovens-3'],
])('the file %s suggests the name %s', (label, name) => {
  expect(suggestName({ source: { upload: '' }, label }, ['ovens', 'ovens-2'])).toBe(name);
});

const evenly = (from, to) => Array.from({ length: 1001 }, (_, step) => from + ((to - from) * step) / 1000);

test.each([
  [evenly(0, 47), 42],
  [evenly(1000.01, 1000.48), 1000.43],
  [[...evenly(0, 47).slice(0, -1), 1e9], 42],
  [evenly(0, 1).map(Math.round), 0],
  [evenly(7, 7), 7],
  [[], undefined],
])('suggests a round number under the highest tenth (%#)', (percentiles, threshold) => {
  expect(suggestThreshold(percentiles)).toBe(threshold);
});

test('where values differ, the suggestion leaves neither side empty', () => {
  const values = fc.uniqueArray(fc.double({ noNaN: true, noDefaultInfinity: true }), {
    minLength: 2,
    comparator: 'SameValueZero',
  });
  const splits = (unsorted) => {
    const sorted = unsorted.toSorted((a, b) => a - b);
    const threshold = suggestThreshold(sorted);
    return sorted[0] <= threshold && threshold < sorted.at(-1);
  };
  fc.assert(fc.property(values, splits), { seed: 1 });
});

test('a gzipped file is named without both of its extensions', () => {
  expect(suggestName({ source: { upload: 'id' }, label: 'ovens.2024.csv.gz' }, [])).toBe('ovens.2024');
});
