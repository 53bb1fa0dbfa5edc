import { join } from 'node:path';
import { Member } from '../../server/kafka/member.ts';
import { cloneState } from '../support/clone.ts';
import { FLAWLESS } from '../support/rig.ts';
import { routing } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

const COUNT = 600_000;
const RATE = 40_000;

test('kill -9 and restart under load leave every record exactly once, and the totals agree', async ({ rig }) => {
  const { topic, high, low, route } = await routing(rig, 4);
  const loading = rig.load(topic, COUNT, { rate: RATE });
  const app = await rig.start([...route, '--workers', 2]);
  for (const share of [0.02, 0.2, 0.35, 0.5, 0.7, 0.85]) {
    await app.waitFor(({ totals, state }) => state !== 'starting' && totals.in >= share * COUNT);
    await app.restart();
  }
  const sent = await loading;
  const { totals } = await app.waitFor((status) => status.totals.in >= COUNT);
  expect(totals).toEqual({ in: COUNT, bands: sent, rejected: 0 });
  expect(await rig.audit(COUNT, high, low)).toEqual({ ...sent, ...FLAWLESS });
});

test('through rule changes and a restart on two workers, the cut-overs predict the side of every record', async ({
  rig,
}) => {
  const { topic, high, low, route } = await routing(rig, 4);
  const feed = rig.sidestream(['feed', 'sensors', '--topic', topic, '--rate', 3000]);
  const app = await rig.start([...route, '--workers', 2]);
  const routeMore = async () => {
    const before = await app.waitFor(({ state, inForce, rule }) => state !== 'starting' && inForce === rule.revision);
    await app.waitFor(({ totals }) => totals.in > before.totals.in + 2000);
  };
  const changes = [
    { threshold: 25 },
    { threshold: 38, keys: { sensor_2: 10 } },
    { threshold: 31.5, equal: 'high' },
    { threshold: 22, keys: {} },
  ];
  for (const [index, change] of changes.entries()) {
    await routeMore();
    await app.putRule(change);
    if (index === 1) await app.restart();
  }
  await routeMore();
  await feed.stop();
  const input = await rig.judge.read(topic);
  await app.waitFor(({ totals }) => totals.in === input.length);

  const revisions = await app.revisions();
  const predicted = { high: [], low: [] };
  const judges = new Set();
  for (const { partition, offset, key, value } of input) {
    const rule = revisions.findLast(({ cutovers }) =>
      cutovers.some((it) => it.partition === partition && it.offset <= offset),
    );
    const [threshold, reading] = [rule.keys[key] ?? rule.threshold, Number(value.split(',')[2])];
    predicted[reading > threshold || (reading === threshold && rule.equal === 'high') ? 'high' : 'low'].push(value);
    judges.add(rule.revision);
  }
  expect(judges.size).toBe(5);
  expect((await rig.judge.read(high)).map(({ value }) => value)).toEqual(predicted.high);
  expect((await rig.judge.read(low)).map(({ value }) => value)).toEqual(predicted.low);
});

test('instances share the partitions, each shows the whole, and one that is stopped hands its share over', async ({
  rig,
}) => {
  const { topic, high, low, route } = await routing(rig, 4);
  const loading = rig.load(topic, 200_000, { rate: 20_000 });
  // One state folder, as when the same command is typed twice.
  const [first, second] = await Promise.all([1, 2].map(() => rig.start([...route, '--workers', 1, '--state', 'both'])));
  for (const app of [first, second])
    await app.waitFor(({ workers }) => workers.filter((it) => it.partitions.length === 2).length === 2);

  await second.putRule({ keys: { nobody: 1 } });
  await first.waitFor(({ inForce }) => inForce === 2);
  expect((await first.stop()).code).toBe(0);
  const sent = await loading;
  const status = await second.waitFor(({ totals, workers }) => totals.in >= 200_000 && workers.length === 1);
  expect(status).toMatchObject({ totals: { bands: sent }, workers: [{ partitions: [0, 1, 2, 3], lag: 0 }] });
  expect(await rig.audit(200_000, high, low)).toEqual({ ...sent, ...FLAWLESS });
});

test('of twins the later goes on, also when one of its workers loses its name meanwhile', async ({ rig }) => {
  const { topic, high, route } = await routing(rig, 2);
  const startIn = async (state) => {
    const app = await rig.start([...route, '--workers', 2, '--state', state]);
    return { app, ...(await app.waitFor(({ state, workers }) => state === 'running' && workers.length === 2)) };
  };
  const earlier = await startIn('original');
  cloneState(join(rig.folder, 'original'), join(rig.folder, 'copy'), topic);
  const later = await startIn('copy');
  expect(await earlier.app.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("taken this worker's name"),
  });

  // As the earlier twin's last attempt to join would.
  const plan = {
    connection: { brokers: rig.brokers.split(',') },
    groupId: `sidestream.${topic}`,
    topic,
    exclusive: false,
  };
  (await new Member({ ...plan, name: later.workers[0].name }).join(new AbortController().signal)).close();
  await rig.judge.send(
    topic,
    [0, 1].map((partition) => ({ value: 'a,1700000000,35', partition })),
  );
  await later.app.waitFor(({ totals }) => totals.in === 2);
  expect(await rig.judge.read(high)).toHaveLength(2);
});
