import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/vitest.ts';

const READINGS = 'id,value\na,1\nb,2\nc,3\n';
const COMMAND = ['run', '--file', 'own.csv', '--threshold', 0, '--state', 'state'];

async function start(rig) {
  rig.file('own.csv', READINGS);
  return rig.start(COMMAND);
}

async function upload(app) {
  const reply = await fetch(new URL('/api/setup/uploads?name=mine.csv', app.url), { method: 'POST', body: READINGS });
  return reply.json();
}

const create = (app, fields) => app.request('POST', '/api/setup/pipelines', { threshold: 1, ...fields });
const act = (app, method, path) => app.request(method, `/api/setup/pipelines/${path}`);
const running = async (app) => (await app.request('GET', '/api/pipelines')).body.map(({ name }) => name);
const finished = (app, name) => app.waitFor(({ state }) => state === 'finished', name);

test('a stored pipeline is an ordinary file, and keeps its rule and its stop through kill -9', async ({ rig }) => {
  const app = await start(rig);
  expect((await create(app, { name: 'mine', source: await upload(app) })).status).toBe(201);
  await app.putRule({ threshold: 2 }, 'mine');
  await app.restart();
  expect((await finished(app, 'mine')).totals.bands).toEqual({ low: 2, high: 1 });

  const folder = join(rig.folder, 'state/@pipelines/mine');
  expect((await act(app, 'GET', 'mine')).body.yaml).toBe(readFileSync(join(folder, 'pipeline.yaml'), 'utf8'));
  expect((await rig.run(['run', join(folder, 'pipeline.yaml'), '--no-dashboard'])).code).toBe(0);

  await act(app, 'POST', 'mine/stop');
  await app.restart();
  expect(await running(app)).toEqual(['own']);
  await act(app, 'POST', 'mine/start');
  await finished(app, 'mine');
  expect((await act(app, 'DELETE', 'mine')).body.stored).toEqual([]);
  expect([await running(app), existsSync(folder)]).toEqual([['own'], false]);
});

test('an upload reaches its topics once, however often the process starts', async ({ rig }) => {
  const app = await start(rig);
  const [name, topics] = [rig.name('mine'), { high: rig.name('high'), low: rig.name('low') }];
  await create(app, { name, topics, source: await upload(app) });
  await finished(app, name);
  expect((await app.stop()).code).toBe(0);
  await app.restart();
  expect((await finished(app, name)).totals.in).toBe(3);
  expect((await rig.judge.read(topics.high)).map(({ value }) => value)).toEqual(['b,2', 'c,3']);
});

test('a pipeline that cannot work is refused with the cause, and its upload can be used again', async ({ rig }) => {
  const app = await start(rig);
  const source = await upload(app);
  const refused = await create(app, { name: 'mine', source, read: { value: 'weight' } });
  expect(refused).toMatchObject({ status: 400, body: { error: { message: expect.stringContaining('weight') } } });
  expect(await running(app)).toEqual(['own']);
  expect((await create(app, { name: 'mine', source })).status).toBe(201);
});

test('a second process leaves a stored pipeline to the first, and a damaged one stops nothing', async ({ rig }) => {
  const first = await start(rig);
  await create(first, { name: 'mine', source: await upload(first) });
  const second = await start(rig);
  expect(await running(second)).toEqual(['own']);
  expect((await act(second, 'DELETE', 'mine')).body.error.code).toBe('runs_elsewhere');

  await first.stop();
  writeFileSync(join(rig.folder, 'state/@pipelines/mine/pipeline.yaml'), 'source: [');
  await second.restart();
  const { stored } = (await second.request('GET', '/api/setup')).body;
  expect(stored).toEqual([{ name: 'mine', state: 'stopped', problem: expect.stringContaining('YAML') }]);
});

test("a pipeline made on the demo's own Kafka follows it, and goes to no other", { timeout: 240_000 }, async ({
  rig,
}) => {
  const app = await rig.start(['demo', '--kafka', '--state', 'state'], { env: { KAFKA_BROKERS: '' } });
  await create(app, { name: 'mine', source: { topic: 'demo-sensors' }, topics: { high: 'hot', low: 'cold' } });
  await app.stop();
  await app.restart();
  expect((await app.waitFor(({ totals }) => totals.bands.high > 0, 'mine')).problem).toBeNull();
  await app.stop();

  const { stored } = (await (await start(rig)).request('GET', '/api/setup')).body;
  expect(stored).toEqual([{ name: 'mine', state: 'stopped', problem: expect.stringContaining('demo --kafka') }]);
});
