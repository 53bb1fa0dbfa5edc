import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/vitest.ts';

const READINGS = 'time,value,load\n2024-03-01 06:00:00,20,1\n2024-03-01 06:25:00,40,2\n2024-03-01 07:00:00,60,3\n';
const INCIDENTS = [{ from: Date.UTC(2024, 2, 1, 6, 25), to: Date.UTC(2024, 2, 1, 7) }];
const TUNED = { threshold: 30, watch: { band: 'high' } };

const finished = (app) => app.waitFor(({ state }) => state === 'finished');

async function watch(rig, flags = [], file = 'in.csv') {
  const app = await rig.start(['run', '--file', file, '--threshold', 50, '--state', 'state', ...flags]);
  await finished(app);
  return app;
}

async function tune(rig, flags = []) {
  rig.file('in.csv', READINGS);
  const app = await watch(rig, flags);
  await app.putRule(TUNED);
  await app.call('PUT', 'incidents', INCIDENTS);
  await app.stop();
}

/** Leaves only the rule logs, as 0.1.0 did. */
function forgetSubjects(rig) {
  const folder = join(rig.folder, 'state', 'in');
  for (const name of readdirSync(folder)) if (/\.(?:json|lock)$/.test(name)) rmSync(join(folder, name));
}

test.for([
  { first: [], later: [['--value', 'value'], ['--value', 2], []] },
  { first: ['--value', 'Value'], later: [[]] },
  { first: [], later: [['--value', 'value']], isReleased: true },
  { first: ['--value', 2], later: [[]], isReleased: true },
])('a watcher keeps its work however its value is named: %j', async ({ first, later, isReleased }, { rig }) => {
  await tune(rig, first);
  if (isReleased) forgetSubjects(rig);
  for (const [index, flags] of later.entries()) {
    const app = await watch(rig, flags);
    expect((await app.status()).rule).toMatchObject({ ...TUNED, revision: 2 + index, threshold: 30 + index });
    expect(await app.call('GET', 'incidents')).toEqual(INCIDENTS);
    expect(app.stderr).not.toContain('kept apart');
    await app.putRule({ threshold: 31 + index });
    await app.stop();
  }
});

test('the first start with sinks takes that work over', async ({ rig }) => {
  await tune(rig);
  const outputs = { high: { takes: 'high', to: [{ file: 'high.csv' }] } };
  const read = { value: 'value', zone: 'Asia/Tokyo' };
  rig.file('in.yaml', JSON.stringify({ source: { file: 'in.csv' }, read, rule: { threshold: 50 }, outputs }));
  const { stdout } = await rig.run(['check', 'in.yaml', '--state', 'state']);
  expect(stdout).toMatch(/takes over the rule \(revision 2\).*threshold: 30 in force, 50 in the file/s);
  const app = await rig.start(['run', 'in.yaml', '--state', 'state']);
  expect(await finished(app)).toMatchObject({ rule: TUNED, warnings: [{ code: 'settings_mismatch' }] });
  expect(await app.call('GET', 'incidents')).toEqual(INCIDENTS);
});

test('a first start with sinks says so where it cannot take that work over', async ({ rig }) => {
  rig.file('in.csv', READINGS);
  const watcher = await watch(rig, ['--group', 'load']);
  await watcher.putRule({ groups: { 1: 5 } });
  await watcher.stop();
  const outputs = { high: { takes: 'high', to: ['console'] } };
  const endingOf = (command, read, ...flags) => {
    rig.file('in.yaml', JSON.stringify({ source: { file: 'in.csv' }, read, rule: { threshold: 50 }, outputs }));
    return rig.run([command, 'in.yaml', '--state', 'state', ...flags]);
  };
  const refusal = { code: 2, stderr: expect.stringMatching(/had without sinks.*Give read.group.*--reset/s) };
  expect(await endingOf('check', {})).toMatchObject(refusal);
  expect(await endingOf('run', {}, '--no-dashboard')).toMatchObject(refusal);
  expect((await endingOf('check', { value: 'load' })).stdout).toContain('start without sinks and with no --value');
  expect((await endingOf('run', { group: 'load' }, '--no-dashboard')).stdout).toMatch(/^high> .*,20,1$/m);
});

test('a watcher of another value or file says how to get earlier work back', async ({ rig }) => {
  await tune(rig);
  mkdirSync(join(rig.folder, 'copy'));
  rig.file('copy/in.csv', READINGS);
  const logOf = async (flags, file) => {
    const app = await watch(rig, flags, file);
    expect((await app.status()).rule).toMatchObject({ revision: 1, threshold: 50 });
    await app.stop();
    return app.stderr;
  };
  expect(await logOf(['--value', 'load'])).toContain('To get them back, start with no --value.');
  expect(await logOf([], 'copy/in.csv')).toContain(`start with the source ${join(rig.folder, 'in.csv')}.`);
  forgetSubjects(rig);
  expect(await logOf([], 'copy/in.csv')).toContain('start with the source, --value and number of bands that');
  expect((await (await watch(rig)).status()).rule).toMatchObject(TUNED);
});

test('a whole file that is only watched is split again after each edit', async ({ rig }) => {
  rig.file('in.csv', READINGS);
  const app = await watch(rig);
  rig.file('in.csv', READINGS.replace(',40,', ',70,'));
  await app.waitFor(({ state, totals }) => state === 'finished' && totals.bands.high === 2);
  expect(app.stderr).toContain('in.csv has changed, and is split again.');
  rig.file('in.csv', 'value,time,load\n10,2024-03-01 06:00:00,99\n');
  const { totals, gaps } = await app.waitFor(({ state, totals }) => state === 'finished' && totals.in === 1);
  expect(totals.bands).toEqual({ low: 1, high: 0 });
  expect(gaps).toEqual([]);
  expect(app.stderr).not.toContain('may be lost');
});

test('incidents that were saved under another zone are warned of until they are loaded again', async ({ rig }) => {
  await tune(rig);
  const same = await watch(rig, ['--zone', 'UTC']);
  expect((await same.status()).warnings).toEqual([]);
  await same.stop();

  const app = await watch(rig, ['--zone', 'America/Chicago']);
  const finding = 'now in the zone America/Chicago, but were in UTC when 1 incident was saved';
  const warned = [{ code: 'settings_mismatch', message: expect.stringContaining(finding) }];
  expect(app.stderr).toContain(finding);
  await app.call('PATCH', 'incidents', { add: [{ from: Date.UTC(2024, 2, 1, 12, 25), to: Date.UTC(2024, 2, 1, 13) }] });
  expect((await app.status()).warnings).toEqual(warned);
  await app.call('PATCH', 'incidents', { remove: INCIDENTS });
  expect((await app.status()).warnings).toEqual([]);
});
