import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { MAIN } from '../../scripts/set-up.js';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { linesIn, pipelineFile, readings, textOf, toFiles } from './files.rig.ts';

const [first, second] = [readings(100), readings(100, 100)];
const OWN_NETWORK = ['--user', '--map-root-user', '--net'];
const canUnshare = spawnSync('unshare', [...OWN_NETWORK, 'true']).status === 0;

test.runIf(canUnshare)(
  'a second container on the same folder is refused, and takes over after kill -9',
  async ({ rig }) => {
    const input = rig.file('in.csv', textOf(first.all));
    const args = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, outputs: toFiles() });
    const running = await rig.start([...args.slice(0, 2), '--state', '.sidestream']);
    await running.waitFor(counted(100));
    const contained = (...flags) => rig.spawn('unshare', [...OWN_NETWORK, process.execPath, MAIN, ...args, ...flags]);
    expect(await contained().ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`process ${running.child.pid} on`),
    });
    expect(await contained('--state', 'own', '--reset').ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already writing'),
    });

    await running.kill();
    appendFileSync(input, textOf(second.all));
    contained();
    await expect.poll(() => linesIn(join(rig.folder, 'high.csv'))).toEqual([...first.high, ...second.high]);
  },
);

test('no flag takes over a running pipeline, and the refusal names who runs it', async ({ rig }) => {
  const { topic, high, route, watch } = await routing(rig);
  await rig.judge.send(topic, first.all);
  const running = await rig.start(route);
  const { workers } = await running.waitFor(counted(100));
  const owner = workers[0].name.replace(/\.1$/, '');

  const other = [...watch.with(-1, '50'), '--high', rig.name('mine'), '--no-dashboard'];
  const calls = [other, [...other, '--resume'], [...other, '--reset'], [...route, '--reset', '--no-dashboard']];
  for (const { code, stderr } of await Promise.all(calls.map((call) => rig.run(call)))) {
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining(`running the pipeline ${topic}: ${owner} at 127.0.0.1`),
    ]);
    expect(stderr).not.toMatch(/--resume|--reset/);
  }
  await rig.judge.send(topic, second.all);
  expect((await running.waitFor(counted(200))).rule.revision).toBe(1);
  expect(valuesOf(await rig.judge.read(high))).toEqual([...first.high, ...second.high]);
  expect(await rig.judge.topics()).not.toContain(rig.name('mine'));

  await running.kill();
  expect((await (await rig.start([...route, '--reset'])).waitFor(counted(200))).totals.in).toBe(200);
});

test('an instance with a copy of a state folder joins the one that it was copied from', async ({ rig }) => {
  const { topic, high, route } = await routing(rig, 2);
  const start = (state) => rig.start([...route, '--state', state, '--workers', 1]);
  const original = await start('original');
  await original.waitFor(({ state }) => state === 'running');
  cpSync(join(rig.folder, 'original'), join(rig.folder, 'copy'), { recursive: true });
  await (await start('copy')).waitFor(({ workers }) => workers.length === 2);
  await rig.judge.send(topic, first.all);
  expect((await original.waitFor(counted(100))).workers).toHaveLength(2);
  expect(valuesOf(await rig.judge.read(high)).sort()).toEqual(first.high.toSorted());
});

test('an instance that was frozen while the pipeline was reset writes nothing more', async ({ rig }) => {
  const { topic, high, route } = await routing(rig);
  await rig.judge.send(topic, first.all);
  const old = await rig.start(route);
  await old.waitFor(counted(100));
  old.child.signal('SIGSTOP');
  await rig.judge.send(topic, second.all);
  const fresh = await rig.start([...route, '--reset']);
  await fresh.waitFor(counted(200));
  old.child.signal('SIGCONT');
  expect(await old.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Another instance has reset') });
  expect(valuesOf(await rig.judge.read(high))).toEqual([...first.high, ...first.high, ...second.high]);
});

test('a second instance of a pipeline with one worker is refused before it can change the rule', async ({ rig }) => {
  rig.file('in.csv', textOf(first.all));
  const args = ['run', '--file', 'in.csv', '--follow', '--name', rig.name('job'), '--high', rig.name('high')];
  const running = await rig.start([...args, '--threshold', 30]);
  await running.waitFor(counted(100));
  expect((await rig.run([...args, '--threshold', 50, '--no-dashboard'])).code).toBe(2);
  expect(await running.revisions()).toHaveLength(1);
});

test('a first Kafka sink does not take its positions from a pipeline that is still running', async ({ rig }) => {
  rig.file('in.csv', textOf(first.all));
  const settings = { name: rig.name('job'), source: { file: 'in.csv', follow: true } };
  const running = await rig.start([
    ...pipelineFile(rig, { ...settings, outputs: toFiles() }).slice(0, 2),
    '--state',
    '.sidestream',
  ]);
  await running.waitFor(counted(100));
  const outputs = { high: { takes: 'high', to: [{ kafka: rig.name('high') }] } };
  expect(await rig.run([...pipelineFile(rig, { ...settings, outputs }), '--resume'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`process ${running.child.pid} on`),
  });
});
