import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { linesIn, pipelineFile, readings, textOf, toFiles } from './files.rig.ts';

const { all, high } = readings(200);
const NEWEST_FIRST = textOf(all.toReversed());
const REFUSAL = /runs newest first, so it cannot be replayed\. Sort its rows oldest first, or .* leaving out --speed/;
const WATCH_WARNING = 'a live watch needs the oldest first';

test('a replay of a file that runs newest first is refused, and nothing is saved or written', async ({ rig }) => {
  rig.file('in.csv', NEWEST_FIRST);
  const run = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: toFiles() });
  expect(await rig.run([...run, '--speed', 60])).toMatchObject({ code: 2, stderr: expect.stringMatching(REFUSAL) });
  expect(existsSync(join(rig.folder, 'high.csv')) && readFileSync(join(rig.folder, 'high.csv'), 'utf8')).toBeFalsy();

  expect(await rig.run(run)).toMatchObject({ code: 0, stderr: expect.not.stringContaining('newest first') });
  expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(high.toReversed());
  // The order is not among the saved settings.
  expect((await rig.run([...run, '--speed', 60])).stderr).toMatch(REFUSAL);
});

test('check refuses that replay too', async ({ rig }) => {
  rig.file('in.csv', NEWEST_FIRST);
  const [, job] = pipelineFile(rig, { source: { file: 'in.csv', speed: 60 } });
  expect(await rig.run(['check', job])).toMatchObject({ code: 2, stderr: expect.stringMatching(REFUSAL) });
});

test('a replay of a file that is grouped by key says what it does, and delivers every row', async ({ rig }) => {
  rig.file('in.csv', textOf(all.toSorted()));
  const run = pipelineFile(rig, { source: { file: 'in.csv', speed: 60 }, outputs: toFiles() });
  const { code, stderr } = await rig.run(run);
  expect(code).toBe(0);
  expect(stderr.match(/plays one key after another/g)).toHaveLength(1);
  expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(high.toSorted());
});

test('events from a file that runs newest first or is unsorted are refused', async ({ rig }) => {
  rig.file('in.csv', NEWEST_FIRST);
  const rule = { threshold: 30, watch: { band: 'high' } };
  const outputs = { events: { takes: 'episodes', to: [{ file: 'events.jsonl' }] } };
  const run = pipelineFile(rig, { source: { file: 'in.csv' }, rule, outputs });
  expect(await rig.run(run)).toMatchObject({ code: 2, stderr: expect.stringContaining('a watch would be wrong') });

  rig.file('in.csv', textOf(all.map((_, at) => all[(at * 47) % all.length])));
  expect(await rig.run(run)).toMatchObject({ code: 2, stderr: expect.stringContaining('not in time order') });

  rig.file('in.csv', textOf(all));
  expect(await rig.run(run)).toMatchObject({ code: 0 });
  expect(linesIn(join(rig.folder, 'events.jsonl'))).not.toEqual([]);
});

test("a leap in a file's last row is a gap, after which the other keys are silent", async ({ rig }) => {
  rig.file('in.csv', textOf(['a,1700000000,20', 'b,1700000000,21', 'c,1700000000,22', 'a,1700000600,23']));
  const rule = { threshold: 30, watch: { silent: '5m' } };
  const outputs = { events: { takes: 'episodes', to: [{ file: 'events.jsonl' }] } };
  expect(await rig.run(pipelineFile(rig, { source: { file: 'in.csv' }, rule, outputs }))).toMatchObject({ code: 0 });
  const events = readFileSync(join(rig.folder, 'events.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const told = events.map(({ key, event, durationMs }) => `${key} ${event} ${durationMs / 1000}`);
  expect(told).toEqual(['a opened 600', 'a closed 600', 'b opened 600', 'c opened 600']);
});

test.for([
  ['runs newest first', (rows) => rows.toReversed()],
  ['is unsorted', (rows) => rows.map((_, at) => rows[(at * 47) % rows.length])],
])('a file that %s has the alarms of the same rows in order', async ([, reordered], { rig }) => {
  // `hot` is high from minute 51 on, `well` has recovered, and `dead` ends at minute 20.
  const rows = Array.from({ length: 100 }, (_, minute) =>
    Object.entries({ hot: minute > 50 ? 40 : 20, well: minute < 30 ? 40 : 20, ...(minute <= 20 && { dead: 20 }) }).map(
      ([key, value]) => `${key},${1_700_000_000 + minute * 60},${value}`,
    ),
  ).flat();
  rig.file('in.csv', textOf(reordered(rows)));
  const watch = [
    { name: 'warm', band: 'high', hold: '5m' },
    { name: 'silent', silent: '10m' },
  ];
  const expected = [
    { key: 'hot', watch: 'warm', start: 1_700_003_060_000, durationMs: 48 * 60_000 },
    { key: 'dead', watch: 'silent', start: 1_700_001_200_000, durationMs: 79 * 60_000 },
  ];
  const alarmsOf = async (app) => {
    await app.waitFor(({ state, alarms }) => state === 'finished' && alarms?.open > 0 && !alarms.lookingBack);
    return (await app.call('GET', 'alarms')).alarms;
  };
  const start = (settings) => rig.start(['run', pipelineFile(rig, { source: { file: 'in.csv' }, ...settings })[1]]);
  const watcher = await start({ rule: { threshold: 30, watch } });
  expect(await alarmsOf(watcher)).toMatchObject(expected);
  await watcher.stop();

  const writer = await start({ outputs: toFiles() });
  await writer.putRule({ watch });
  expect(await alarmsOf(writer)).toMatchObject(expected);
  expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(reordered(rows).filter((row) => row.endsWith(',40')));
});

test('a watch that is applied to a followed file that runs newest first is warned of', async ({ rig }) => {
  const app = await rig.start(['run', '--file', rig.file('in.csv', NEWEST_FIRST), '--follow', '--threshold', 30]);
  await app.putRule({ threshold: 31 });
  expect(app.stderr).not.toContain(WATCH_WARNING);
  await app.putRule({ watch: { band: 'high' } });
  await waitFor(() => app.stderr.includes(WATCH_WARNING));
});
