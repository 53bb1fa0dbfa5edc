import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createLog } from './log.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function logTo(isTTY) {
  const lines = [];
  return { lines, log: createLog({ isTTY, write: (line) => lines.push(line) }) };
}

test('programs get one JSON object for each line', () => {
  const { log, lines } = logTo(false);
  log.warn('100%s\nof it');
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { level: 'warn', time: expect.any(String), msg: '100%s\nof it' },
  ]);
});

test('a terminal gets plain lines, without the escape codes that a record may hold', () => {
  const { log, lines } = logTo(true);
  log.error('key \u001b[2Jone');
  expect(lines).toEqual([expect.stringMatching(/^\d\d:\d\d:\d\d Error: key one\n$/)]);
});

test('repeats are counted instead of written', () => {
  const { log, lines } = logTo(false);
  for (let n = 0; n < 1000; n++) log.warn('No broker.');
  log.info('Back.');
  vi.runAllTimers();
  log.warn('No broker.');
  const messages = lines.map((line) => JSON.parse(line).msg);
  expect(messages).toEqual(['No broker.', 'Back.', 'No broker. (999 more in 10 s)', 'No broker.']);
});

test('a flood of different warnings is cut short, and hides no error', () => {
  const { log, lines } = logTo(true);
  for (let n = 0; n < 1000; n++) log.warn(`Record ${n}`);
  log.error('Disk full.');
  vi.runAllTimers();
  expect(lines.slice(200)).toEqual([expect.stringContaining('Disk full.'), expect.stringContaining('800 more')]);
});
