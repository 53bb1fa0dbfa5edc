import { existsSync, unwatchFile, watchFile } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { advance, noProgress, type Progress } from '../model/checkpoint.ts';
import type { Source } from '../model/source.ts';
import type { Assignment, Store } from '../model/store.ts';
import { CheckpointFile, readProgressFile } from './checkpoint-file.ts';
import type { CommitPoint, StateFiles } from './commit-point.ts';
import { stateFolderError } from './errors.ts';
import { type Journal, type JournalListener, RuleLog } from './rule-log.ts';

/** How often to look for lines from other processes. */
const POLL_MS = 250;
const PIECE_BYTES = 1 << 20;

export class FileJournal implements Journal {
  private position = 0;
  /** A crash can leave half a line, which the next must not be joined to. */
  private endsInMidLine = false;
  private reading = Promise.resolve();
  private readonly poll = () => this.catchUp().catch((error) => this.listener.failed(error));

  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly listener: JournalListener,
  ) {
    watchFile(path, { interval: POLL_MS, persistent: false }, this.poll);
  }

  static async open(path: string, listener: JournalListener): Promise<FileJournal> {
    try {
      await mkdir(dirname(path), { recursive: true });
      return new FileJournal(path, await open(path, 'a+'), listener);
    } catch (error) {
      throw stateFolderError(dirname(path), error);
    }
  }

  async append(line: string): Promise<void> {
    await this.catchUp();
    try {
      // One write, so that lines from two processes cannot be mixed.
      const bytes = Buffer.from(`${this.endsInMidLine ? '\n' : ''}${line}\n`);
      const { bytesWritten } = await this.file.write(bytes);
      if (bytesWritten < bytes.length) throw Object.assign(new Error('a write was cut short'), { code: 'ENOSPC' });
      await this.file.datasync();
    } catch (error) {
      throw stateFolderError(dirname(this.path), error);
    }
    await this.catchUp();
  }

  catchUp(): Promise<void> {
    this.reading = this.reading.then(() => this.readNewLines());
    return this.reading;
  }

  async close(): Promise<void> {
    unwatchFile(this.path, this.poll);
    await this.reading.catch(() => {});
    await this.file.close();
  }

  private async readNewLines(): Promise<void> {
    const { size } = await this.file.stat();
    let unfinished: Buffer[] = [];
    // In pieces, as a log may be far larger than what is kept of it.
    for (let at = this.position; at < size; at += PIECE_BYTES) {
      const piece = Buffer.alloc(Math.min(PIECE_BYTES, size - at));
      await this.file.read(piece, 0, piece.length, at);
      const whole = piece.lastIndexOf('\n') + 1;
      if (whole > 0) {
        const text = Buffer.concat([...unfinished, piece.subarray(0, whole)]).toString();
        unfinished = [];
        this.position = at + whole;
        for (const line of text.split('\n')) if (line) this.listener.line(line);
      }
      unfinished.push(piece.subarray(whole));
    }
    this.endsInMidLine = this.position < size;
  }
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
  private readonly file: CheckpointFile | undefined;

  constructor(
    private readonly source: Pick<Source, 'extents'>,
    private readonly worker: string,
    run: string,
    path?: string,
  ) {
    this.file = path ? new CheckpointFile(path, run) : undefined;
  }

  async join(): Promise<Assignment<never>> {
    this.progress ??= (await this.file?.read()) ?? noProgress();
    const { progress } = this;
    const partitions = (await this.source.extents()).map(({ partition }) => partition);
    return {
      partitions,
      total: partitions.length,
      members: [this.worker],
      saved: progress,
      commit: async (changes) => {
        advance(progress, await changes);
        await this.file?.commit(await changes);
      },
      close() {},
    };
  }

  async leave(): Promise<void> {}
}
