import { expect, test } from 'vitest';
import { nameOfFile } from './paths.ts';

test.each([
  ['data/last week.csv', 'last-week'],
  ['température.csv', 'temp-rature'],
  ['2024 05.csv', '2024-05'],
])('%s keeps the name that its state is saved under', (path, name) => {
  expect(nameOfFile(path)).toBe(name);
});

test('files with no Latin letters get names of their own', () => {
  const names = ['温度.csv', '湿度.csv', '温度1.csv', '湿度1.csv', 'датчик.yaml', '🌡.csv'].map(nameOfFile);
  for (const name of names) expect(name).toMatch(/^file-[0-9a-f]{8}$/);
  expect(new Set(names).size).toBe(names.length);
  expect(nameOfFile('elsewhere/温度.csv')).toBe(names[0]);
});
