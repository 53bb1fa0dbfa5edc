import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { handDriven } from './dashboard.rig.ts';
import { Frames } from './frames.ts';
import { MAX_UNDRAWN_FRAMES } from './limits.ts';
import { Page } from './sockets.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Asks every millisecond for ten seconds. */
function framesWhile(commitsAt) {
  const pipeline = handDriven();
  const frames = new Frames(pipeline);
  const sent = [];
  for (let ms = 1; ms <= 10_000; ms++) {
    vi.advanceTimersByTime(1);
    if (commitsAt(ms)) pipeline.commit();
    const frame = frames.next();
    if (frame) sent.push({ ms, frame });
  }
  return sent;
}

test('an idle pipeline sends one empty frame a second', () => {
  const sent = framesWhile(() => false);
  expect(sent).toHaveLength(10);
  expect(Object.keys(sent[0].frame)).toEqual(['pipeline', 'number', 'now', 'ticks']);
});

test('commits go out as they happen, even soon after one that came out of step', () => {
  const sent = framesWhile((ms) => ms % 100 === 0 || ms === 195);
  expect(sent.filter(({ ms }) => ms > 1000 && ms % 100 !== 0)).toEqual([]);
});

test('a flood of commits makes about ten frames a second, with every tick once and only the changed parts', () => {
  const frames = framesWhile((ms) => ms % 7 === 0 && ms <= 7000).map(({ frame }) => frame);
  expect(frames.length).toBeLessThan(7 * 13);
  expect(frames.flatMap(({ ticks }) => ticks.map(({ at }) => at))).toEqual(
    Array.from({ length: 1000 }, (_, n) => n + 1),
  );
  expect(Object.keys(frames[0])).toEqual(['status', 'pipeline', 'number', 'now', 'ticks']);
});

test('a snapshot leaves a tick that no frame has carried to the next frame', () => {
  const pipeline = handDriven();
  pipeline.commit();
  const frames = new Frames(pipeline);
  pipeline.commit();
  expect(frames.snapshot()).toMatchObject({ number: 0, ticks: [{ at: 1 }], status: { totals: { in: 1 } } });
  expect(frames.next()).toMatchObject({ number: 1, ticks: [{ at: 2 }], status: { totals: { in: 2 } } });
});

function watchedByOnePage() {
  const frames = new Frames(handDriven());
  const socket = { on: vi.fn(), emit: vi.fn(), conn: { on() {} } };
  const page = new Page(socket, true);
  page.watch(frames);
  const offer = (count) =>
    Array.from({ length: count }, () => {
      vi.advanceTimersByTime(1000);
      return frames.next().number;
    }).filter((number) => page.takes(number));
  const snapshots = () => socket.emit.mock.calls.map(([, snapshot]) => snapshot.number);
  return { offer, snapshots, drawn: socket.on.mock.calls[0][1] };
}

test('a page that falls behind is skipped until it has drawn all that it got, and then starts again', () => {
  const { offer, snapshots, drawn } = watchedByOnePage();
  drawn(0);
  expect(offer(50)).toHaveLength(MAX_UNDRAWN_FRAMES);
  for (const number of [5, 1000, Number.NaN, '20', null]) drawn(number);
  expect(offer(1)).toEqual([]);
  expect(snapshots()).toEqual([0]);
  drawn(MAX_UNDRAWN_FRAMES);
  expect(snapshots()).toEqual([0, 51]);
  expect(offer(2)).toEqual([52, 53]);
});

test('a script that only listens gets every frame', () => {
  expect(watchedByOnePage().offer(50)).toHaveLength(50);
});

test('a rule with many keys is sent as its difference, and whole if it has few or was reset', () => {
  const pipeline = handDriven();
  const { changes } = pipeline.history().revisions;
  const frames = new Frames(pipeline);
  const frameAfter = (...added) => {
    for (const change of added) changes.push({ revision: changes.length + 1, keyCount: 1001, keys: {}, ...change });
    vi.advanceTimersByTime(1000);
    return frames.next();
  };
  const merged = frameAfter({ id: 'a', keyChanges: { x: 1, y: 2 } }, { id: 'b', keyChanges: { x: null } });
  expect([merged.rule, merged.ruleChange.revision, merged.ruleChange.keyChanges]).toEqual([
    undefined,
    3,
    { x: null, y: 2 },
  ]);
  expect(frameAfter({ id: 'c', keyChanges: {}, keyCount: 1000 }).rule.id).toBe('c');
  changes.length = 0;
  expect(frameAfter(...[...'defgh'].map((id) => ({ id, keyChanges: {} }))).rule.id).toBe('h');
});
