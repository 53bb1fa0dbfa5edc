import { appendFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { FileJournal } from './local.ts';
import { RuleLog } from './rule-log.ts';

function logFile() {
  const path = folderWith()('rules.jsonl');
  const open = async () => {
    const log = await RuleLog.open(path, (listener) => FileJournal.open(path, listener));
    onTestFinished(() => log.close());
    return log;
  };
  return { path, open };
}

const entry = (threshold) => ({ id: `to-${threshold}`, threshold, keyChanges: {} });
const thresholdsIn = (log) => log.revisions.changes.map(({ threshold }) => threshold);

test('of writers that start from one revision, the first wins and all agree which', async () => {
  const { open } = logFile();
  const logs = await Promise.all([open(), open(), open()]);
  const outcomes = await Promise.all(logs.map((log, index) => log.proposeRule(0, entry(index))));
  expect(outcomes.filter(Boolean)).toHaveLength(1);
  for (const log of [...logs, await open()]) expect(thresholdsIn(log)).toEqual([outcomes.indexOf(true)]);
});

test('half a line from a crash loses no revision, before or after it', async () => {
  const { path, open } = logFile();
  await (await open()).proposeRule(0, entry(30));
  appendFileSync(path, '{"version":1,"kind":"rule","basedOn":1,"ent');
  await (await open()).proposeRule(1, entry(40));
  expect(thresholdsIn(await open())).toEqual([30, 40]);
});

test('a new job keeps the revisions only if it says so', async () => {
  const log = await logFile().open();
  await log.proposeRule(0, entry(30));
  await log.proposeJob({ run: 'again' }, true);
  expect(thresholdsIn(log)).toEqual([30]);
  await log.proposeJob({ run: 'reset' }, false);
  expect(thresholdsIn(log)).toEqual([]);
});

test('a write that arrives after its change was settled is void', async () => {
  const { open } = logFile();
  const [settling, late] = [await open(), await open()];
  await settling.settle('to-30');
  expect(await late.proposeRule(0, entry(30))).toBe(false);
  await late.proposeRule(0, entry(40));
  expect(thresholdsIn(await open())).toEqual([40]);
});
