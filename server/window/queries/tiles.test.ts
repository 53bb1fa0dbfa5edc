import { expect, test } from 'vitest';
import { ruleSchema } from '../../../shared/rule.ts';
import { folderWith } from '../../base/folder.rig.ts';
import { lineOf, READ } from '../../worker/watch/kinds.rig.ts';
import { fileRig, series, topicRig } from '../windows.rig.ts';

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
  const { ask } = topicRig([series(100), [['once', 92_000, 1]]], rule);
  expect(statesOf(await ask('tiles', {}, present()))).toEqual({ a: 'fine', once: 'fine' });
  expect(statesOf(await ask('tiles', { quietMs: 6000 }, present()))).toEqual({ a: 'fine', once: 'quiet' });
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

async function statesIn(records, watch) {
  const lines = records.toSorted((one, other) => one.at - other.at).map((each) => lineOf({ temp: 1, ...each }));
  const file = folderWith({ 'in.jsonl': lines.join('\n') })('in.jsonl');
  const { ask, history } = await fileRig({ file }, { threshold: 30, watch }, READ);
  Object.assign(history.plan, { read: READ, rule: ruleSchema.parse({ threshold: 30, watch }) });
  const { groups } = await ask('tiles', { all: true }, present());
  return Object.fromEntries(groups.flatMap(({ tiles }) => tiles.map(({ key, state }) => [key, state])));
}
const readingsOf = (id, type, ...times) => times.map((at) => ({ id, type, at }));

test.each([
  [{ above: { freezer: -15 } }, 'unwatched'],
  [{ above: -15 }, 'fine'],
  [{ stuck: '2m' }, 'fine'],
])('beside a silent watch, %j leaves the keys of other groups %s', async (watch, state) => {
  const records = [
    ...readingsOf('flaky', 'freezer', 0),
    ...readingsOf('flaky', undefined, 1),
    ...readingsOf('capital', 'Freezer', 0, 1),
    ...readingsOf('none', undefined, 0, 1),
  ];
  const watches = [
    { name: 'silent', silent: '45s' },
    { name: 'other', ...watch },
  ];
  expect(await statesIn(records, watches)).toEqual({ flaky: 'fine', capital: state, none: state });
});

test("a key with too few readings for a pace goes by its group's, or else by that of all", async () => {
  const records = [
    ...['a', 'b'].flatMap((id) => readingsOf(id, 'pump', ...series(200).map(([, , at]) => at))),
    ...readingsOf('slow', 'tank', 0, 60, 120, 180),
    ...['pump', 'tank', 'fan'].flatMap((type) => readingsOf(type, type, 100)),
  ];
  expect(await statesIn(records, { band: 'high' })).toMatchObject({ pump: 'quiet', tank: 'fine', fan: 'quiet' });
});
