import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/vitest.ts';

const READINGS = 'id,value\na,1\nb,2\nc,3\n';
const COMMAND = ['run', '--file', 'own.csv', '--threshold', 0, '--state', 'state'];

async function start(rig) {
  rig.file('own.csv', READINGS);
  return rig.start(COMMAND);
}

async function upload(app, body = READINGS) {
  const reply = await fetch(new URL('/api/setup/uploads?name=mine.csv', app.url), { method: 'POST', body });
  return reply.json();
}

const create = (app, fields) => app.request('POST', '/api/setup/pipelines', { threshold: 1, ...fields });
const act = (app, method, path, body) => app.request(method, `/api/setup/pipelines/${path}`, body);
const storedIn = async (app) => (await app.request('GET', '/api/setup')).body.stored;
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

test('expressions, groups and late readings are stored as typed, and the download runs', async ({ rig }) => {
  const app = await start(rig);
  const variable = ['$', '{HOME}'].join('');
  const rows = [`a,1700000600,${variable},2,3`, "b,1700000600,it's,2,3", 'c,1700000600,x,4,3', 'd,1700000600,y,4,3'];
  const orders = ['id,time,kind,price,qty', ...rows, 'a,1700000000,x,9,9\n'].join('\n');
  const name = rig.name('orders');
  const request = {
    name,
    source: await upload(app, orders),
    fileName: 'orders.csv',
    read: { key: 'id', value: 'total', group: 'kind', late: '5m', compute: { total: 'price * qty' } },
    threshold: 10,
    groups: { [variable]: 5 },
    topics: { high: `${name}-high`, low: `${name}-low` },
    where: { high: `kind in ['${variable}', "x"]`, low: `kind == "it's"` },
  };
  for (const [fields, message] of [
    [{ where: { high: 'kind ==' } }, /^where\.high: At character 8/],
    [{ where: { low: 'knd == 1' } }, /^where\.low: At character 1: .*Did you mean kind\?/],
    [{ read: { value: 'price' } }, /^groups: .*Choose a group field/],
  ])
    expect((await create(app, { ...request, ...fields })).body.error.message).toMatch(message);
  expect((await create(app, request)).status).toBe(201);
  expect((await finished(app, name)).reasons).toEqual({ late: 1 });

  const copy = rig.name('copy');
  rig.file('orders.csv', orders);
  const file = rig.file('copy.yaml', (await act(app, 'GET', name)).body.portableYaml.replaceAll(name, copy));
  expect((await rig.run(['run', file, '--no-dashboard'])).code).toBe(0);
  const written = async (topic) => (await rig.judge.read(topic)).map(({ value }) => value).sort();
  for (const pipeline of [name, copy]) {
    expect(await written(`${pipeline}-high`)).toEqual([rows[0], rows[2]]);
    expect(await written(`${pipeline}-low`)).toEqual([rows[1]]);
  }
});

test('a pipeline that cannot work is refused with the cause, and its upload can be used again', async ({ rig }) => {
  const app = await start(rig);
  const source = await upload(app);
  const refused = await create(app, { name: 'mine', source, read: { value: 'weight' } });
  expect(refused).toMatchObject({ status: 400, body: { error: { message: expect.stringContaining('weight') } } });
  expect(await running(app)).toEqual(['own']);
  expect((await create(app, { name: 'mine', source })).status).toBe(201);
});

test('a pipeline that is sent again under its id is made once, also after a restart', async ({ rig }) => {
  const app = await start(rig);
  const request = { id: 'first', name: 'mine', source: await upload(app) };
  expect(await Promise.all([create(app, request), create(app, request)])).toMatchObject([
    { status: 201 },
    { status: 201 },
  ]);
  await app.restart();
  expect((await create(app, request)).body.stored).toMatchObject([{ name: 'mine', id: 'first' }]);
  const other = await create(app, { id: 'second', name: 'mine', source: await upload(app) });
  expect(other.body.error.code).toBe('name_taken');
  expect((await act(app, 'DELETE', 'mine?id=second')).body.error.code).toBe('pipeline_replaced');
  expect((await act(app, 'DELETE', 'mine?id=first')).body.stored).toEqual([]);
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
  const stored = await storedIn(second);
  expect(stored).toEqual([
    {
      name: 'mine',
      id: expect.any(String),
      state: 'stopped',
      problem: expect.stringMatching(/^pipeline\.yaml:1: .*YAML/),
    },
  ]);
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

  const stored = await storedIn(await start(rig));
  expect(stored).toEqual([
    { name: 'mine', id: expect.any(String), state: 'stopped', problem: expect.stringContaining("demo's own Kafka") },
  ]);
});

test('run and check refuse a cycle through topics and a file', async ({ rig }) => {
  const [x, y] = [await rig.topic('x'), await rig.topic('y')];
  rig.file('between.csv', READINGS);
  const step = (name, source, sink) =>
    rig.file(`${rig.name(name)}.yaml`, JSON.stringify({ source, outputs: { all: { takes: 'all', to: [sink] } } }));
  const files = [
    step('a', { kafka: x }, { kafka: y }),
    step('b', { kafka: y }, { file: 'between.csv' }),
    step('c', { file: 'between.csv', follow: true }, { kafka: x }),
  ];
  expect((await rig.run(['check', ...files.slice(0, 2)])).code).toBe(0);
  for (const command of [['check'], ['run', '--no-dashboard']]) {
    const refusal = { code: 2, stderr: expect.stringContaining('go round for ever') };
    expect(await rig.run([...command, ...files])).toMatchObject(refusal);
  }
});

test('a stopped pipeline is not started into a cycle', async ({ rig }) => {
  const app = await start(rig);
  const [x, y, there, back] = [await rig.topic('x'), await rig.topic('y'), rig.name('there'), rig.name('back')];
  const route = (name, topic, high) => create(app, { name, source: { topic }, topics: { high, low: `${name}-low` } });
  await route(there, x, y);
  await act(app, 'POST', `${there}/stop`);
  expect((await route(back, y, x)).status).toBe(201);
  expect((await act(app, 'POST', `${there}/start`)).body.error?.code).toBe('pipeline_cycle');
  await app.restart();
  expect(await running(app)).toEqual(['own', back]);
});

test('each action can be sent twice at once, and to two processes', async ({ rig }) => {
  const [first, second] = [await start(rig), await start(rig)];
  const statuses = async (...replies) => (await Promise.all(replies)).map(({ status }) => status).sort();
  const sources = [await upload(first), await upload(second)];
  const made = [first, second].map((app, index) => create(app, { name: 'mine', source: sources[index] }));
  expect(await statuses(...made)).toEqual([201, 409]);
  const [owner, other] = (await made[0]).status === 201 ? [first, second] : [second, first];
  expect((await finished(owner, 'mine')).totals.in).toBe(3);
  expect(await storedIn(other)).toMatchObject([{ problem: expect.stringContaining('Another Sidestream') }]);

  const twice = (...request) => statuses(act(owner, ...request), act(owner, ...request));
  expect(await twice('POST', 'mine/stop')).toEqual([200, 200]);
  expect(await twice('POST', 'mine/start', { reset: true })).toEqual([200, 409]);
  expect(await twice('POST', 'mine/start')).toEqual([200, 200]);
  expect(await twice('POST', 'mine/start', { reset: true, resume: true })).toEqual([400, 400]);
  expect(await twice('DELETE', 'mine')).toEqual([200, 404]);
  expect(await storedIn(other)).toEqual([]);
});

test('a name that is saved is asked about, also if the process dies before the answer is known', async ({ rig }) => {
  const app = await start(rig);
  const [name, topic] = [rig.name('mine'), await rig.topic('in')];
  const settings = {
    name,
    source: { topic },
    read: { value: 2 },
    topics: { high: `${name}-high`, low: `${name}-low` },
  };
  await rig.judge.send(topic, ['a,1', 'a,2']);
  await create(app, settings);
  await app.waitFor(({ totals }) => totals.in === 2, name);
  await act(app, 'DELETE', name);
  const choices = { resume: expect.any(String), reset: expect.any(String) };
  expect((await create(app, settings)).body.error).toMatchObject({ code: 'name_saved', choices });
  expect(await storedIn(app)).toEqual([]);

  // Without its source, a pipeline waits before it looks at what is saved.
  const late = rig.name('late');
  expect((await create(app, { ...settings, source: { topic: late } })).status).toBe(201);
  await app.kill();
  await rig.topic('late');
  await app.restart();
  expect((await app.waitFor(({ state }) => state === 'failed', name)).problem.code).toBe('name_saved');
  expect(await storedIn(app)).toMatchObject([{ choices }]);
});

test('the page does not take over a pipeline that runs elsewhere', async ({ rig }) => {
  const [name, topic] = [rig.name('theirs'), await rig.topic('in')];
  const topics = { high: `${name}-high`, low: `${name}-low` };
  await rig.judge.send(topic, ['a,1', 'a,2']);
  const flags = ['--topic', topic, '--value', 2, '--threshold', 1, '--high', topics.high, '--low', topics.low];
  const theirs = await rig.start(['run', '--name', name, ...flags]);
  await theirs.waitFor(({ totals }) => totals.in === 2);
  const app = await start(rig);
  for (const choice of [{}, { reset: true }]) {
    const { error } = (await create(app, { name, source: { topic }, read: { value: 2 }, topics, ...choice })).body;
    expect(error?.code).toBe('already_running');
  }
  await rig.judge.send(topic, ['a,3']);
  await theirs.waitFor(({ totals }) => totals.in === 3);
});

test('an upload that takes the name of a removed one is not mistaken for it', async ({ rig }) => {
  const app = await start(rig);
  const [name, topics] = [rig.name('mine'), { high: rig.name('high'), low: rig.name('low') }];
  await create(app, { name, topics, source: await upload(app) });
  await finished(app, name);
  await act(app, 'DELETE', name);
  const settings = { name, topics, source: await upload(app, 'id,value\nx,7\n') };
  expect((await create(app, settings)).body.error?.code).toBe('name_saved');
  expect((await create(app, { ...settings, reset: true })).status).toBe(201);
  await finished(app, name);
  expect((await rig.judge.read(topics.high)).map(({ value }) => value)).toEqual(['b,2', 'c,3', 'x,7']);
});

test('a download that is under way is finished although its pipeline is stopped', async ({ rig }) => {
  const app = await start(rig);
  const rows = Array.from({ length: 400_000 }, (_, index) => `sensor_${index % 3},${index % 60}\n`);
  await create(app, { name: 'mine', threshold: 100, source: await upload(app, `id,value\n${rows.join('')}`) });
  await finished(app, 'mine');
  const body = JSON.stringify({ all: true, band: 'low' });
  const download = await fetch(new URL('/api/pipelines/mine/readings.csv', app.url), { method: 'POST', body });
  await act(app, 'POST', 'mine/stop');
  expect((await download.text()).trimEnd().split('\n')).toHaveLength(1 + rows.length);
});
