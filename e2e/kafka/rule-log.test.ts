import { appendFileSync, readdirSync } from 'node:fs';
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

test('--resume carries a rule that was tuned while watching over to the first outputs', async ({ rig }) => {
  const { topic, low, watch, route } = await routing(rig);
  await rig.judge.send(topic, ['a,1700000000,35']);
  const watcher = await rig.start([...watch, '--state', 'state']);
  await watcher.putRule({ threshold: 40 });
  await watcher.stop();
  await rig.start([...route, '--state', 'state', '--resume']);
  expect(valuesOf(await rig.judge.readAtLeast(low, 1))).toEqual(['a,1700000000,35']);
});

test('--reset stops an instance that still runs the old job', async ({ rig }) => {
  const { topic, high, route } = await routing(rig);
  await rig.judge.send(topic, ['a,1700000000,35']);
  const old = await rig.start(route);
  await old.waitFor(({ totals }) => totals.in === 1);
  const fresh = await rig.start([...route, '--reset']);
  expect(await old.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Another instance has reset') });
  expect(await rig.judge.readAtLeast(high, 2)).toHaveLength(2);
  expect((await fresh.waitFor(({ totals }) => totals.in > 0)).totals.in).toBe(1);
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
