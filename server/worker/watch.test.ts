import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_OPEN_EPISODES } from '../../shared/episode-event.ts';
import { mergeOpenEpisodes } from '../model/episodes.ts';
import { liveRig } from './watch.rig.ts';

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
  expect(rig.events[1]).toMatchObject({ id: 'plant:0:2', start: 2000, durationMs: 2000, extreme: 35, key: 'a' });
  expect(rig.live.open(0).longest).toMatchObject([{ id: 'plant:0:5', durationMs: 2000, extreme: 33, open: true }]);
});

test('times that are missing or step back never give a negative duration or a second opening', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high', hold: '1s' } });
  const times = [Number.NaN, 5000, Number.NaN, 6000, 1000, 7000];
  rig.feed([...times.map((time) => ['a', time, 40]), ['a', 0, 10]]);
  expect(rig.events).toMatchObject([
    { event: 'opened', id: 'plant:0:0', offset: 3, start: 5000, durationMs: 1000 },
    { event: 'closed', id: 'plant:0:0', durationMs: 0 },
  ]);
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
      const timed = readings.map(([key, value], index) => [`k${key}`, all.length + index, value]);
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

test('open episodes are saved only when they changed, and a newer format is refused', () => {
  const rig = liveRig(LOW);
  rig.feedValues(45);
  const saved = rig.live.changes(0);
  rig.feed([['b', 0, 90]]);
  expect(rig.live.changes(0)).toBeUndefined();
  expect(() => rig.live.restore(0, Uint8Array.of(2, ...saved.subarray(1)))).toThrow(/format 2.*Upgrade/);
});

test('a full partition says so, and opens episodes again when there is room', () => {
  const rig = liveRig({ threshold: 30, watch: { band: 'high', hold: '1s' } });
  rig.feed(Array.from({ length: MAX_OPEN_EPISODES }, (_, key) => [`k${key}`, 0, 40]));
  const late = [0, 1000].map((time) => ['late', time, 40]);
  rig.feed(late);
  expect(mergeOpenEpisodes([rig.live.open(1), rig.live.open(0)])).toMatchObject({ count: 0, limitReached: true });
  rig.feed([['k0', 0, 10], ['k1', 0, 10], ...late]);
  expect(rig.live.open(0)).toMatchObject({ count: 1, longest: [{ key: 'late' }], limitReached: false });
});
