import { expect, test } from 'vitest';
import { Zone } from '../../shared/zoned-time.ts';
import { minuteText } from './words.ts';

test.each([
  ['2024-03-01T23:30Z', '00:30'],
  ['2024-03-01T22:30Z', 'Mar 1 23:30'],
  ['2024-01-31T23:30Z', 'Feb 1 00:30'],
  ['2023-03-02T08:00Z', '2023-03-02 09:00'],
])('on 2 March 2024 in Berlin, %s is %s', (time, text) => {
  expect(minuteText(new Zone('Europe/Berlin'), Date.parse(time), Date.parse('2024-03-02T08:00Z'))).toBe(text);
});
