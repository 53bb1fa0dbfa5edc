import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

const withThreshold = (args, threshold) => args.with(args.indexOf('30'), threshold);

test.for(['route', 'watch'])(
  '%s: a change survives kill -9, and an edited command still takes effect',
  async (form, { rig }) => {
    const names = await routing(rig, 2);
    const args = [...names[form], '--state', 'state'];
    const app = await rig.start(args);
    await app.putRule({ threshold: 40, note: 'summer' });
    await app.restart();
    expect(await app.waitFor(({ inForce }) => inForce === 2)).toMatchObject({
      rule: { revision: 2, threshold: 40, note: 'summer' },
    });
    await rig.judge.send(names.topic, ['a,1700000000,35']);
    expect((await app.waitFor(({ totals }) => totals.in > 0)).totals.bands).toEqual({ low: 1, high: 0 });
    await app.kill();

    const edited = await rig.start(withThreshold(args, '20'));
    expect((await edited.waitFor(({ inForce }) => inForce === 3)).rule).toMatchObject({ threshold: 20 });
  },
);

test('of edits from one revision on two instances exactly one wins, and the others are shown it', async ({ rig }) => {
  const { topic, route } = await routing(rig, 2);
  const apps = await Promise.all([1, 2].map(() => rig.start([...route, '--workers', 1])));
  await Promise.all(apps.map((app) => app.waitFor(({ rule }) => rule)));
  const replies = await Promise.all(
    [31, 32, 33, 34, 35, 36].map((threshold) =>
      apps[threshold % 2].request('PUT', `/api/pipelines/${topic}/rule`, { threshold, basedOn: 1 }),
    ),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
  const winner = replies.find(({ status }) => status === 200).body;
  for (const { body } of replies.filter(({ status }) => status === 409)) expect(body.rule).toEqual(winner);
  for (const app of apps) expect((await app.waitFor(({ inForce }) => inForce === 2)).rule).toEqual(winner);
});

test('idle partitions cut over at their end', async ({ rig }) => {
  const { topic, route } = await routing(rig, 2);
  await rig.judge.send(
    topic,
    [1, 2, 3].map((n) => ({ value: `a,170000000${n},35`, partition: 1 })),
  );
  const app = await rig.start(route);
  await app.waitFor(({ totals }) => totals.in === 3);
  await app.putRule({ threshold: 40 });
  await app.waitFor(({ inForce }) => inForce === 2);
  expect((await app.revisions())[1].cutovers).toEqual([
    { partition: 0, offset: 0 },
    { partition: 1, offset: 3 },
  ]);
});

test('a rule that was tuned while watching is carried over to the first outputs', async ({ rig }) => {
  const { topic, low, watch, route } = await routing(rig);
  await rig.judge.send(topic, ['a,1700000000,35']);
  const watcher = await rig.start([...watch, '--state', 'state']);
  await watcher.putRule({ threshold: 40 });
  await watcher.stop();
  await rig.start([...route, '--state', 'state']);
  expect(valuesOf(await rig.judge.readAtLeast(low, 1))).toEqual(['a,1700000000,35']);
});

test('an old instance that comes back changes nothing, a new threshold only that, and a roll-back works', async ({
  rig,
}) => {
  const { route } = await routing(rig, 2);
  const start = (state, threshold) => rig.start([...withThreshold(route, threshold), '--state', state, '--workers', 1]);
  const ruleOf = async (app) => (await app.waitFor(({ rule }) => rule)).rule;
  const old = await start('a', '30');
  await old.putRule({ keys: { early: 1 } });
  const renewed = await start('b', '35');
  expect(await ruleOf(renewed)).toMatchObject({ revision: 3, threshold: 35, keys: { early: 1 } });
  const tuned = await renewed.putRule({ threshold: 38, keyChanges: { pump: 5 }, watch: { band: 'high', hold: '1m' } });

  expect(await ruleOf(await old.restart())).toEqual(tuned);
  await old.stop();
  const second = await start('a', '35');
  expect(await ruleOf(second)).toEqual(tuned);

  await second.stop();
  const { keys, watch } = tuned;
  expect(await ruleOf(await start('a', '30'))).toMatchObject({ revision: 5, threshold: 30, keys, watch });
  expect(await ruleOf(await renewed.restart())).toMatchObject({ revision: 5, threshold: 30 });
});

test('an old instance that comes back without its folder changes nothing while new ones run', async ({ rig }) => {
  const { route } = await routing(rig, 2);
  const start = (state, threshold) => rig.start([...withThreshold(route, threshold), '--state', state, '--workers', 1]);
  const running = async (app) => (await app.waitFor(({ state }) => state === 'running')).rule;
  const old = await start('a', '30');
  await running(old);
  const between = await start('b', '33');
  await running(between);
  await between.stop();
  const renewed = await start('b', '35');
  await running(renewed);
  const tuned = await renewed.putRule({ threshold: 38 });

  const returned = await start('c', '30');
  expect(await running(returned)).toEqual(tuned);
  expect(returned.stderr).toContain('changes nothing');

  await Promise.all([old, renewed, returned].map((app) => app.stop()));
  expect(await running(await start('d', '30'))).toMatchObject({ revision: 5, threshold: 30 });
});

test('two watchers of one file each keep their own rule, whichever starts first', async ({ rig }) => {
  rig.file('in.csv', 'a,1700000000,20\na,1700000001,40\na,1700000002,60\n');
  const watch = (...flags) => rig.start(['run', '--file', 'in.csv', '--state', 'state', ...flags]);
  const [plain, named] = [
    ['--threshold', 30],
    ['--threshold', 50, '--bands', 'cold,hot'],
  ];
  const finished = (app, revision) => app.waitFor(({ state, inForce }) => state === 'finished' && inForce === revision);
  const first = await watch(...plain);
  await first.putRule({ threshold: 10 });
  const second = await watch(...named);
  const ofSecond = { rule: { threshold: 50, bands: ['cold', 'hot'] }, totals: { bands: { cold: 2, hot: 1 } } };
  const ofFirst = { rule: { threshold: 10, bands: ['low', 'high'] }, totals: { bands: { low: 0, high: 3 } } };
  expect(await finished(second, 1)).toMatchObject(ofSecond);
  expect(await finished(first, 2)).toMatchObject(ofFirst);

  await Promise.all([first.stop(), second.stop()]);
  expect(await finished(await watch(...named), 1)).toMatchObject(ofSecond);
  expect(await finished(await watch(...plain), 2)).toMatchObject(ofFirst);
});

test('what a rule of 200,000 keys stores, sends and holds follows what changed', async ({ rig }) => {
  const { topic, route } = await routing(rig);
  const readings = (from) => Array.from({ length: 100 }, (_, n) => `device-${n},${1_700_000_000 + from + n},35`);
  await rig.judge.send(topic, readings(0));
  const app = await rig.start(route);
  const keys = Object.fromEntries(Array.from({ length: 200_000 }, (_, n) => [`device-${n + 50}`, 30 + (n % 10)]));
  let { revision } = await app.putRule({ keys });
  for (let n = 0; n < 50; n++) {
    const change = { basedOn: revision, threshold: 31 + n, ...(n % 10 === 0 && { keyChanges: { 'device-50': n } }) };
    ({ revision } = await app.call('PUT', 'rule', change, topic));
    if (n % 5 === 0) await rig.judge.send(topic, readings(100 * (n + 1)));
  }
  const { totals } = await app.waitFor(({ totals, inForce }) => totals.in === 1100 && inForce === 52, topic);
  await app.restart();

  expect((await app.call('POST', 'chart', { all: true, columns: 100 }, topic)).totals).toEqual(totals);
  expect((await app.call('POST', 'preview', { threshold: 20 }, topic)).in).toBe(1100);
  const revisions = await app.revisions(topic);
  expect(revisions.slice(1, 4).map(({ keyCount }) => keyCount)).toEqual([200_000, 200_000, 200_000]);
  expect(revisions[2].keyChanges).toEqual({ 'device-50': 0 });
  const twoCopies = 2 * JSON.stringify(keys).length;
  expect(JSON.stringify(revisions).length).toBeLessThan(twoCopies);
  expect(valuesOf(await rig.judge.read(`sidestream.${topic}.rules`)).join('').length).toBeLessThan(twoCopies);
  const peakKiB = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${app.child.pid}/status`, 'utf8'))[1]);
  expect(peakKiB * 1024).toBeLessThan(400e6);
});

test('a change under an id is made once, through whichever instance it is sent again', async ({ rig }) => {
  const { topic, route } = await routing(rig, 2);
  const apps = await Promise.all([1, 2].map(() => rig.start([...route, '--workers', 1])));
  await Promise.all(apps.map((app) => app.waitFor(({ rule }) => rule)));
  const change = { id: 'summer', basedOn: 1, threshold: 35 };
  const replies = await Promise.all([...apps, ...apps].map((app) => app.call('PUT', 'rule', change, topic)));
  expect(replies).toMatchObject(new Array(4).fill({ revision: 2, id: 'summer', time: replies[0].time }));
  expect(await apps[1].call('POST', 'changes/summer/settle')).toEqual({ revision: 2 });

  expect(await apps[0].call('POST', 'changes/winter/settle')).toEqual({ revision: null });
  const late = await apps[1].request('PUT', `/api/pipelines/${topic}/rule`, { id: 'winter', basedOn: 2, threshold: 5 });
  expect(late).toMatchObject({ status: 409, body: { error: { code: 'change_settled' }, rule: { revision: 2 } } });
});

test('a rule log of a newer format is refused, in a topic and in a file', async ({ rig }) => {
  const { topic, watch, route } = await routing(rig);
  for (const args of [watch, route]) {
    const app = await rig.start([...args, '--state', 'state']);
    await app.waitFor(({ inForce }) => inForce === 1);
    await app.stop();
  }
  const folder = join(rig.folder, 'state', topic);
  appendFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.jsonl')),
    ),
    '{"version":3}\n',
  );
  await rig.judge.send(`sidestream.${topic}.rules`, ['{"version":3}']);
  for (const args of [watch, route]) {
    expect(await rig.run([...args, '--state', 'state', '--no-dashboard'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Upgrade Sidestream'),
    });
  }
});
