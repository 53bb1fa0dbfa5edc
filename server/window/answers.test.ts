import { expect, test, vi } from 'vitest';
import { Answers, LARGE_BYTES, LARGE_PER_NAME } from './answers.ts';
import { series, topicRig } from './windows.rig.ts';

test('only the most recently used of the large answers about windows are kept, for each name', () => {
  const answers = new Answers(100 * LARGE_BYTES);
  const windows = Array.from({ length: LARGE_PER_NAME + 2 }, () => ({}));
  const keptUnder = (name) => windows.filter((window) => answers.get(window, name, null)).length;
  for (const window of windows) {
    answers.setForWindow(window, 'keys', null, true, LARGE_BYTES);
    answers.setForWindow(window, 'order', null, true, LARGE_BYTES);
    answers.setForWindow(window, 'small', null, true, LARGE_BYTES - 1);
    answers.set(window, 'of a chunk', null, true, LARGE_BYTES);
    expect(answers.get(windows[0], 'keys', null)).toBe(true);
  }
  expect(['keys', 'order'].map(keptUnder)).toEqual([LARGE_PER_NAME, LARGE_PER_NAME]);
  expect(['small', 'of a chunk'].map(keptUnder)).toEqual([windows.length, windows.length]);
});

test('a new table of keys drops the answers about earlier windows, and keeps those about chunks', async ({
  onTestFinished,
}) => {
  const remembered = vi.spyOn(Answers.prototype, 'setForWindow');
  onTestFinished(() => remembered.mockRestore());
  const { ask } = topicRig([series(100)], undefined, { sizes: { keyTableBytes: 1 } });
  await ask('keys', { last: 50 });
  const [answers] = remembered.mock.contexts;
  const [window, , version] = remembered.mock.calls.find(([, name]) => name === 'keys');
  const chunk = {};
  answers.set(chunk, 'outline', null, true, 0);
  expect(answers.get(window, 'keys', version)).toBeDefined();

  await ask('keys', { last: 60 });
  expect(answers.get(window, 'keys', version)).toBeUndefined();
  expect(answers.get(chunk, 'outline', null)).toBe(true);
});
