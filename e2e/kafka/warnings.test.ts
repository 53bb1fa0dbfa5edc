import { counted, routing } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { readings } from './files.rig.ts';

const metricsOf = async (app) => (await app.request('GET', '/metrics')).body;
const warned = ({ warnings }) => warnings.length > 0;
const calm = (status) => !warned(status);

test('a run of rejections shows in log, status and metrics, until it is over', async ({ rig }) => {
  const { topic, route } = await routing(rig);
  const records = (field, count) => Array.from({ length: count }, (_, n) => JSON.stringify({ id: 'a', [field]: n }));
  await rig.judge.send(topic, records('temperature', 1000));
  const app = await rig.start(route);
  expect((await app.waitFor(counted(1000))).warnings).toEqual([]);

  await rig.judge.send(topic, records('temp_c', 20));
  const warnings = [{ code: 'rejecting', message: expect.stringContaining('value_missing') }];
  expect(await app.waitFor(counted(1020))).toMatchObject({ state: 'running', warnings });
  await waitFor(() => app.stderr.includes('rejected as value_missing'));
  expect(await metricsOf(app)).toMatch(/sidestream_warning{.*"rejecting"} 1/);
  expect(await (await app.restart()).waitFor(counted(1020))).toMatchObject({ warnings });

  await rig.judge.send(topic, records('temperature', 200));
  expect((await app.waitFor(counted(1220))).warnings).toEqual([]);
});

test('an open transaction in the source is named as what the pipeline waits for', async ({ rig }) => {
  const { topic, route } = await routing(rig);
  await rig.judge.send(topic, readings(10).all);
  const app = await rig.start(route);
  const transaction = await rig.judge.begin();
  await transaction.send(topic, readings(1, 10).all);
  await rig.judge.send(topic, readings(4999, 11).all);

  const message = expect.stringMatching(/open transaction.*offset 10 of partition 0.*5,000 records/);
  expect(await app.waitFor(warned)).toMatchObject({ warnings: [{ code: 'open_transaction', message }] });
  await waitFor(() => app.stderr.includes('open transaction'));
  expect(await metricsOf(app)).toMatch(/sidestream_warning{.*"open_transaction"} 1/);
  await transaction.commit();
  await app.waitFor((status) => calm(status) && status.totals.in === 5010);
});

test('a frozen broker stays lost, leaves a change unknown, and gives no figures of 0 after a restart', async ({
  rig,
}) => {
  const { nodes } = await rig.ownKafka();
  const { topic, route, watch } = await routing(rig);
  await rig.judge.send(topic, readings(10).all);
  const [router, watcher, restarted] = [await rig.start(route), await rig.start(watch), await rig.start(route)];
  for (const app of [router, watcher, restarted]) await app.waitFor(counted(10));

  nodes[0].freeze();
  const change = { basedOn: 1, threshold: 40 };
  const codes = new Map([router, watcher].map((app) => [app, []]));
  const put = () => router.request('PUT', `/api/pipelines/${topic}/rule`, change);
  let isOver = false;
  const watching = waitFor(async () => {
    for (const [app, seen] of codes) seen.push((await app.status()).problem?.code);
    return isOver;
  });
  // Each takes a time-out, so the workers meanwhile fail, try a last commit and begin again.
  const replies = [await put(), await put(), await put()];
  isOver = true;
  await watching;
  expect(replies).toMatchObject(new Array(3).fill({ status: 503, body: { error: { code: 'outcome_unknown' } } }));
  for (const seen of codes.values())
    expect(new Set(seen.slice(seen.indexOf('broker_unreachable')))).toEqual(new Set(['broker_unreachable']));

  expect(await (await restarted.restart()).status()).toMatchObject({ counted: false });
  expect((await metricsOf(restarted)).match(/^sidestream_(?!state).*/gm)).toBeNull();
  expect((await restarted.request('GET', `/api/pipelines/${topic}/revisions`)).status).toBe(503);

  nodes[0].thaw();
  await router.waitFor(({ rule }) => rule.revision === 2);
  expect(await put()).toMatchObject({ status: 200, body: { revision: 2, threshold: 40 } });
  expect((await put()).status).toBe(409);
  expect(await restarted.waitFor(({ counted }) => counted)).toMatchObject({ totals: { in: 10 } });
});
