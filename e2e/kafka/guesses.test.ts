import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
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
