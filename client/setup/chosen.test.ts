import { expect, test } from 'vitest';
import { suggestName } from './chosen.ts';

test.each([
  ['März.csv', 'Marz'],
  ['März 2024.csv'.normalize('NFD'), 'Marz-2024'],
  ['Łódź, Straße.json', 'Lodz-Strasse'],
  ['温度.csv', 'readings'],
  ['Ovens.csv', 'Ovens-3'],
])('the file %s suggests the name %s', (label, name) => {
  expect(suggestName({ source: { upload: '' }, label }, ['ovens', 'ovens-2'])).toBe(name);
});
