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

test('events from a file that runs newest first are refused', async ({ rig }) => {
  rig.file('in.csv', NEWEST_FIRST);
  const rule = { threshold: 30, watch: { band: 'high' } };
  const outputs = { events: { takes: 'episodes', to: [{ file: 'events.jsonl' }] } };
  const run = pipelineFile(rig, { source: { file: 'in.csv' }, rule, outputs });
  expect(await rig.run(run)).toMatchObject({ code: 2, stderr: expect.stringContaining('a watch would be wrong') });

  rig.file('in.csv', textOf(all));
  expect(await rig.run(run)).toMatchObject({ code: 0 });
  expect(linesIn(join(rig.folder, 'events.jsonl'))).not.toEqual([]);
});

test('a watch on a file that runs newest first is warned of at each start', async ({ rig }) => {
  rig.file('in.csv', NEWEST_FIRST);
  const rule = { threshold: 30, watch: { band: 'high' } };
  const run = pipelineFile(rig, { source: { file: 'in.csv' }, rule, outputs: toFiles() });
  for (const _start of ['first', 'second'])
    expect(await rig.run(run)).toMatchObject({ code: 0, stderr: expect.stringContaining(WATCH_WARNING) });
  expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(high.toReversed());
});

test('so is a watch that is applied later', async ({ rig }) => {
  const app = await rig.start(['run', '--file', rig.file('in.csv', NEWEST_FIRST), '--follow', '--threshold', 30]);
  await app.putRule({ threshold: 31 });
  expect(app.stderr).not.toContain(WATCH_WARNING);
  await app.putRule({ watch: { band: 'high' } });
  await waitFor(() => app.stderr.includes(WATCH_WARNING));
});
