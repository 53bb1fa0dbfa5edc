import { existsSync, statSync } from 'node:fs';
import type { FileSinkConfig } from '../../../shared/pipeline.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { fileSinksOf, isFileSink, type Plan } from '../../model/plan.ts';
import { type Records, type Sink, type SinkState, WriteMode } from '../../model/sink.ts';
import { writeRecordLine, writeRejection } from '../lines.ts';
import { CommittedFile, type FileState, holdsCommitted, sizeOf } from './committed-file.ts';

const { SKIP, UNCHANGED, WITH_REASONS } = WriteMode;

/** Writes every output that goes to one file, a record to a line. */
export class FileSink implements Sink {
  private readonly modes: Uint8Array;
  private readonly sourceName: string;

  private constructor(
    private readonly file: CommittedFile,
    { outputs, traits }: Plan,
  ) {
    this.modes = Uint8Array.from(Object.values(outputs), ({ to }) => {
      const sink = to.filter(isFileSink).find((sink) => sink.file === file.path);
      if (!sink) return SKIP;
      return sink.reasons ? WITH_REASONS : UNCHANGED;
    });
    this.sourceName = traits.name;
  }

  static async open(sink: FileSinkConfig, plan: Plan, state: FileState | undefined, isFresh: boolean) {
    return new FileSink(await CommittedFile.open(sink, state, isFresh), plan);
  }

  write(batch: Batch, { length, output, row, start, end }: Records): void {
    const { file, modes } = this;
    const { band } = batch;
    const lines = file.spool.filling;
    file.cutBack();
    for (let record = 0; record < length; record++) {
      const mode = modes[output[record]!];
      if (mode === SKIP) continue;
      file.beginLine();
      if (mode === WITH_REASONS && band[row[record]!] === REJECTED) {
        writeRejection(lines, batch, row[record]!, this.sourceName);
      } else {
        writeRecordLine(lines, batch, row[record]!, start[record]!, end[record]!);
      }
    }
    file.spool.send();
  }

  ready(): Promise<void> {
    return this.file.spool.ready();
  }

  async flush(last: boolean): Promise<SinkState> {
    return { [stateKeyOf(this.file.path)]: await this.file.sync(last) };
  }

  committed(): void {
    this.file.cutBack();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

const PREFIX = 'file:';

const stateKeyOf = (path: string): string => PREFIX + path;

/** The state of a file that was moved or copied to this path, as with its whole folder. */
async function asMovedTo(path: string, state: FileState): Promise<FileState | undefined> {
  if (!existsSync(path)) return undefined;
  const inode = String(statSync(path, { bigint: true }).ino);
  const fits = state.length > 0 ? await holdsCommitted(path, state) : inode === state.inode;
  return fits && !(state.closed && sizeOf(path) > state.length) ? { ...state, inode } : undefined;
}

/** By path: the states of the files that the pipeline names, and of those that it no longer does. */
export async function fileStatesIn(saved: SinkState | undefined, plan: Plan) {
  const entries = Object.entries(saved ?? {}).filter(([key]) => key.startsWith(PREFIX));
  const dropped = new Map(entries.map(([key, state]) => [key.slice(PREFIX.length), state as FileState]));
  const named = new Map<string, FileState | undefined>();
  for (const { file } of fileSinksOf(plan)) {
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
