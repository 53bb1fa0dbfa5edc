import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { linesIn, pipelineFile, textOf } from './files.rig.ts';

const record = (second, more) => JSON.stringify({ id: 'a', ts: 1_700_000_000 + second, uptime: second, ...more });
const HEARTBEATS = [1, 2, 3].map((second) => record(second));
const READINGS = [100, 101].map((second) => record(second, { temperature: 20 }));
const TO_FILES = { high: { takes: 'high', to: [{ file: 'high' }] }, low: { takes: 'low', to: [{ file: 'low' }] } };

async function afterHeartbeats(rig) {
  const names = await routing(rig, 2);
  await rig.judge.send(names.topic, HEARTBEATS);
  const app = await rig.start([...names.route, '--state', 'state']);
  expect((await app.waitFor(counted(3))).read.value).toBe('uptime');
  return { ...names, app };
}

test('two records with a better value field stop the pipeline before they are routed', async ({ rig }) => {
  const { topic, high, low, route, app } = await afterHeartbeats(rig);
  for (const [partition, value] of READINGS.entries()) await rig.judge.send(topic, [{ value, partition }]);
  const question = {
    code: 2,
    stderr: expect.stringMatching(/--value one of: temperature \(such as 20\), uptime.*--resume/),
  };
  expect(await app.ended).toMatchObject(question);
  expect(await rig.run([...route, '--state', 'state', '--no-dashboard'])).toMatchObject(question);

  await (await rig.start([...route, '--state', 'state', '--value', 'temperature', '--resume'])).waitFor(counted(5));
  expect(await rig.judge.read(high)).toEqual([]);
  expect(valuesOf(await rig.judge.read(low)).sort()).toEqual([...HEARTBEATS, ...READINGS].sort());
});

test('one such record is rejected, and stops nothing', async ({ rig }) => {
  const { topic, app } = await afterHeartbeats(rig);
  await rig.judge.send(topic, [READINGS[0], record(4)]);
  expect(await app.waitFor(counted(5))).toMatchObject({
    reasons: { value_in_doubt: 1 },
    totals: { bands: { high: 0 } },
  });
});

test('they stop a followed file too', async ({ rig }) => {
  const input = rig.file('in.jsonl', textOf(HEARTBEATS));
  const [, file] = pipelineFile(rig, { source: { file: 'in.jsonl', follow: true }, read: {}, outputs: TO_FILES });
  const app = await rig.start(['run', file]);
  await app.waitFor(counted(3));
  appendFileSync(input, textOf(READINGS));
  expect(await app.ended).toMatchObject({ code: 2, stderr: expect.stringContaining('also have temperature') });
  expect(linesIn(join(rig.folder, 'high'))).toEqual([]);
});

test('a header that adds a better column stops a topic, and the advice reads what follows', async ({ rig }) => {
  const { topic, low, route } = await routing(rig);
  await rig.judge.send(topic, ['id,ts,uptime', 'a,1700000001,1', 'a,1700000002,2']);
  const app = await rig.start([...route, '--state', 'state']);
  await app.waitFor(counted(3));
  await rig.judge.send(topic, ['id,ts,uptime,temperature', 'a,1700000100,100,20']);
  const advice = '--value temperature --columns id,ts,uptime,temperature --width any';
  expect(await app.ended).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
  await (await rig.start([...route, '--state', 'state', ...advice.split(' '), '--resume'])).waitFor(counted(5));
  expect(valuesOf(await rig.judge.read(low)).at(-1)).toBe('a,1700000100,100,20');
});

test('so does the header of a rotated file', async ({ rig }) => {
  const input = rig.file('in.csv', 'id,ts,uptime\na,1700000001,1\na,1700000002,2\n');
  const [, file] = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, read: {}, outputs: TO_FILES });
  const app = await rig.start(['run', file, '--state', 'state']);
  await app.waitFor(counted(2));
  renameSync(input, `${input}.1`);
  rig.file('in.csv', 'id,ts,uptime,temperature\na,1700000100,100,20\n');
  expect(await app.ended).toMatchObject({ code: 2, stderr: expect.stringContaining('one of: temperature, uptime') });
  await (await rig.start(['run', file, '--state', 'state', '--value', 'temperature', '--resume'])).waitFor(counted(3));
  expect(linesIn(join(rig.folder, 'low')).at(-1)).toBe('a,1700000100,100,20');
});

test('a watch that is added while the pipeline runs has a guessed key tested too', async ({ rig }) => {
  const rowsOf = (seconds, metrics) =>
    seconds.flatMap((second) => metrics.map((metric) => `${1_700_000_000 + second},pump,${metric},35`));
  const input = rig.file('in.csv', textOf(['time,device,metric,value', ...rowsOf([0, 1, 2], ['heat'])]));
  const app = await rig.start(['run', '--file', input, '--follow', '--threshold', 30]);
  await app.waitFor(counted(3));
  const { revision } = await app.putRule({ watch: { band: 'high' } });
  await app.waitFor(({ inForce }) => inForce === revision);
  appendFileSync(input, textOf(rowsOf([3, 4, 5, 6], ['heat', 'load'])));
  expect(await app.ended).toMatchObject({ code: 2, stderr: expect.stringContaining('--key device --key metric') });
});

test('rows in another encoding that are appended to a file repeat nothing, and are read once it is given', async ({
  rig,
}) => {
  const rows = (key, from) => [0, 1, 2].map((second) => `${key},${1_700_000_000 + from + second},35`);
  const input = rig.file('in.csv', textOf(rows('Bern', 0)));
  const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: TO_FILES });
  await rig.sidestream(args).output();
  appendFileSync(input, textOf(rows('Zürich', 3)), 'latin1');
  await rig.sidestream([...args, '--encoding', 'windows-1252']).output();
  await rig.sidestream([...args, '--encoding', 'windows-1252']).output();
  expect(linesIn(join(rig.folder, 'high'))).toEqual([...rows('Bern', 0), ...rows('Zürich', 3)]);
});

test('a header with moved columns stops a topic at its offset, and the advice goes on from there', async ({ rig }) => {
  const { topic, high, low, route } = await routing(rig, 1);
  const before = ['1700000000,35,10', '1700000001,5,80', '1700000002,36,11'];
  const after = ['1700000003,70,6', '1700000004,9,37'];
  await rig.judge.send(topic, ['time,temp,hum', ...before.slice(0, 2)]);
  const app = await rig.start([...route, '--state', 'state']);
  await app.waitFor(counted(3));
  await rig.judge.send(topic, [before[2], 'time,hum,temp', ...after]);
  const { code, stderr } = await app.ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining('header at offset 4 of partition 0')]);

  const advice = /start with (--.*)\.$/m.exec(stderr)[1].split(' ');
  await (await rig.start([...route, '--state', 'state', ...advice])).waitFor(counted(7));
  expect(valuesOf(await rig.judge.read(high))).toEqual([before[0], before[2], after[1]]);
  expect(valuesOf(await rig.judge.read(low))).toEqual([before[1], after[0]]);
});

/** A new topic, and a pipeline on it whose episodes open after a minute. */
async function watched(rig, settings = {}) {
  const [topic, episodes] = [await rig.topic('in', 1), rig.name('episodes')];
  const [, file] = pipelineFile(rig, {
    name: rig.name('job'),
    brokers: [rig.brokers].flat(),
    source: { kafka: topic },
    read: {},
    rule: { threshold: 30, watch: { band: 'high', hold: '1m' } },
    outputs: { episodes: { takes: 'episodes', to: [{ kafka: episodes }] } },
    ...settings,
  });
  const events = () => rig.judge.read(episodes).then((records) => valuesOf(records).map((text) => JSON.parse(text)));
  return {
    send: (records) =>
      rig.judge.send(
        topic,
        records.map((each) => JSON.stringify(each)),
      ),
    run: ['run', file, '--state', 'state'],
    check: ['check', file, '--state', 'state'],
    firstEvent: async () => (await waitFor(events, ({ length }) => length > 0))[0],
  };
}

const minute = (count) => new Date(Date.UTC(2024, 2, 1, 9, count)).toJSON();
const metric = (n) => ({ time: minute(n >> 1), device: 'a', metric: n % 2 ? 'hum' : 'temp', value: n % 2 ? 60 : 20 });
const ticker = (n) => ({ e: 'tick', E: Date.parse(minute(n)), s: n % 2 ? 'BBB' : 'AAA', c: n % 2 ? 35 : 5, o: 1 });
const daily = (day) => ({ time: `${String(day).padStart(2, '0')}/03/2024 09:00`, device: 'a', value: 35 });
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

test.for([
  ['a second field', metric, {}, /--key device --key metric \(such as a\/temp\)/, ['device', 'metric'], 'a/hum'],
  ['another field', ticker, { value: 'c' }, /--key one of: s \(such as AAA\)/, ['s'], 'BBB'],
])('a key from the first reading stops a watch when %s parts the series', async (row, { rig }) => {
  const [, make, read, advice, fields, key] = row;
  const { send, run, check, firstEvent } = await watched(rig, { read });
  const app = await rig.start(run);
  await send([make(0)]);
  await app.waitFor(counted(1));
  await send(range(1, 6).map(make));
  const question = { code: 2, stderr: expect.stringMatching(new RegExp(`${advice.source}[^]*--resume`)) };
  expect(await app.ended).toMatchObject(question);
  expect(await rig.run([...run, '--no-dashboard'])).toMatchObject(question);
  expect(await rig.run(check)).toMatchObject(question);

  const resumed = await rig.start([...run, ...fields.flatMap((field) => ['--key', field]), '--resume']);
  expect((await resumed.waitFor(counted(6))).totals.in).toBe(6);
  expect(await firstEvent()).toMatchObject({ key, start: Date.parse(minute(make === metric ? 0 : 1)) });
});

test('a guess that enough records have proved is not tested again', async ({ rig }) => {
  const { send, run, check } = await watched(rig);
  const temperatures = (from, to) => range(from, to).map((n) => metric(n * 2));
  await send(temperatures(0, 2));
  const app = await rig.start(run);
  await app.waitFor(counted(2));
  await app.stop();
  const again = await rig.start(run);
  await send(temperatures(2, 300));
  await again.waitFor(counted(300));
  await again.stop();
  await send(range(600, 900).map(metric));
  expect(await rig.run(check)).toMatchObject({ code: 0 });
  expect((await (await rig.start(run)).waitFor(counted(600))).read.key).toBe('device');
});

test('a guess that is contradicted after a restart stops a followed file', async ({ rig }) => {
  const lines = (from, to) => textOf(range(from, to).map((n) => JSON.stringify(metric(n))));
  const input = rig.file('in.jsonl', lines(0, 1));
  const rule = { threshold: 30, keys: { a: 40 } };
  const [, file] = pipelineFile(rig, { source: { file: 'in.jsonl', follow: true }, read: {}, rule, outputs: TO_FILES });
  const app = await rig.start(['run', file, '--state', 'state']);
  await app.waitFor(counted(1));
  await app.stop();
  const again = await rig.start(['run', file, '--state', 'state']);
  await again.waitFor(counted(1));
  appendFileSync(input, lines(1, 4));
  expect(await again.ended).toMatchObject({ code: 2, stderr: expect.stringContaining('--key device --key metric') });
  expect(linesIn(join(rig.folder, 'high'))).toEqual([]);
});

test('an open order of dates stops a watch on a new topic, and the answer opens the episode', async ({ rig }) => {
  const { send, run, check, firstEvent } = await watched(rig);
  const app = await rig.start(run);
  await send([daily(1)]);
  const question = { code: 2, stderr: expect.stringMatching(/--date-order one of: dmy.*--resume/) };
  expect(await app.ended).toMatchObject(question);
  await send([2, 3].map(daily));
  expect(await rig.run(check)).toMatchObject(question);
  await rig.start([...run, '--date-order', 'dmy', '--resume']);
  expect(await firstEvent()).toMatchObject({ key: 'a', start: Date.parse(minute(0)) });
});

test('without a watch, an open order of dates is a note at each start', async ({ rig }) => {
  const outputs = { high: { takes: 'high', to: [{ kafka: rig.name('high') }] } };
  const { send, run, check } = await watched(rig, { rule: { threshold: 30 }, outputs });
  const app = await rig.start(run);
  for (const day of [1, 2, 3]) {
    await send([daily(day)]);
    await app.waitFor(counted(day));
  }
  await app.stop();
  const again = await rig.start(run);
  await again.waitFor(counted(3));
  await again.stop();
  for (const { ended } of [app, again]) expect((await ended).stderr).toContain('--date-order one of: dmy');

  await send([daily(13)]);
  expect(await rig.run(check)).toMatchObject({ code: 0, stdout: expect.stringContaining('--date-order dmy') });
});

test('a restart and a window that begin in the repeated hour keep to its second pass', async ({ rig }) => {
  const topic = await rig.topic('in');
  const rows = (...clocks) => clocks.map((clock) => `a,2024-10-27 ${clock}:00,35`);
  const outputs = { high: { takes: 'high', where: `time >= ${Date.UTC(2024, 9, 27, 1)}`, to: [{ file: 'high' }] } };
  const read = { zone: 'Europe/Berlin' };
  const [, file] = pipelineFile(rig, { brokers: [rig.brokers], source: { kafka: topic }, read, outputs });
  await rig.judge.send(topic, rows('01:30', '02:00', '02:30', '02:00'));
  const first = await rig.start(['run', file, '--state', 'state']);
  await first.waitFor(counted(4));
  await first.stop();

  // More than a window reads at least.
  const later = Array(300).fill('02:30');
  await rig.judge.send(topic, rows(...later));
  const app = await rig.start(['run', file, '--state', 'state']);
  await app.waitFor(counted(304));
  expect(linesIn(join(rig.folder, 'high'))).toEqual(rows('02:00', ...later));
  const time = Date.UTC(2024, 9, 27, 1, 30);
  expect(await app.call('POST', 'preview', { last: 1 })).toMatchObject({ covered: { from: time, to: time } });
});

test('a backfilled topic that begins in the repeated hour is asked about, until what follows tells', async ({
  rig,
}) => {
  const topic = await rig.topic('in');
  // A batch holds only some of these, so the rest is read ahead.
  const rows = (clock, count) => Array(count).fill(`a,2024-10-27 ${clock}:00,35,${'x'.repeat(2000)}`);
  const outputs = { high: { takes: 'high', where: `time >= ${Date.UTC(2024, 9, 27, 1)}`, to: [{ file: 'high' }] } };
  const read = { zone: 'Europe/Berlin', key: 1, time: 2, value: 3 };
  const [, file] = pipelineFile(rig, { brokers: [rig.brokers], source: { kafka: topic }, read, outputs });
  await rig.judge.send(topic, rows('02:59', 400));
  const asked = await rig.run(['run', file, '--state', 'state']);
  expect(asked).toMatchObject({ code: 2, stderr: expect.stringContaining('one of: from-first, from-second') });

  await rig.judge.send(topic, rows('03:00', 1));
  const app = await rig.start(['run', file, '--state', 'state']);
  await app.waitFor(counted(401));
  expect(linesIn(join(rig.folder, 'high'))).toHaveLength(401);
});
