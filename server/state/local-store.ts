import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { advance, noProgress, type Progress } from '../core/checkpoint.ts';
import { CHOICES, SidestreamError } from '../core/errors.ts';
import type { Source } from '../core/source.ts';
import type { Claim, Store } from './store.ts';
import { fromStored, stateFolderError, toStored } from './stored.ts';

export async function readProgressFile(path: string, run: string): Promise<Progress> {
  const text = await readFile(path, 'utf8').catch((error) => {
    if (error.code !== 'ENOENT') throw stateFolderError(dirname(path), error);
  });
  if (text === undefined) return noProgress();
  const stored = fromStored<Progress & { run: string }>(text, path);
  if (!stored) {
    const choices = { reset: CHOICES.reset };
    throw new SidestreamError('fatal', 'state_damaged', `${path} is damaged. To go on, restore it.`, { choices });
  }
  return stored.run === run ? advance(noProgress(), stored) : noProgress();
}

/** Commits to a file that is replaced atomically, or without a path only to memory. */
export class LocalStore implements Store {
  /** The file is read only once, so that losing it meanwhile cannot turn the pipeline back. */
  private progress: Progress | undefined;

  constructor(
    private readonly source: Source,
    private readonly worker: string,
    private readonly run: string,
    private readonly path?: string,
  ) {}

  async claim(): Promise<Claim> {
    const { path, run } = this;
    this.progress ??= path ? await readProgressFile(path, run) : noProgress();
    const { progress } = this;
    const partitions = (await this.source.extents()).map(({ partition }) => partition);
    return {
      partitions,
      total: partitions.length,
      members: [this.worker],
      saved: progress,
      commit: async (changes) => {
        advance(progress, await changes);
        if (!path) return;
        await writeFileAtomic(path, toStored({ run, ...progress })).catch((error) => {
          throw stateFolderError(dirname(path), error);
        });
      },
      close() {},
    };
  }

  async leave(): Promise<void> {}
}
