import { expect, test } from 'vitest';
import { formatCount, formatDuration, formatRate, formatShare, formatValue, formatValues } from './format.ts';

test('unknown is a dash, never a zero', () => {
  expect([formatCount(null), formatRate(undefined), formatShare(0, 0)]).toEqual(['–', '–', '–']);
  expect([formatCount(0), formatRate(0), formatShare(0, 1)]).toEqual(['0', '0/s', '0%']);
});

test('rounding never turns a few into none, or nearly all into all', () => {
  expect([formatShare(1, 1e6), formatShare(999_999, 1e6), formatRate(0.01)]).toEqual(['<0.1%', '>99.9%', '<0.1/s']);
});

test('rates have three digits', () => {
  expect([4.84, 48.4, 12_440, 999_999].map(formatRate)).toEqual(['4.8/s', '48/s', '12.4K/s', '1M/s']);
});

test('huge and tiny values stay short', () => {
  const values = [0.1 + 0.2, -0, 123_456_789, 1.5e21, -2.5e-9];
  expect(values.map(formatValue)).toEqual(['0.3', '0', '123,456,789', '1.5e21', '-2.5e-9']);
});

test('a column of values lines up', () => {
  expect(formatValues([27, 16.95, -0.5])).toEqual(['27.00', '16.95', '-0.50']);
  expect(formatValues([123_456_789.4, 0.125, null])).toEqual(['123,456,789', '0.125', '–']);
  expect(formatValues([1.25, 1e21])).toEqual(['1.25', '1e21']);
  expect(formatValues([4.2e12, 0.125])).toEqual(['4,200,000,000,000', '0.125']);
});

test('a duration has its two largest units', () => {
  const durations = [0, 250, 59_999, 250_000, 3_600_000, 41 * 3_600_000];
  expect(durations.map(formatDuration)).toEqual(['0 s', '250 ms', '59 s', '4 min 10 s', '1 h', '1 d 17 h']);
});
