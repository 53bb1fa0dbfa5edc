import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mergeOpenEpisodes } from '../../model/watch/facts.ts';
import { batchOf, EPOCH, liveRig } from '../watch.rig.ts';
import { MAX_WATCHED_KEYS } from './partition.ts';

const LOW = { threshold: 52, watch: { band: 'low', deadband: 5 } };

test.each([
  ['the first value past the deadband', LOW, [60, 52, 57, 40, 57.1], ['opened@1', 'closed@4']],
  ['equal going up', { ...LOW, equal: 'high' }, [52, 51, 56, 57], ['opened@1', 'closed@3']],
  ['decimals', { threshold: 0.7, watch: { band: 'low', deadband: 0.1 } }, [0, 0.8, 0.81], ['opened@0', 'closed@2']],
  ["the key's own threshold", { ...LOW, keys: { a: 10 } }, [40, 10, 15, 16], ['opened@1', 'closed@3']],
  ['no rejected reading', LOW, [40, Number.NaN, 40], ['opened@0']],
  [
    'either side of a middle band',
    { threshold: [10, 20], watch: { band: 'middle', deadband: 2 } },
    [21, 15, 22, 8.5, 22.5, 15, 8],
    ['opened@1', 'closed@4', 'opened@5', 'closed@6'],
  ],
])('an episode closes at %s', (_, rule, values, story) => {
  const rig = liveRig(rule);
  rig.feedValues(...values);
  expect(rig.story()).toEqual(story);
});

test('an episode counts once it has lasted for the hold, even if only at its closing reading', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high', hold: '2s' } });
  rig.feedValues(31, 20, 31, 35, 20, 31, 31);
  expect(rig.live.open(0).count).toBe(0);
  rig.feedValues(33);
  expect(rig.story()).toEqual(['opened@4', 'closed@4', 'opened@7']);
  expect(rig.events[1]).toMatchObject({
    id: 'plant:0:2',
    start: EPOCH + 2000,
    durationMs: 2000,
    extreme: 35,
    key: 'a',
  });
  expect(rig.live.open(0).longest).toMatchObject([{ id: 'plant:0:5', durationMs: 2000, extreme: 33, open: true }]);
});

const [MINUTE, DAY] = [60_000, 86_400_000];
const minute = (count) => EPOCH + count * MINUTE;
const FUTURE = Date.UTC(2099, 0);

function withHold(...readings) {
  const rig = liveRig({ threshold: 30, watch: { band: 'high', hold: '2m' } });
  for (const [time, value] of readings) {
    rig.feed([['a', time, value]], { writtenAt: minute(10) });
    rig.restart();
  }
  return rig.events.map(({ event, offset, durationMs }) => `${event}@${offset} ${durationMs / MINUTE}`);
}

describe.each([
  ['cannot be read', Number.NaN],
  ['is from a clock that has just booted', 5000],
  ["lies before the key's newest", minute(-1)],
  ['lies far ahead', FUTURE],
])('a time that %s', (_, odd) => {
  test('opens no episode', () => {
    expect(withHold([minute(0), 1], [odd, 40], [minute(1), 40], [minute(2), 40])).toEqual([]);
  });

  test('neither ripens nor closes one', () => {
    const story = withHold([minute(0), 40], [odd, 40], [minute(1), 40], [odd, 1], [minute(2), 40], [minute(3), 1]);
    expect(story).toEqual(['opened@4 2', 'closed@5 3']);
  });
});

test.each([0, minute(-600), FUTURE])('a clock that has really jumped to %d is followed', (to) => {
  const story = withHold([minute(0), 40], [minute(1), 40], [to, 40], [to + MINUTE, 40], [to + 2 * MINUTE, 1]);
  expect(story).toEqual(['opened@3 2', 'closed@4 3']);
});

test.each([
  [
    'old readings',
    [
      [minute(0), 1],
      [minute(0) - 5 * DAY, 40],
      [minute(1) - 5 * DAY, 40],
    ],
  ],
  [
    'the setting of a clock',
    [
      [0, 40],
      [MINUTE, 40],
    ],
  ],
])('the leap after %s is no time that has passed', (_, before) => {
  expect(withHold(...before, [minute(1), 40])).toEqual([]);
});

test('without a time field, a stamp that steps back gives no negative duration and no second opening', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high', hold: '1s' } });
  const stamps = [Number.NaN, 5000, Number.NaN, 6000, 1000, 7000, 0];
  const batch = batchOf(stamps.map((_, row) => ['a', Number.NaN, row < 6 ? 40 : 10]));
  batch.messages.timestamp.set(stamps);
  rig.feed([], Object.assign(batch, { untimed: 0 }));
  expect(rig.events).toMatchObject([
    { event: 'opened', id: 'plant:0:0', offset: 3, start: 5000, durationMs: 1000 },
    { event: 'closed', id: 'plant:0:0', durationMs: 0 },
  ]);
});

test('a commit saves the clocks that changed, and a restart finds them all', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high' } });
  rig.feed(Array.from({ length: 5000 }, (_, key) => [`k${key}`, minute(0), 1]));
  const whole = rig.commit();
  const costs = Array.from({ length: 150 }, (_, key) => rig.feed([[`k${key}`, minute(2), 1]]) && rig.commit());
  expect(Math.max(...costs)).toBeLessThan(whole / 25);
  expect(costs.reduce((sum, bytes) => sum + bytes)).toBeLessThan(whole / 4);
  rig.restart();
  rig.feed(Array.from({ length: 151 }, (_, key) => [`k${key}`, minute(1), 40]));
  expect(rig.events).toMatchObject([{ key: 'k150' }]);
});

test('past the limit of clocks, the stalest are forgotten', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high' } });
  rig.feed(Array.from({ length: MAX_WATCHED_KEYS + 1 }, (_, key) => [`k${key}`, EPOCH + 1 + key, 1]));
  rig.feed([
    ['k0', EPOCH, 40],
    [`k${MAX_WATCHED_KEYS}`, EPOCH, 40],
  ]);
  expect(rig.events).toMatchObject([{ key: 'k0' }]);
});

test('a new threshold leaves an episode open, and judges it from the cut-over', () => {
  const rig = liveRig(LOW);
  rig.feedValues(45);
  rig.changeRule({ ...LOW, threshold: 30 });
  rig.feed([]);
  rig.feedValues(34, 45);
  expect(rig.events).toMatchObject([
    { event: 'opened', id: 'plant:0:0', revision: 1 },
    { event: 'closed', id: 'plant:0:0', revision: 2, offset: 2, reason: 'recovered' },
  ]);
});

test.each([
  ['watch_removed', undefined],
  ['band_changed', { band: 'high' }],
])('%s closes episodes at the cut-over of an idle partition, for good', (reason, watch) => {
  const rig = liveRig(LOW);
  rig.feedValues(45, 44);
  rig.restart();
  rig.changeRule({ threshold: 52, watch });
  rig.feed([]);
  rig.restart();
  rig.feed([]);
  expect(rig.events.slice(1)).toMatchObject([{ event: 'closed', id: 'plant:0:0', band: 'low', offset: 2, reason }]);
  expect(rig.live.open(0).count).toBe(0);
});

test('restarts and new key tables change no event, and each key has the events that it would have alone', () => {
  const rule = { threshold: 5, keys: { k3: 2 }, watch: { band: 'high', deadband: 1, hold: '20ms' } };
  const reading = fc.tuple(fc.nat(150), fc.nat(10));
  const step = fc.tuple(fc.array(reading, { maxLength: 200, size: 'max' }), fc.constantFrom('restart', 'replaceKeys'));
  const property = fc.property(fc.array(step, { minLength: 2 }), (steps) => {
    const disturbed = liveRig(rule);
    const all = [];
    for (const [readings, disturbance] of steps) {
      const timed = readings.map(([key, value], index) => [`k${key}`, EPOCH + all.length + index, value]);
      all.push(...timed);
      disturbed.feed(timed);
      disturbed[disturbance]();
    }
    const steady = liveRig(rule);
    steady.feed(all);
    expect(disturbed.events).toEqual(steady.events);

    const alone = liveRig(rule);
    alone.feed(all.map(([key, time, value]) => [key, time, key === all[0][0] ? value : Number.NaN]));
    expect(alone.events).toEqual(steady.events.filter(({ key }) => key === all[0][0]));
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

test('a commit saves nothing where nothing has changed, and a newer format is refused', () => {
  const rig = liveRig(LOW);
  rig.feedValues(45);
  const [, saved] = rig.live.changes(0).find(([part]) => part === 0);
  rig.feed([]);
  expect(rig.live.changes(0)).toEqual([]);
  expect(() => rig.live.restore(0, [[0, Uint8Array.of(3, ...saved.subarray(1))]])).toThrow(/format 3.*Upgrade/);
});

test('keys that go high once and never return make room, and alarms go on', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high', hold: '1s' } });
  rig.feed([0, 1000].map((time) => ['first', EPOCH + time, 40]));
  rig.feed(Array.from({ length: MAX_WATCHED_KEYS }, (_, key) => [`k${key}`, EPOCH, 40]));
  rig.feed([0, 1000].map((time) => ['late', EPOCH + time, 40]));
  rig.restart();
  expect(rig.events).toMatchObject([
    { key: 'first', event: 'opened' },
    { key: 'first', event: 'closed', reason: 'forgotten' },
    { key: 'late', event: 'opened' },
  ]);
  expect(mergeOpenEpisodes([rig.live.open(1), rig.live.open(0)])).toMatchObject({
    longest: [{ key: 'late' }],
    forgotten: MAX_WATCHED_KEYS / 2,
    limitReached: true,
  });
});

test('a key with an open episode outlasts keys that are fine', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high' } });
  rig.feed([['first', EPOCH, 40], ...Array.from({ length: MAX_WATCHED_KEYS }, (_, key) => [`k${key}`, EPOCH, 1])]);
  expect(rig.live.open(0)).toMatchObject({ longest: [{ key: 'first' }], limitReached: true });
});
