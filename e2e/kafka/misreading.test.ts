import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { counted } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { linesIn, pipelineFile, textOf, toFiles } from './files.rig.ts';

const rows = (count, cells) => Array.from({ length: count }, (_, n) => `s${n % 5},${1_700_000_000 + n},${cells}`);

test('rows with an inserted column are rejected from a topic, live, in windows and after kill -9', async ({ rig }) => {
  const [topic, high, low] = [await rig.topic('in'), rig.name('high'), rig.name('low')];
  await rig.judge.send(topic, rows(10, '35'));
  const app = await rig.start(['run', '--topic', topic, '--threshold', 30, '--high', high, '--low', low]);
  await app.waitFor(({ totals }) => totals.in === 10);
  await rig.judge.send(topic, rows(1000, '5,35'));
  const totals = { bands: { high: 10, low: 0 }, rejected: 1000 };
  expect(await app.waitFor(({ totals }) => totals.in === 1010)).toMatchObject({
    totals,
    reasons: { wrong_width: 1000 },
  });
  expect(await app.call('POST', 'preview', { all: true })).toMatchObject(totals);

  // What is left of the topic shows only the new width.
  await rig.judge.deleteRecords(topic, 0, 10);
  await app.restart();
  await rig.judge.send(topic, rows(5, '5, 35'));
  expect((await app.waitFor(({ totals }) => totals.in === 1015)).totals).toMatchObject({ ...totals, rejected: 1005 });
});

test('a file with an inserted column is rejected with the reason, until the settings follow', async ({ rig }) => {
  const file = rig.file('in.csv', textOf([...rows(10, '35'), ...rows(1000, '5,35')]));
  const settings = { source: { file: 'in.csv' }, outputs: toFiles() };
  await rig.sidestream(pipelineFile(rig, settings)).output();
  const rejected = linesIn(join(rig.folder, 'job.rejected.jsonl'));
  expect(rejected).toHaveLength(1000);
  expect(JSON.parse(rejected[0])).toMatchObject({ reason: 'wrong_width', detail: expect.stringContaining('4 cells') });

  appendFileSync(file, textOf(rows(5, '5,36')));
  const read = { format: 'csv', key: 1, time: 2, value: 4, width: 4 };
  await rig.sidestream([...pipelineFile(rig, { ...settings, read }), '--resume']).output();
  expect(linesIn(join(rig.folder, 'high.csv'))).toEqual([...rows(10, '35'), ...rows(5, '5,36')]);
  expect(linesIn(join(rig.folder, 'low.csv'))).toEqual([]);
});

test('a reading that the process function throws on neither opens nor closes an episode', async ({ rig }) => {
  rig.file('in.csv', textOf(['a,1700000000,99', 'b,1700000001,35', 'b,1700000002,-99', 'c,1700000003,5']));
  rig.file('check.js', "export default ({ value }) => { if (Math.abs(value) === 99) throw new Error('Broken'); };");
  const args = pipelineFile(rig, {
    source: { file: 'in.csv' },
    rule: { threshold: 30, watch: { band: 'high' } },
    process: 'check.js',
    outputs: { alarms: { takes: 'episodes', to: [{ file: 'alarms.jsonl' }] } },
  });
  await rig.sidestream(args).output();
  const events = linesIn(join(rig.folder, 'alarms.jsonl')).map((line) => JSON.parse(line));
  expect(events).toMatchObject([{ key: 'b', event: 'opened' }]);
});

test('a watcher shows what came before its start under the rule that it started with', async ({ rig }) => {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, rows(10, '35'));
  const app = await rig.start(['run', '--topic', topic, '--threshold', 30, '--from', 'latest']);
  await app.putRule({ threshold: 40 });
  await app.restart();
  await app.waitFor(({ inForce }) => inForce === 2);
  await app.putRule({ threshold: 20 });
  await app.waitFor(({ inForce }) => inForce === 3);
  expect(await app.call('POST', 'chart', { all: true })).toMatchObject({ totals: { bands: { low: 10, high: 0 } } });
});

test('a restart and check read a file by the saved settings, although its new rows would be ambiguous', async ({
  rig,
}) => {
  const input = rig.file('in.csv', textOf(rows(3, '35')));
  const outputs = { high: { takes: 'high', to: [{ file: 'high.csv' }] } };
  const [, file] = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, read: {}, outputs });
  const app = await rig.start(['run', file, '--state', 'state']);
  await app.waitFor(counted(3));
  await app.stop();

  renameSync(input, `${input}.1`);
  rig.file('in.csv', textOf(rows(3, '5.5,35.5')));
  expect((await rig.run(['check', file, '--state', 'state'])).code).toBe(0);
  expect((await (await app.restart()).waitFor(counted(6))).reasons).toEqual({ wrong_width: 3 });
});
