// What a pipeline's folder remembers of its last start, for when its settings no longer lead to its state.

import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { fromStored, toStored } from '../base/stored-format.ts';
import { stateFolderError } from './errors.ts';

export interface LastRun {
  /** Of what it read and wrote, whatever its name. */
  digest: string;
  /** The ids of its output topics, by name. With any, its state is on the cluster. */
  topics: Record<string, string>;
}

const pathIn = (folder: string) => join(folder, 'last-run.json');

export const lastRunIn = async (folder: string): Promise<LastRun | undefined> =>
  fromStored<LastRun>(await readFile(pathIn(folder), 'utf8').catch(() => ''), pathIn(folder));

export async function saveLastRun(folder: string, run: LastRun): Promise<void> {
  if ((await readFile(pathIn(folder), 'utf8').catch(() => '')) === toStored(run)) return;
  await writeFileAtomic(pathIn(folder), toStored(run)).catch((error) => {
    throw stateFolderError(folder, error);
  });
}

/** The last runs of the other pipelines in the same state folder. */
export async function otherLastRuns(folder: string): Promise<(LastRun & { name: string })[]> {
  const names = (await readdir(dirname(folder)).catch(() => [])).filter((name) => name !== basename(folder));
  const runs = await Promise.all(names.map((name) => lastRunIn(join(dirname(folder), name))));
  return runs.flatMap((run, index) => (run ? { ...run, name: names[index]! } : []));
}
