import { readdirSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { noProgress } from '../model/checkpoint.ts';
import { CheckpointFile } from './checkpoint-file.ts';

const large = (letter) => letter.repeat(100_000);

test('a large part is written once, removed when it is replaced, and missed if it is lost', async () => {
  const at = folderWith({ 'checkpoint.parts/left-by-a-crash.json': '' });
  const open = () => new CheckpointFile(at('checkpoint.json'), 'run');
  const file = open();
  await file.commit({ ...noProgress(), previous: { 0: large('A'), '0/1': large('B') } });
  const first = readdirSync(at('checkpoint.parts'));
  expect(first).toHaveLength(2);

  await file.commit({ ...noProgress(), previous: { '0/1': '', '0/2': 'CC' } });
  const [kept, ...others] = readdirSync(at('checkpoint.parts'));
  expect([first.includes(kept), others]).toEqual([true, []]);
  expect(statSync(at('checkpoint.json')).size).toBeLessThan(500);
  expect((await open().read()).previous).toEqual({ 0: large('A'), '0/1': '', '0/2': 'CC' });

  rmSync(at(`checkpoint.parts/${kept}`));
  await expect(open().read()).rejects.toThrow(/missing or damaged/);
});
