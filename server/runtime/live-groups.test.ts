import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LIVE_SPAN_MS, MAX_LIVE_GROUPS } from '../../shared/protocol.ts';
import { LiveGroups } from './live-groups.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function liveGroups() {
  const audience = { tellWorkers: vi.fn(), tellInstances: vi.fn() };
  const groups = new LiveGroups(['all'], audience);
  const stats = {
    bands: [{ count: 1, min: 5, max: 5, mean: 5 }],
    points: [],
    rejected: 0,
    newest: { bands: [[{ value: 5 }]], rejected: [], outputs: {} },
  };
  const commit = (names, isLimited = false) => {
    groups.accept({ byGroup: { groups: names.map((name) => [name, stats]), isLimited } }, Date.now(), false);
    vi.advanceTimersByTime(100);
  };
  const tickCount = (name) => groups.viewOf(name)?.ticksAfter(0).length ?? 0;
  return { groups, commit, tickCount, ...audience };
}

test('a group keeps its past until a worker leaves it out, and then says that it has less than the span', () => {
  const { groups, commit, tickCount } = liveGroups();
  commit(['a', 'b']);
  commit(['b']);
  expect([tickCount('a'), tickCount('b'), groups.choose('b').known]).toEqual([1, 2, 'whole']);
  commit(['a'], true);
  commit(['b']);
  expect([tickCount('a'), groups.choose('a').known]).toEqual([2, 'whole']);
  expect([tickCount('b'), groups.choose('b').known]).toEqual([1, 'since-chosen']);
  vi.advanceTimersByTime(LIVE_SPAN_MS);
  expect(groups.choose('b').known).toBe('whole');
});

test('workers get the newest choices of all instances, until they lapse', () => {
  const { groups, commit, tellWorkers, tellInstances } = liveGroups();
  const others = Array.from({ length: MAX_LIVE_GROUPS }, (_, n) => `g${n}`);
  groups.choose('mine');
  for (const name of others) groups.chooseElsewhere(name);
  commit(others, true);
  expect(groups.choose('mine').known).toBe('none');
  expect(tellWorkers).toHaveBeenLastCalledWith(others);
  expect(tellInstances.mock.calls).toEqual([['mine']]);
  vi.advanceTimersByTime(10_000);
  commit(others, true);
  expect(tellWorkers).toHaveBeenLastCalledWith([]);
});
