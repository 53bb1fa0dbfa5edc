import { expect, test } from 'vitest';
import { durationMs } from '../../shared/duration.ts';
import { parseDuration, parseNumber } from './typed.ts';

test.each([
  ['31,5', 31.5],
  [' −15 ', -15],
  ['0,125', 0.125],
  ['1234,567', 1234.567],
  ['1.125', 1.125],
  ['31,', 31],
  ['5e12', 5e12],
])('%j is %d', (text, value) => {
  expect(parseNumber(text)).toBe(value);
});

test.each(['', ' ', '-', '1,000', '-12,500', '1,000.5', '1.000,5', '1 000', '30°', '0x10', '1e999', 'Infinity'])(
  '%j is not guessed at',
  (text) => {
    expect(parseNumber(text)).toEqual({ text, problem: expect.any(String) });
  },
);

test('a duration may have several units', () => {
  expect(['1h30m', '1 h 30 m', '1.5h', '89m59s1000ms'].map(durationMs)).toEqual(Array(4).fill(5_400_000));
  for (const text of ['1h3', '1h30', 'h', '']) expect(parseDuration(text)).toMatchObject({ text });
});
