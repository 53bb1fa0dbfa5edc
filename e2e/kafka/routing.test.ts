import { readFileSync } from 'node:fs';
import { defaultWorkers } from '../../server/base/resources.ts';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../support/public-data.ts';
import { FLAWLESS } from '../support/rig.ts';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { pipelineFile } from './files.rig.ts';

const totals = (high, low, rejected = 0) => ({ in: high + low + rejected, bands: { high, low }, rejected });

test('machine temperatures sent by kcat are split at 50, byte for byte', async ({ rig, skip }) => {
  skip(!hasPublicData, NO_PUBLIC_DATA);
  const { topic, high, low, route } = await routing(rig, 4);
  const rows = readFileSync(publicFile('data/nab_machine_temperature.csv'), 'utf8').trim().split('\n').slice(1);
  await rig.kcat(['-P', '-t', topic, '-X', 'sticky.partitioning.linger.ms=0'], rows.join('\n'));

  const app = await rig.start(route.with(route.indexOf('30'), '50'));
  expect((await app.waitFor(counted(rows.length))).totals).toEqual(totals(22_010, 685));
  const read = async (name) => (await rig.kcat(['-C', '-t', name, '-e', '-q'])).trim().split('\n').sort();
  const isHigh = (row) => Number(row.split(',')[1]) > 50;
  expect(await read(high)).toEqual(rows.filter(isHigh).sort());
  expect(await read(low)).toEqual(rows.filter((row) => !isHigh(row)).sort());
});

test.for(['csv', 'json'])('%s is split by two workers, and the group shows no lag', async (format, { rig }) => {
  const { topic, high, low, route } = await routing(rig, 4);
  const sent = await rig.load(topic, 200_000, { format });
  const app = await rig.start([...route, '--workers', 2]);
  const status = await app.waitFor(
    (it) => it.totals.in === 200_000 && it.workers.length === 2 && it.state === 'running',
  );
  expect(status).toMatchObject({ totals: totals(sent.high, sent.low), lag: 0, inForce: 1 });
  expect(await rig.audit(200_000, high, low)).toEqual({ ...sent, ...FLAWLESS });
  expect(await rig.judge.groupOffsets(`sidestream.${topic}`, topic)).toEqual(await rig.judge.endOffsets(topic));
});

test('key, value, headers, timestamp and partition pass untouched', async ({ rig }) => {
  const { topic, high, route } = await routing(rig, 3);
  const headers = [
    ['constructor', 'x'],
    ['empty', ''],
    ['none', null],
    ['constructor', Uint8Array.of(0, 255)],
  ];
  await rig.judge.send(topic, [
    { key: new Uint8Array(4), value: ' a , 1700000000 , 35.50 \n', headers, partition: 2, timestamp: Date.now() },
    { key: '', value: 'b,1700000001,36', partition: 2, timestamp: Date.now() - 86_400_000 * 40 },
    { key: null, value: `${'é'.repeat(300)},1700000002,37`, partition: 2, timestamp: Date.now() - 5 },
  ]);
  await rig.start(route);
  const withoutOffset = (records) => records.map(({ offset, ...rest }) => rest);
  expect(withoutOffset(await rig.judge.readAtLeast(high, 3, 'hex'))).toEqual(
    withoutOffset(await rig.judge.read(topic, 'hex')),
  );
});

test('keys go where the Java client puts them when the partition counts differ', async ({ rig }) => {
  const { topic, high, route } = await routing(rig, 2);
  await rig.judge.createTopic(high, 7);
  const reference = await rig.topic('reference', 7);
  const records = Array.from({ length: 60 }, (_, n) => ({
    key: `é${'k'.repeat(n)}`,
    value: `k,${1_700_000_000 + n},35`,
  }));
  await Promise.all([rig.judge.send(topic, records), rig.judge.send(reference, records)]);
  await rig.start(route);
  const places = (stored) => new Map(stored.map(({ key, partition }) => [key, partition]));
  expect(places(await rig.judge.readAtLeast(high, 60))).toEqual(places(await rig.judge.read(reference)));
});

test('every codec is read, from the Java client and from kcat', async ({ rig }) => {
  const { topic, high, route } = await routing(rig);
  const rows = Array.from({ length: 3000 }, (_, n) => `a,${1_700_000_000 + n},35`);
  for (const codec of ['gzip', 'snappy', 'lz4', 'zstd']) {
    await rig.judge.send(topic, rows, codec);
    await rig.kcat(['-P', '-t', topic, '-X', `compression.codec=${codec}`], rows.join('\n'));
  }
  const app = await rig.start(route);
  expect((await app.waitFor(counted(24_000))).totals).toEqual(totals(24_000, 0));
  expect(valuesOf(await rig.judge.read(high))).toEqual(new Array(8).fill(rows).flat());
});

test('aborted records never appear, in whatever order their transactions ended', async ({ rig }) => {
  const { topic, high, low, route } = await routing(rig);
  const [first, second, kept, open] = [
    await rig.judge.begin(),
    await rig.judge.begin(),
    await rig.judge.begin(),
    await rig.judge.begin(),
  ];
  await first.send(topic, ['a,1700000000,99']);
  await second.send(topic, [{ key: new Uint8Array(4), value: 'a,1700000001,98' }]);
  await kept.send(topic, ['a,1700000002,35']);
  await second.abort();
  await first.send(topic, ['a,1700000003,97']);
  await first.abort();
  await kept.commit();
  await open.send(topic, ['a,1700000004,5']);

  const app = await rig.start(route);
  expect(await app.waitFor((it) => it.totals.in > 0 && it.state === 'running')).toMatchObject({
    totals: totals(1, 0),
    lag: 0,
  });
  await open.commit();
  expect((await app.waitFor((it) => it.totals.in > 1 && it.lag === 0)).totals).toEqual(totals(1, 1));
  expect(valuesOf(await rig.judge.read(high))).toEqual(['a,1700000002,35']);
  expect(valuesOf(await rig.judge.read(low))).toEqual(['a,1700000004,5']);
});

test('what cannot be read is rejected whole, with reason and origin, and is never low', async ({ rig }) => {
  const { topic, low, rejected, route } = await routing(rig);
  const bad = [null, '', 'a,1700000003,ERR', 'a,1700000004,', '{"k":"a","v":5}'];
  const own = [['trace', '7']];
  await rig.judge.send(topic, [
    'a,1700000000,35',
    ...bad.map((value) => ({ key: 'a', value, headers: own })),
    'a,1700000002,5',
    'a,1700000005,0',
  ]);
  const app = await rig.start(route);
  expect((await app.waitFor(counted(8))).totals).toEqual(totals(1, 2, 5));

  const records = await rig.judge.read(rejected);
  expect(valuesOf(records)).toEqual(bad);
  const headers = records.map((record) => Object.fromEntries(record.headers));
  expect(headers.slice(0, 4).map((it) => it['sidestream.reason'])).toEqual([
    'tombstone',
    'empty',
    'value_not_a_number',
    'value_missing',
  ]);
  expect(headers[2]).toMatchObject({
    trace: '7',
    'sidestream.source': topic,
    'sidestream.partition': '0',
    'sidestream.offset': '3',
  });
  expect(valuesOf(await rig.judge.read(low))).toEqual(['a,1700000002,5', 'a,1700000005,0']);
});

test.for([
  { takes: 'all', reason: undefined },
  { takes: ['all'], reason: undefined },
  { takes: ['all', 'rejected'], reason: 'value_not_a_number' },
])('an output that takes $takes gives a rejected record the reason $reason', async ({ takes, reason }, { rig }) => {
  const [topic, copy] = [await rig.topic('in'), rig.name('copy')];
  await rig.judge.send(topic, ['a,1700000000,broken']);
  const outputs = { copy: { takes, to: [{ kafka: copy }] } };
  await rig.start(pipelineFile(rig, { name: topic, source: { kafka: topic }, outputs }).slice(0, -1));
  const [{ headers }] = await rig.judge.readAtLeast(copy, 1);
  expect(Object.fromEntries(headers)['sidestream.reason']).toBe(reason);
});

test('a message of several rows becomes a record for each', async ({ rig }) => {
  const { topic, high, low, route } = await routing(rig);
  await rig.judge.send(topic, [{ key: 'k', value: 'a,1700000000,35\nb,1700000000,5', headers: [['h', 'v']] }]);
  await rig.start(route);
  expect(await rig.judge.readAtLeast(high, 1)).toMatchObject([
    { key: 'k', value: 'a,1700000000,35', headers: [['h', 'v']] },
  ]);
  expect(valuesOf(await rig.judge.read(low))).toEqual(['b,1700000000,5']);
});

test('an empty topic is waited on, and one bad first record does not fix the format', async ({ rig }) => {
  const { topic, route } = await routing(rig, 3);
  const app = await rig.start(route);
  expect(await app.waitFor((it) => it.state === 'running')).toMatchObject({ totals: totals(0, 0), inForce: 1, lag: 0 });
  await rig.judge.send(topic, [{ value: 'hello', partition: 1 }]);
  await app.waitFor(counted(1));
  await rig.judge.send(topic, [{ value: '{"k":"a","t":1700000000,"v":35}', partition: 1 }]);
  expect(await app.waitFor(counted(2))).toMatchObject({
    totals: totals(1, 0, 1),
    read: { format: 'json', value: 'v' },
  });
});

test('a value that the first few records lack is named in the log and in their rejection', async ({ rig }) => {
  const { topic, rejected, route } = await routing(rig);
  await rig.judge.send(topic, ['a,1700000000,35', 'a,1700000001,5']);
  const app = await rig.start([...route, '--value', 'temperature']);
  expect((await app.waitFor(counted(2))).totals).toEqual(totals(0, 0, 2));
  expect(JSON.stringify(await rig.judge.readAtLeast(rejected, 2))).toContain('Check read.value');
  const { stderr } = await app.stop();
  expect(stderr.match(/is a reading so far.*temperature.*--columns/g)).toHaveLength(1);
});

test('a first record whose value would be a guess waits, also through a stop, for readings that agree', async ({
  rig,
}) => {
  const { topic, high, low, rejected, route } = await routing(rig);
  const [odd, reading] = ['{"id":"a","battery":99}', '{"id":"a","battery":98,"temperature":5}'];
  await rig.judge.send(topic, [odd]);
  const app = await rig.start(route);
  expect(await app.waitFor(({ problem }) => problem?.code === 'awaiting_readings')).toMatchObject({
    totals: totals(0, 0),
  });
  expect((await app.stop()).code).toBe(0);
  await app.restart();
  await app.waitFor(({ problem }) => problem?.code === 'awaiting_readings');
  await rig.judge.send(topic, [reading, reading]);
  expect(await app.waitFor(counted(3))).toMatchObject({ problem: null, read: { value: 'temperature' } });
  const written = await Promise.all([high, low, rejected].map((name) => rig.judge.read(name)));
  expect(written.map(valuesOf)).toEqual([[], [reading, reading], [odd]]);
});

test.for([
  ['{"temperature":5,"value":77}', { format: 'json', value: 'temperature' }],
  ['a,1700000000,5', { format: 'csv', value: 'column 3' }],
])('after a lone reading that names its value and a crash, %s is read as %j', async ([later, read], { rig }) => {
  const { topic, route } = await routing(rig);
  await rig.judge.send(topic, ['{"temperature":35}']);
  const app = await rig.start(route);
  await app.waitFor(counted(1));
  await app.kill();
  await rig.judge.send(topic, [later, later]);
  await app.restart();
  expect(await app.waitFor(counted(3))).toMatchObject({ totals: totals(1, 2), read });
});

test('a value that cannot be told is a wrong call, and naming it is no change of pipeline', async ({ rig }) => {
  const { topic, route } = await routing(rig);
  await rig.judge.send(topic, new Array(30).fill('{"id":"a","width":35.5,"height":5.5}'));
  expect(await rig.run([...route, '--no-dashboard'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/width[\s\S]*height/),
  });
  const app = await rig.start([...route, '--value', 'height', '--state', '.sidestream']);
  expect((await app.waitFor(counted(30))).totals).toEqual(totals(0, 30));
});

test('output is cut into batches that a strict topic takes, and stamps that it would refuse are replaced', async ({
  rig,
}) => {
  const { topic, high, route } = await routing(rig, 1, { 'message.timestamp.after.max.ms': 10 ** 12 });
  await rig.judge.createTopic(high, 1, { 'max.message.bytes': 4000 });
  const tomorrow = Date.now() + 86_400_000;
  const records = Array.from({ length: 2000 }, (_, n) => ({
    value: `s${n * 7919},${1_700_000_000 + n},35`,
    timestamp: tomorrow,
  }));
  await rig.judge.send(topic, records, 'zstd');
  await rig.start(route);
  const stored = await rig.judge.readAtLeast(high, 2000);
  expect(valuesOf(stored)).toEqual(valuesOf(records));
  expect(stored.filter(({ timestamp }) => timestamp >= tomorrow)).toEqual([]);
});

test('a batch that inflates past the limit is rejected, and the pipeline goes on', async ({ rig }) => {
  const { topic, rejected, route } = await routing(rig);
  const rows = Array.from({ length: 30 }, (_, n) => `a,${1_700_000_000 + n},35`);
  await rig.judge.send(topic, rows);
  const huge = rig.file('huge', Buffer.alloc(130 << 20, 'x'));
  await rig.kcat(['-P', '-t', topic, '-X', 'compression.codec=zstd', '-X', 'message.max.bytes=200000000', huge]);
  await rig.judge.send(topic, ['a,1700000031,5']);
  const app = await rig.start(route);
  expect(await app.waitFor(counted(32))).toMatchObject({ totals: totals(30, 1, 1), reasons: { too_large: 1 } });
  expect(Object.fromEntries((await rig.judge.read(rejected))[0].headers)).toMatchObject({ 'sidestream.offset': '30' });
});

test('watchers write nothing to the cluster, and each shows all of its own topic', async ({ rig }) => {
  const { topic, watch } = await routing(rig, 2);
  const other = await rig.topic('other');
  await rig.judge.send(topic, ['a,1700000000,35', 'b,1700000001,36']);
  await rig.judge.send(other, ['a,1700000000,5']);
  const shared = ['--state', 'shared'];
  const apps = await Promise.all(
    [watch, watch, watch.with(watch.indexOf(topic), other)].map((args) => rig.start([...args, ...shared])),
  );
  const seen = await Promise.all(apps.map((app) => app.waitFor((it) => it.totals.in > 0 && it.state === 'running')));
  expect(seen.map((status) => status.totals)).toEqual([totals(2, 0), totals(2, 0), totals(0, 1)]);
  expect((await rig.judge.topics()).filter((name) => name.includes(topic))).toEqual([topic]);
  expect(await rig.judge.groupOffsets(`sidestream.${topic}`, topic)).toEqual([null, null]);
});

test('a watcher starts at the newest 100,000 records, and --from says otherwise', async ({ rig }) => {
  const { topic, watch, route } = await routing(rig, 3);
  await rig.load(topic, 120_000);
  const totalOf = async (args) => (await (await rig.start(args)).waitFor((it) => it.state === 'running')).totals.in;
  expect(await totalOf(watch)).toBe(100_000);
  expect(await totalOf([...watch, '--from', 'earliest'])).toBe(120_000);
  expect(await totalOf([...route, '--from', 'latest'])).toBe(0);
});

test('a flood of garbage at the end of a topic does not hide the format of what came before', async ({ rig }) => {
  const { topic, route } = await routing(rig);
  const readings = Array.from({ length: 300 }, (_, n) => `a,${1_700_000_000 + n},35`);
  await rig.judge.send(
    topic,
    [null, null, null].map((value) => ({ key: 'a', value })),
  );
  await rig.judge.send(topic, [...readings, ...new Array(1000).fill('connection lost')]);
  const app = await rig.start(route);
  expect((await app.waitFor(counted(1303))).totals).toEqual(totals(300, 0, 1003));
});

test('many pipelines in one process share the default workers, but for one that sets its own', async ({ rig }) => {
  const topic = await rig.topic('in', 4);
  const names = ['own', 'a', 'b', 'c', 'd'].map((word) => rig.name(word));
  const files = names.map((name, index) => {
    const outputs = { high: { takes: 'high', to: [{ kafka: name }] } };
    const read = { format: 'csv', key: 1, time: 2, value: 3 };
    const workers = index === 0 ? 2 : undefined;
    const pipeline = { name, source: { kafka: topic }, read, rule: { threshold: 30 }, outputs, workers };
    return rig.file(`${name}.yaml`, JSON.stringify(pipeline));
  });
  const app = await rig.start(['run', ...files]);
  const counts = async () =>
    Promise.all(names.slice(0, 2).map(async (name) => (await app.status(name)).workers.length));
  await expect.poll(counts).toEqual([2, defaultWorkers(names.length)]);
});
