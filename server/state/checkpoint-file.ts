// The checkpoints of a pipeline without a Kafka sink. Large parts of the state are files beside it, each written once.

import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { CHOICES, SidestreamError } from '../base/errors.ts';
import { fromStored, toStored } from '../base/stored-format.ts';
import { advance, noProgress, type Progress, STATE_NAMES } from '../model/checkpoint.ts';
import { stateFolderError } from './errors.ts';

const MAX_INLINE_LENGTH = 32 << 10;
/** In place of a part, before the name of its file. Base64 has no such character. */
const IN_FILE = '@';

const partsFolderOf = (path: string) => path.replace(/(?:\.json)?$/, '.parts');

function* partsIn(progress: Progress) {
  for (const name of STATE_NAMES)
    for (const [key, text] of Object.entries(progress[name])) yield { parts: progress[name], key, text };
}

const filesOf = (stored: Progress) =>
  [...partsIn(stored)].flatMap(({ text }) => (text.startsWith(IN_FILE) ? text.slice(IN_FILE.length) : []));

function readIfThere(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch((error) => {
    if (error.code !== 'ENOENT') throw stateFolderError(dirname(path), error);
    return undefined;
  });
}

function damaged(what: string): SidestreamError {
  return new SidestreamError('fatal', 'state_damaged', `${what}. To go on, restore it.`, {
    choices: { reset: CHOICES.reset },
  });
}

/** Replaces a file of the state folder atomically. */
export async function saveStored(path: string, value: object): Promise<void> {
  await writeFileAtomic(path, toStored(value)).catch((error) => {
    throw stateFolderError(dirname(path), error);
  });
}

export class CheckpointFile {
  private readonly folder: string;
  /** As it is in the file. */
  private stored = noProgress();
  /** Undefined until the first commit, which also removes what a crash or another run has left. */
  private files: string[] | undefined;

  constructor(
    private readonly path: string,
    private readonly run: string,
  ) {
    this.folder = partsFolderOf(path);
  }

  async read(): Promise<Progress> {
    const { path } = this;
    const text = await readIfThere(path);
    if (text === undefined) return noProgress();
    const stored = fromStored<Progress & { run: string }>(text, path);
    if (!stored) throw damaged(`${path} is damaged`);
    if (stored.run !== this.run) return noProgress();
    this.stored = advance(noProgress(), stored);
    const progress = advance(noProgress(), stored);
    for (const { parts, key, text: name } of partsIn(progress)) {
      if (!name.startsWith(IN_FILE)) continue;
      const file = join(this.folder, name.slice(IN_FILE.length));
      const part = await readIfThere(file);
      // A running pipeline may have committed meanwhile.
      if (part === undefined && (await readIfThere(path)) !== text) return this.read();
      parts[key] = (part && fromStored<{ part: string }>(part, file)?.part) || '';
      if (!parts[key]) throw damaged(`${file} is missing or damaged`);
    }
    return progress;
  }

  async commit(changes: Progress): Promise<void> {
    const { folder } = this;
    const own = advance(noProgress(), changes);
    const large = [...partsIn(own)].filter(({ text }) => text.length > MAX_INLINE_LENGTH);
    if (large.length > 0) await mkdir(folder, { recursive: true }).catch(() => {});
    const save = async ({ parts, key, text }: (typeof large)[number]) => {
      const name = `${randomUUID()}.json`;
      await saveStored(join(folder, name), { part: text });
      parts[key] = IN_FILE + name;
    };
    await Promise.all(large.map(save));
    await saveStored(this.path, { run: this.run, ...advance(this.stored, own) });

    const before = this.files ?? (await readdir(folder).catch(() => []));
    this.files = filesOf(this.stored);
    const kept = new Set(this.files);
    await Promise.allSettled(before.filter((name) => !kept.has(name)).map((name) => rm(join(folder, name))));
  }
}

export const readProgressFile = async (path: string | undefined, run: string): Promise<Progress> =>
  path ? new CheckpointFile(path, run).read() : noProgress();
