import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_MUTES } from '../../../shared/alarms.ts';
import { folderWith } from '../../base/folder.rig.ts';
import { Annotations, MAX_ACKNOWLEDGEMENTS } from '../../state/annotations.ts';
import { FileJournal } from '../../state/local.ts';
import { RuleLog } from '../../state/rule-log.ts';
import { Alarms } from './alarms.ts';

const HOUR = 3_600_000;
const ADA = { author: 'Ada', note: '' };
const WATCHES = [{ name: 'warm' }, { name: 'constructor', severity: 'critical' }];

const alarm = (number, others = {}) => ({
  id: `p:0:${number}`,
  partition: 0,
  watch: 'warm',
  severity: 'warning',
  key: `k${number}`,
  group: 'pump',
  start: number,
  durationMs: 1000,
  ...others,
});
const many = (count) => Array.from({ length: count }, (_, number) => alarm(number));
const inAnHour = (scope = {}) => ({ ...ADA, until: Date.now() + HOUR, ...scope });

/** An instance over one partition, whose alarms the test sets. */
async function instance(
  open = [],
  { path = folderWith()('rules.jsonl'), run = 'first', isLookingBack = () => false } = {},
) {
  const ruleLog = await RuleLog.open(path, (listener) => FileJournal.open(path, listener));
  await ruleLog.proposeRule(0, { id: 'rule', keyChanges: {}, watch: WATCHES });
  const logged = [];
  const alarms = new Alarms({ warn: (line) => logged.push(line), info() {} }, () => {});
  onTestFinished(() => Promise.all([alarms.close(), ruleLog.close()]).then(() => {}));
  const summaries = new Map();
  let all = { longest: [], digest: 0 };
  const commit = (longest, forgotten = 0) => {
    all = { longest, digest: all.digest + 1 };
    const byWatch = Object.fromEntries(
      WATCHES.map(({ name }) => [name, longest.filter((it) => it.watch === name).length]),
    );
    summaries.set(0, { ...all, longest: longest.slice(0, 50), count: longest.length, byWatch, forgotten });
  };
  const read = vi.fn(async () => ({ 0: all }));
  const flags = { isCounted: () => summaries.size > 0, isCatchingUp: () => false, isLookingBack };
  alarms.follow({
    ruleLog,
    run,
    source: { summaries, read, signal: new AbortController().signal },
    hasGroups: true,
    ...flags,
    catchUp: async () => {},
  });
  if (open) commit(open);
  return { alarms, ruleLog, path, commit, read, logged };
}

test('alarms that are not known yet are never counted as none', async () => {
  const { alarms, commit } = await instance(null);
  expect(alarms.counts()).toBeNull();
  await expect(alarms.list()).rejects.toMatchObject({ kind: 'transient' });
  commit([]);
  expect(alarms.counts()).toMatchObject({ open: 0, needAttention: 0 });
});

test('the list has those that need attention first, then the critical ones, then the newest', async () => {
  const critical = { watch: 'constructor', severity: 'critical' };
  const { alarms } = await instance([alarm(1), alarm(2, critical), alarm(3), alarm(4, critical), alarm(5)]);
  const { version } = alarms.counts();
  await alarms.acknowledge('p:0:4', ADA);
  await alarms.mute(inAnHour({ key: 'k5' }));
  const { alarms: listed, ...counts } = await alarms.list();
  expect(listed.map(({ start }) => start)).toEqual([2, 3, 1, 4, 5]);
  expect(counts).toEqual({ open: 5, needAttention: 3, critical: 1, version: expect.not.stringContaining(version) });
  expect(alarms.counts()).toEqual(counts);
  expect((await alarms.list(2)).alarms).toEqual(listed.slice(0, 2));
});

test('two people who acknowledge at once agree on who did, and a later note is kept', async () => {
  const one = await instance([alarm(1)]);
  const other = await instance([alarm(1)], one);
  const replies = await Promise.all([
    one.alarms.acknowledge('p:0:1', ADA),
    other.alarms.acknowledge('p:0:1', { author: 'Bo', note: '' }),
  ]);
  expect(replies[0].acknowledgement).toEqual(replies[1].acknowledgement);
  await other.alarms.acknowledge('p:0:1', { author: 'Bo', note: 'seal ordered' });
  expect((await one.alarms.acknowledge('p:0:1', ADA)).acknowledgement.note).toBe('seal ordered');
  expect((await one.alarms.unacknowledge('p:0:1')).acknowledged).toBe(false);
  expect(one.ruleLog.current.revision).toBe(1);
});

test.each([
  ['the same alarm, longer', 'first', { durationMs: 9000 }, true],
  ["the key's next alarm", 'first', { id: 'p:0:9', start: 500 }, false],
  ['its id in a replaced source', 'first', { start: 70_000 }, false],
  ['its id for another key', 'first', { key: 'other' }, false],
  ['what a restarted watcher sees of it', 'second', { id: 'p:0:9', start: 500 }, true],
  ['the same, with its true beginning', 'second', { id: 'p:0:0', start: -5000, durationMs: 9000 }, true],
  ['an earlier alarm of a restarted watcher', 'second', { id: 'p:0:0', start: -5000 }, false],
  ['a later alarm of a restarted watcher', 'second', { id: 'p:0:9', start: 5000 }, false],
])('an acknowledgement and %s', async (_, run, change, acknowledged) => {
  const { alarms, path } = await instance([alarm(1)]);
  await alarms.acknowledge('p:0:1', ADA);
  const later = await instance([alarm(1, change)], { path, run });
  expect(await later.alarms.open()).toMatchObject([{ acknowledged }]);
});

test.each([
  ['its true beginning', { id: 'p:0:0', start: -5000, durationMs: 9000 }, true],
  ['an earlier reading of the same moment', { id: 'p:0:0' }, true],
  ["the key's next alarm", { id: 'p:0:9', start: 500 }, false],
  ['an earlier alarm in a replaced source', { id: 'p:0:0', start: -5000 }, false],
])('an acknowledgement made while looking back, and %s', async (_, change, acknowledged) => {
  let isLookingBack = true;
  const { alarms, commit } = await instance([alarm(1)], { isLookingBack: () => isLookingBack });
  await alarms.acknowledge('p:0:1', ADA);
  isLookingBack = false;
  commit([alarm(1, change)]);
  expect(await alarms.open()).toMatchObject([{ acknowledged }]);
  expect(alarms.counts().needAttention).toBe(+!acknowledged);
  expect((await alarms.unacknowledge(change.id)).acknowledged).toBe(false);
});

test('while looking back, the list says so, and an alarm that is not in it is not called closed', async () => {
  let isLookingBack = true;
  const { alarms } = await instance([alarm(1)], { isLookingBack: () => isLookingBack });
  expect((await alarms.list()).lookingBack).toBe(true);
  await expect(alarms.acknowledge('p:0:2', ADA)).rejects.toMatchObject({ code: 'alarms_unknown' });
  isLookingBack = false;
  expect((await alarms.list()).lookingBack).toBeUndefined();
  await expect(alarms.acknowledge('p:0:2', ADA)).rejects.toMatchObject({ code: 'alarm_missing' });
});

test('a search finds alarms by key, group or watch, however far down', async () => {
  const { alarms } = await instance([...many(200), alarm(-1, { key: 'Öl', group: null, watch: 'constructor' })]);
  const counts = await Promise.all(['öL', 'PUMP', 'struct', ' k19 ', '.*'].map((search) => alarms.list(5, search)));
  expect(counts.map(({ open, alarms }) => [open, alarms[0]?.key])).toEqual([
    [1, 'Öl'],
    [200, 'k199'],
    [1, 'Öl'],
    [11, 'k199'],
    [0, undefined],
  ]);
});

test('a mute covers what matches all that it names', async () => {
  const { alarms } = await instance();
  for (const scope of [{ key: '' }, { key: 'a', watch: 'warm' }, { group: 'a' }, { group: 'b', watch: 'constructor' }])
    await alarms.mute(inAnHour(scope));
  const muted = (key, group, watch) => alarms.isMuted({ key, group, watch });
  expect([
    muted('', null, null),
    muted('a', 'x', 'warm'),
    muted('x', 'a', 'warm'),
    muted('x', 'b', 'constructor'),
  ]).not.toContain(false);
  expect([
    muted('x', '', 'warm'),
    muted('a', 'x', 'constructor'),
    muted('b', 'x', 'constructor'),
    muted('x', 'b', 'warm'),
  ]).not.toContain(true);
  await alarms.mute(inAnHour());
  expect(muted('x', '', 'warm')).toBe(true);
});

test('a double click makes one mute, and a shorter one does not end a longer', async () => {
  const { alarms } = await instance();
  const request = inAnHour({ key: 'a' });
  const [first, second] = await Promise.all(
    [request, { ...request, until: request.until + 200 }].map((it) => alarms.mute(it)),
  );
  expect([second.id, alarms.mutes().length]).toEqual([first.id, 1]);
  await alarms.unmute((await alarms.mute({ ...request, until: Date.now() + 60_000 })).id);
  expect(alarms.mutes()).toMatchObject([{ id: first.id }]);
});

test('the making and the running out of a mute are told, with nobody asking', async () => {
  const { alarms } = await instance([alarm(1)]);
  const [, { id, until }] = await Promise.all([once(alarms, 'mutes'), alarms.mute(inAnHour())]);
  expect(alarms.counts().needAttention).toBe(0);
  vi.setSystemTime(until);
  onTestFinished(() => void vi.useRealTimers());
  await once(alarms, 'mutes');
  expect([alarms.mutes(), alarms.counts().needAttention]).toEqual([[], 1]);
  await expect(alarms.unmute(id)).rejects.toMatchObject({ code: 'mute_missing' });
});

test.each([
  [{ until: Math.floor(Date.now() / 1000) + 3600 }, 'until: Give it in epoch milliseconds'],
  [{ until: Date.now() * 1000 }, 'until: Give it in epoch milliseconds'],
  [{ until: Date.now() - 1 }, 'until: That time has passed'],
  [{ watch: 'cold' }, 'watch: The rule has no watch of this name. Choose one of warm, constructor.'],
])('a mute with %j is refused', async (wrong, message) => {
  await expect((await instance()).alarms.mute(inAnHour(wrong))).rejects.toThrow(message);
});

test('mutes and acknowledgements are bounded', async () => {
  const { alarms, ruleLog } = await instance();
  const mute = (id, at, until) => ({ kind: 'mute', mute: { id, key: id, at, until } });
  await ruleLog.annotate(many(MAX_MUTES).map(({ id }) => mute(id, 0, Date.now() + HOUR)));
  await expect(alarms.mute(inAnHour())).rejects.toMatchObject({ code: 'too_many_mutes' });
  await ruleLog.annotate([mute('later', Date.now() + 2 * HOUR, Date.now() + 3 * HOUR)]);
  expect([...ruleLog.annotations.mutes.keys()]).toEqual(['later']);

  const annotations = new Annotations();
  for (const each of many(MAX_ACKNOWLEDGEMENTS + 1))
    annotations.accept({ kind: 'acknowledge', alarm: each, acknowledgement: ADA });
  expect([0, 1].map((number) => annotations.acknowledgementOf(alarm(number), ''))).toEqual([undefined, ADA]);
});

test('100,000 alarms are counted exactly, and read only when they have changed and are needed', async () => {
  const open = many(100_000);
  const { alarms, commit, read } = await instance(open);
  expect(alarms.counts()).toMatchObject({ open: 100_000, needAttention: 100_000 });
  expect(read).not.toHaveBeenCalled();
  await alarms.acknowledge('p:0:77777', ADA);
  expect(alarms.counts().needAttention).toBe(99_999);
  await alarms.mute(inAnHour({ group: 'pump' }));
  expect([alarms.counts().needAttention, (await alarms.list(1)).open, read.mock.calls.length]).toEqual([0, 100_000, 1]);

  commit([...open.slice(1), alarm(-1, { group: 'fan' })]);
  await expect.poll(() => alarms.counts().needAttention).toBe(1);
  expect(read).toHaveBeenCalledTimes(2);
});

test('alarms that cannot be listed need attention, and their list is an error', async () => {
  const { alarms, read } = await instance(many(60));
  read.mockResolvedValue({});
  await alarms.mute(inAnHour());
  expect(alarms.counts().needAttention).toBe(10);
  await expect(alarms.list()).rejects.toMatchObject({ code: 'alarms_unknown' });
});

test('forgotten keys are logged', async () => {
  const { commit, logged } = await instance();
  commit([], 1200);
  await expect.poll(() => logged).toEqual([expect.stringContaining('1,200 keys')]);
});
