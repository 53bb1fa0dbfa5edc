import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { CHOICES, SidestreamError } from '../base/errors.ts';
import { fromStored, toStored } from '../base/stored-format.ts';
import { advance, noProgress, type Progress } from '../model/checkpoint.ts';
import type { Source } from '../model/source.ts';
import type { Assignment, Store } from '../model/store.ts';
import type { CommitPoint } from './commit-point.ts';
import { stateFolderError } from './errors.ts';
import { FileJournal } from './file-journal.ts';
import { RuleLog } from './rule-log.ts';

/** Where a pipeline without a Kafka sink keeps its state. Without `checkpoints`, they are kept in memory. */
export interface StateFiles {
  ruleLog: string;
  checkpoints?: string;
}

export const filesIn = (folder: string): StateFiles => ({
  ruleLog: join(folder, 'rules.jsonl'),
  checkpoints: join(folder, 'checkpoint.json'),
});

export const watcherFiles = (slot: string, keepsPosition = false): StateFiles => ({
  ruleLog: `${slot}.jsonl`,
  checkpoints: keepsPosition ? `${slot}.checkpoint.json` : undefined,
});

export async function readProgressFile(path: string | undefined, run: string): Promise<Progress> {
  if (!path) return noProgress();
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

export async function openLocalCommitPoint(files: StateFiles, isReadOnly: boolean): Promise<CommitPoint> {
  const { ruleLog: logFile, checkpoints = '' } = files;
  const ruleLog = await (isReadOnly && !existsSync(logFile)
    ? RuleLog.empty()
    : RuleLog.open(logFile, (listener) => FileJournal.open(logFile, listener)));
  return {
    ruleLog,
    places: { ruleLog: logFile, checkpoints },
    progress: ({ run }) => readProgressFile(checkpoints, run),
    traces: async () => ({ offsets: new Map(), signs: existsSync(checkpoints) ? [`${checkpoints} exists`] : [] }),
    members: async () => [],
    outputIds: async () => ({}),
    openOutputs: async () => {},
    close: () => ruleLog.close(),
  };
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

  async join(): Promise<Assignment<never>> {
    const { path, run } = this;
    this.progress ??= await readProgressFile(path, run);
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
