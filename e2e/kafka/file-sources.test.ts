import {
  appendFileSync,
  closeSync,
  copyFileSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/vitest.ts';
import { linesIn, pipelineFile, readings, textOf } from './files.rig.ts';

const HUNDRED = 100;
/** The nth hundred of rows. */
const part = (n) => textOf(readings(HUNDRED, n * HUNDRED).all);

function expectDelivered(rig, count) {
  const { low, high } = readings(count);
  expect(linesIn(join(rig.folder, 'out.csv')).sort()).toEqual([...low, ...high].sort());
}

const TO_FILE = { all: { takes: ['low', 'high'], to: [{ file: 'out.csv', mode: 'append' }] } };

async function follow(rig, settings = {}) {
  const file = rig.file('in.csv', part(0));
  const [, job] = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, outputs: TO_FILE, ...settings });
  const app = await rig.start(['run', job, '--state', 'state']);
  const counted = (hundreds) => app.waitFor(({ totals }) => totals.in >= hundreds * HUNDRED);
  await counted(1);
  return { file, job, app, counted };
}

test('a writer that keeps a rotated file open loses no line in a topic, even over kill -9', async ({ rig }) => {
  const [name, topic] = [rig.name('job'), rig.name('out')];
  const outputs = { all: { takes: ['low', 'high'], to: [{ kafka: topic }] } };
  const { file, app, counted } = await follow(rig, { name, outputs });
  const writer = openSync(file, 'a');
  renameSync(file, `${file}.1`);
  writeFileSync(file, part(1));
  await counted(2);
  writeSync(writer, part(2));
  await counted(3);
  await app.kill();
  writeSync(writer, part(3));
  closeSync(writer);
  appendFileSync(file, part(4));
  await app.restart();

  expect(await counted(5)).toMatchObject({ totals: { in: 500 }, gaps: [] });
  const { low, high } = readings(500);
  const sent = await rig.kcat(['-C', '-t', topic, '-e', '-q', '-X', 'isolation.level=read_committed']);
  expect(sent.trim().split('\n').sort()).toEqual([...low, ...high].sort());
});

test.for([
  ['renamed', renameSync],
  ['copied and truncated', copyFileSync],
])('a file that is %s twice while stopped loses no line, and shows no gap', async ([, putAside], { rig }) => {
  const { file, app, counted } = await follow(rig);
  await app.stop();
  appendFileSync(file, part(1));
  putAside(file, `${file}.1`);
  writeFileSync(file, part(2));
  renameSync(`${file}.1`, `${file}.2`);
  putAside(file, `${file}.1`);
  writeFileSync(file, part(3));
  await app.restart();

  expect(await counted(4)).toMatchObject({ gaps: [] });
  await app.stop();
  expectDelivered(rig, 400);
  expect(app.stderr).not.toMatch(/lost|replaced/);
});

test('a restart reads on in the rotated file while the new one is still empty', async ({ rig }) => {
  const { file, app, counted } = await follow(rig);
  await app.kill();
  renameSync(file, `${file}.1`);
  writeFileSync(file, '');
  appendFileSync(`${file}.1`, part(1));
  await app.restart();
  await counted(2);
  appendFileSync(file, part(2));
  expect(await counted(3)).toMatchObject({ gaps: [] });
  await app.stop();
  expectDelivered(rig, 300);
});

test('a rotated file that is gone makes a gap that says that lines may be lost', async ({ rig }) => {
  const { file, app, counted } = await follow(rig);
  await app.stop();
  rmSync(file);
  writeFileSync(file, part(2));
  await app.restart();
  expect(await counted(2)).toMatchObject({ gaps: [{ message: expect.stringContaining('may be lost') }] });
  await expect.poll(() => app.stderr).toContain('may be lost');
});

test('sed -i on a followed file stops it, and --resume repeats and skips nothing', async ({ rig }) => {
  const { file, job, app, counted } = await follow(rig);
  await rig.spawn('sed', ['-i', 's/no such text//', file]).output();
  appendFileSync(file, part(1));
  await counted(2);

  await rig.spawn('sed', ['-i', '50s/sensor/a longer name/', file]).output();
  await expect.poll(() => app.stderr).toContain('in.csv has changed');
  await app.kill();
  appendFileSync(file, part(2));
  const refusal = await rig.run(['run', job, '--state', 'state', '--no-dashboard']);
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringMatching(/--resume .*\n.*--reset /) });

  const resumed = await rig.start(['run', job, '--state', 'state', '--resume']);
  await resumed.waitFor(({ totals }) => totals.in >= 300);
  await resumed.restart();
  await resumed.waitFor(({ state }) => state === 'running');
  await resumed.stop();
  expectDelivered(rig, 300);
});

test('an edit in the middle of a delivered file is refused until there is a choice', async ({ rig }) => {
  const { all } = readings(1000);
  rig.file('in.csv', textOf(all));
  const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: TO_FILE });
  await rig.sidestream(args).output();

  for (const row of [all[500].replace('sensor', 'SENSOR'), `${all[500]}.25`]) {
    rig.file('in.csv', textOf(all.with(500, row)) + part(10));
    expect(await rig.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('in.csv has changed') });
    expectDelivered(rig, 1000);
  }
  await rig.sidestream([...args, '--resume']).output();
  await rig.sidestream(args).output();
  expectDelivered(rig, 1100);
});
