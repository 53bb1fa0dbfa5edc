import { expect, test } from 'vitest';
import { series, topicRig } from '../windows.rig.ts';

const rule = { threshold: 30, watch: { band: 'high' } };
const present = (alarms = {}, idleMs = 0) => {
  const keys = Object.keys(alarms).map((name) => name.split(' ')[0]);
  return { present: { alarms: { keys, groups: keys.map(() => null), states: Object.values(alarms) }, idleMs } };
};
const statesOf = ({ groups }) => Object.fromEntries(groups[0].tiles.map(({ key, state }) => [key, state]));

test('a tile has the worst state of its key, also if the source no longer has the key', async () => {
  const { ask } = topicRig(
    ['a', 'b', 'c'].map((key) => series(key === 'c' ? 10 : 100, undefined, key)),
    rule,
  );
  const alarms = { 'a 1': 'muted', 'a 2': 'critical', 'a 3': 'warning', gone: 'acknowledged' };
  const reply = await ask('tiles', { all: true }, present(alarms));
  expect(statesOf(reply)).toEqual({ a: 'critical', b: 'fine', c: 'quiet', gone: 'acknowledged' });
  expect(reply).toMatchObject({ keys: 4, fine: 1, quiet: 1 });
  expect(reply.groups[0].tiles.at(-1)).toMatchObject({ last: null, lastSeen: null });
});

test('keys become quiet while nothing arrives, and after quietMs even with one reading', async () => {
  const { ask } = topicRig([series(100), series(1, undefined, 'once')], rule);
  expect(statesOf(await ask('tiles', {}, present()))).toEqual({ a: 'fine', once: 'fine' });
  expect(statesOf(await ask('tiles', { quietMs: 60_000 }, present()))).toEqual({ a: 'fine', once: 'quiet' });
  expect(statesOf(await ask('tiles', {}, present({}, 60_000)))).toMatchObject({ a: 'quiet' });
});

test('beyond take, the worst keys are kept and all are counted', async () => {
  const { ask } = topicRig([series(500).map(([, , value]) => [`k${value}`, 0, value])], rule);
  const reply = await ask('tiles', { take: 3 }, present({ k499: 'warning', k70: 'muted' }));
  expect(Object.keys(statesOf(reply))).toEqual(['k0', 'k70', 'k499']);
  expect(reply).toMatchObject({ keys: 500, fine: 498 });
});

test('a key that no watch covers is not called fine', async () => {
  expect(await topicRig([series(9)]).ask('tiles', {}, present())).toMatchObject({ fine: 0, unwatched: 1 });
});
