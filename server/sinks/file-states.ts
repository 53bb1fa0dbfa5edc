// Which committed state belongs to which file.
import { existsSync, statSync } from 'node:fs';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { fileSinksOf } from '../../shared/pipeline-parts.ts';
import type { SinkState } from '../core/sink.ts';
import { type FileState, holdsCommitted, sizeOf } from './file-committed.ts';

const PREFIX = 'file:';

export const stateKeyOf = (path: string): string => PREFIX + path;

/** The state of a file that was moved or copied to this path, as with its whole folder. */
async function asMovedTo(path: string, state: FileState): Promise<FileState | undefined> {
  if (!existsSync(path)) return undefined;
  const inode = String(statSync(path, { bigint: true }).ino);
  const fits = state.length > 0 ? await holdsCommitted(path, state) : inode === state.inode;
  return fits && !(state.closed && sizeOf(path) > state.length) ? { ...state, inode } : undefined;
}

/** By path: the states of the files that the pipeline names, and of those that it no longer does. */
export async function fileStatesIn(saved: SinkState | undefined, config: PipelineConfig) {
  const entries = Object.entries(saved ?? {}).filter(([key]) => key.startsWith(PREFIX));
  const dropped = new Map(entries.map(([key, state]) => [key.slice(PREFIX.length), state as FileState]));
  const named = new Map<string, FileState | undefined>();
  for (const { file } of fileSinksOf(config)) {
    named.set(file, dropped.get(file));
    dropped.delete(file);
  }
  for (const file of named.keys()) {
    for (const [path, state] of dropped) {
      if (named.get(file)) break;
      named.set(file, await asMovedTo(file, state));
      if (named.get(file)) dropped.delete(path);
    }
  }
  return { named, dropped };
}
