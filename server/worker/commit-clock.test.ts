import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { CommitClock } from './commit-clock.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** The gaps between commits on the fake clock, with `between` called before each. */
async function gapsOf(count, between) {
  const clock = new CommitClock(new AbortController().signal);
  const times = [];
  while (times.length <= count) {
    between(clock);
    await Promise.all([clock.next(), vi.runAllTimersAsync()]);
    times.push(performance.now());
  }
  return times.slice(1).map((time, index) => time - times[index]);
}

test('commits are 100 ms apart, and up to a second while behind', async () => {
  expect(await gapsOf(2, (clock) => clock.noteChange(false))).toEqual([100, 100]);
  expect(await gapsOf(6, (clock) => clock.noteChange(true))).toEqual([100, 200, 400, 800, 1000, 1000]);
});

test.each([
  [50_000, 100],
  [600_000, 300],
  [9_000_000, 1000],
])('%d bytes of open episodes put them %d ms apart, but do not hold up a revision', async (bytes, gapMs) => {
  const change = (clock) => {
    clock.noteCost(0, bytes);
    clock.noteChange(false);
  };
  expect(await gapsOf(1, change)).toEqual([gapMs]);
  expect(await gapsOf(1, (clock) => [change(clock), clock.commitSoon()])).toEqual([0]);
});

test('commits that are slow again and again get a rest, but one slow commit does not', async () => {
  const took = [5, 5, 400, 5, 80, 80, 900, 900, 5];
  const change = (clock) => [clock.noteCost(took.shift(), 0), clock.noteChange(false)];
  expect(await gapsOf(8, change)).toEqual([100, 100, 100, 100, 200, 200, 1000, 100]);
});

test('workers that began at different times commit at the same moments', async () => {
  const times = [7, 45].map(async (lateMs) => {
    await new Promise((resolve) => setTimeout(resolve, lateMs));
    const clock = new CommitClock(new AbortController().signal);
    const commits = [];
    while (commits.length < 3) {
      clock.noteChange(false);
      await clock.next();
      commits.push(Date.now());
    }
    return commits;
  });
  await vi.runAllTimersAsync();
  expect(await Promise.all(times)).toEqual([
    [7, 100, 200],
    [45, 100, 200],
  ]);
});
