import { statSync, truncateSync } from 'node:fs';
import { type FileHandle, mkdir, open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { FileSinkConfig } from '../../../shared/pipeline.ts';
import { ascii } from '../../base/bytes.ts';
import { shortDigest } from '../../base/digest.ts';
import { CHOICES, messageOf, SidestreamError } from '../../base/errors.ts';
import { tryLockFile } from '../../base/lock.ts';
import { Spool } from '../lines.ts';

const { LINE_FEED } = ascii;

/** What is committed for one file. */
export interface FileState {
  length: number;
  inode: string;
  /** A digest of the bytes before `length`, since a new file may be given the inode of the one it replaces. */
  ending: string;
  /** Whether the pipeline stopped cleanly here, so that anything past `length` was written by another program. */
  closed: boolean;
}

interface FileStats {
  size: number;
  inode: string;
}

const ENDING_BYTES = 1024;

async function endingOf(handle: FileHandle, length: number): Promise<Buffer> {
  const count = Math.min(length, ENDING_BYTES);
  return (await handle.read(Buffer.alloc(count), 0, count, length - count)).buffer;
}

const digestOf = (bytes: Buffer) => shortDigest(bytes, 16);

/** Makes a new file's name durable. Windows cannot, and need not. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

async function statsOf(path: string): Promise<FileStats> {
  const { size, ino } = await stat(path, { bigint: true }).catch((error) => {
    throw error.code === 'ENOENT' ? fileChanged(path, 'was moved or removed') : error;
  });
  return { size: Number(size), inode: String(ino) };
}

/** Refuses a file that is not the one described, or whose size is not from `length` to `longest`. */
function verify(path: string, found: FileStats, { inode, length }: FileState, longest: number): void {
  if (found.inode !== inode) throw fileChanged(path, 'was replaced');
  if (found.size < length) throw fileChanged(path, `shrank from ${length} to ${found.size} bytes`);
  if (found.size > longest) throw fileChanged(path, `grew from ${longest} to ${found.size} bytes`);
}

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Nothing is lost with a file that was never written to, so it may be made anew. */
export const expectedOf = (path: string, saved: FileState | undefined): FileState | undefined =>
  saved?.length === 0 && sizeOf(path) === 0 ? undefined : saved;

/** Whether a file has the committed ending in its place. */
export async function holdsCommitted(path: string, { length, ending }: FileState): Promise<boolean> {
  const handle = await open(path);
  return digestOf(await endingOf(handle, length).finally(() => handle.close())) === ending;
}

/** Refuses a file that does not hold what was committed. A copy, as from a backup, must hold nothing more. */
export async function verifyFile(path: string, expected: FileState): Promise<void> {
  const { length } = expected;
  const longest = expected.closed ? length : Number.POSITIVE_INFINITY;
  const found = await statsOf(path);
  const holds = await holdsCommitted(path, expected);
  const isCopy = found.inode !== expected.inode && holds && length > 0;
  verify(path, found, isCopy ? { ...expected, inode: found.inode } : expected, longest);
  if (!holds) throw fileChanged(path, 'was replaced or edited');
  // Only in the very file that was written is the rest known to be what a crash left.
  if (isCopy && found.size > length) throw copyTooLong(path, found.size, length);
}

/** A file of lines that holds, after any crash and restart, exactly what was committed. */
export class CommittedFile {
  readonly spool = new Spool((bytes) => this.append(bytes));
  /** The length that the spool's bytes follow. */
  private readonly base: number;
  private isCut = false;

  private constructor(
    readonly path: string,
    private readonly handle: FileHandle,
    private state: FileState,
    private lacksLineFeed: boolean,
  ) {
    this.base = state.length;
  }

  /** Changes nothing in a file that exists. */
  static async open(
    { file, mode }: FileSinkConfig,
    saved: FileState | undefined,
    isFresh: boolean,
  ): Promise<CommittedFile> {
    let handle: FileHandle | undefined;
    try {
      const expected = expectedOf(file, saved);
      if (expected) await verifyFile(file, expected);
      else await mkdir(dirname(file), { recursive: true });
      handle = await open(file, 'a+');
      // The marker's lock does not reach a pipeline that knows the file by a hard link or a mount of its own.
      if (!tryLockFile(handle)) throw fileInUse(file);

      const found = await statsOf(file);
      if (!expected) await Promise.all([handle.datasync(), syncFolder(dirname(file))]);
      const length = expected?.length ?? (isFresh && mode === 'overwrite' ? 0 : found.size);
      const ending = await endingOf(handle, length);
      const state = { length, inode: found.inode, ending: digestOf(ending), closed: false };
      return new CommittedFile(file, handle, state, length > 0 && ending.at(-1) !== LINE_FEED);
    } catch (error) {
      await handle?.close();
      throw fileFailure(file, error);
    }
  }

  /**
   * Drops what lies past the committed length: what a crash left, or all of a file that is overwritten. Must follow
   * the first commit. Done earlier, a crash could leave an emptied file beside the checkpoint of the run before.
   */
  cutBack(): void {
    if (this.isCut) return;
    try {
      truncateSync(this.path, this.base);
    } catch (error) {
      throw fileFailure(this.path, error);
    }
    this.isCut = true;
  }

  /** Ends the last line of what was there before, ahead of the first record. */
  beginLine(): void {
    if (!this.lacksLineFeed) return;
    this.lacksLineFeed = false;
    this.spool.filling.writeByte(LINE_FEED);
  }

  /** Makes durable all that was sent before the call. */
  async sync(last: boolean): Promise<FileState> {
    const length = this.base + this.spool.size;
    const closed = last && this.isCut;
    if (length === this.state.length && !closed) return this.state;
    try {
      await this.spool.sent();
      await this.handle.datasync();
      const state = { ...this.state, length, ending: digestOf(await endingOf(this.handle, length)) };
      verify(this.path, await statsOf(this.path), state, this.base + this.spool.size);
      this.state = state;
      return { ...state, closed };
    } catch (error) {
      throw fileFailure(this.path, error);
    }
  }

  /** Waits for writes under way, so that none can land after the next run has cut the file back. */
  async close(): Promise<void> {
    await this.spool.sent().catch(() => {});
    await this.handle.close();
  }

  private async append(bytes: Buffer): Promise<void> {
    try {
      // Lines that go into a file which was rotated meanwhile could never be committed, nor be cut off again.
      verify(this.path, await statsOf(this.path), this.state, Number.POSITIVE_INFINITY);
      for (let at = 0; at < bytes.length; ) at += (await this.handle.write(bytes, at)).bytesWritten;
    } catch (error) {
      throw fileFailure(this.path, error);
    }
  }
}

const NO_ROOM: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file is as large as the system allows',
};

export function fileFailure(path: string, cause: unknown): SidestreamError {
  if (cause instanceof SidestreamError) return cause;
  const noRoom = NO_ROOM[(cause as NodeJS.ErrnoException).code ?? ''];
  const [code, reason, remedy] = noRoom
    ? ['disk_full', noRoom, 'Make room']
    : ['file_unwritable', messageOf(cause), 'Check the path and its permissions'];
  const message = `Cannot write ${path}: ${reason}. ${remedy}, then start again: the pipeline goes on from its last commit, and nothing is lost.`;
  return new SidestreamError('fatal', code, message, { cause });
}

function fileChanged(path: string, how: string): SidestreamError {
  const message = `${path} ${how}, so it no longer holds exactly what the pipeline wrote. To go on, put it back as it was.`;
  const choices = {
    resume: 'once the pipeline names another file: go on into that one',
    reset: CHOICES.reset,
  };
  return new SidestreamError('fatal', 'file_changed', message, { choices });
}

function copyTooLong(path: string, size: number, length: number): SidestreamError {
  const message =
    `${path} is a copy of the file that the pipeline wrote, and ends in ${size - length} bytes that this state has not committed. ` +
    `If it was copied with the state, while the pipeline ran or after a crash, cut them off with truncate -s ${length}: they are delivered again.`;
  return new SidestreamError('fatal', 'file_uncommitted', message);
}

export function fileInUse(path: string, writer?: { pipeline: string; place: string }): SidestreamError {
  const who = writer ? `: the pipeline ${writer.pipeline}, with its state in ${writer.place}` : '';
  const message = `Another instance is already writing ${path}${who}. Stop it, or write to another file.`;
  return new SidestreamError('usage', 'already_running', message);
}
