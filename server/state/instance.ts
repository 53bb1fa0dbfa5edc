import { randomBytes } from 'node:crypto';
import { mkdir, readFile, realpath } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isFileSink, sinksOf } from '../../shared/pipeline-parts.ts';
import { SidestreamError } from '../core/errors.ts';
import { tryLock } from './lock.ts';
import { commitPointOf, needsOneWorker } from './store.ts';
import { fromStored, stateFolderError, toStored } from './stored.ts';

// Node ignores this signal, so that a write past a limit on file size fails with an error. An atomic write in the
// main thread listens for it briefly, after which it would end the process without a word.
process.on('SIGXFSZ', () => {});

export interface Instance {
  /** Survives restarts, and begins the names of its workers. */
  name: string;
  release(): void;
}

async function nameIn(path: string): Promise<string> {
  const saved = fromStored<{ name: string }>(await readFile(path, 'utf8').catch(() => ''), path);
  if (saved) return saved.name;
  const name = `${hostname()
    .replace(/[^\w-]/g, '-')
    .slice(0, 24)}-${randomBytes(3).toString('hex')}`;
  await writeFileAtomic(path, toStored({ name }));
  return name;
}

/** Takes the first of the folder's instance names that no running process has, and the pipeline's file sinks. */
export async function claimInstance(config: PipelineConfig, folder: string): Promise<Instance> {
  const held: (() => void)[] = [];
  const release = () => {
    for (const unlock of held.splice(0)) unlock();
  };
  const take = async (name: string) => {
    const unlock = await tryLock(name);
    return unlock && held.push(unlock);
  };
  const refuse = (what: string) =>
    new SidestreamError('usage', 'already_running', `Another instance is already ${what}. Stop it first.`);

  const commitPoint = commitPointOf(config);
  if (commitPoint === 'none') return { name: 'local', release };
  try {
    await mkdir(folder, { recursive: true });
    const place = await realpath(folder);
    let slot = 1;
    for (; !(await take(`${place} ${slot}`)); slot++) {
      if (needsOneWorker(config)) throw refuse(`running the pipeline ${config.name}`);
    }
    for (const file of new Set(
      sinksOf(config)
        .filter(isFileSink)
        .map((sink) => sink.file),
    )) {
      if (!(await take(file))) throw refuse(`writing ${file}`);
    }
    return { name: commitPoint === 'kafka' ? await nameIn(join(folder, `instance-${slot}.json`)) : 'local', release };
  } catch (error) {
    release();
    throw stateFolderError(folder, error);
  }
}
