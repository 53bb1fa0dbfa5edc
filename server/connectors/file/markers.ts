// Beside each file that a pipeline writes lies a marker: the file's lock, and a line for each run that wrote to it.
// It outlives the state folder, and so tells a pipeline without state that the file is not new.
import { existsSync, ftruncateSync, realpathSync, writeSync } from 'node:fs';
import { type FileHandle, mkdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { openLocked } from '../../base/lock.ts';
import { fromStored, toStored } from '../../base/stored-format.ts';
import { fileSinksOf, type Plan } from '../../model/plan.ts';
import { fileFailure, fileInUse } from './committed-file.ts';

interface Writer {
  pipeline: string;
  run: string;
  /** The state folder, and the machine that it is on. */
  place: string;
  /** It has made at least this many commits, so a state with fewer is an old copy. */
  commits?: number;
}

const NOT_WRITABLE = ['EACCES', 'EPERM', 'EROFS'];

/** The line break comes first, since a crash may have left half a line. */
const lineOf = (writer: Writer) => `\n${toStored(writer)}`;

function markerOf(file: string): string {
  const path = existsSync(file) ? realpathSync(file) : file;
  return join(dirname(path), `.${basename(path)}.sidestream`);
}

/** Oldest first. */
export async function writersOf(file: string): Promise<Writer[]> {
  const marker = markerOf(file);
  const text = await readFile(marker, 'utf8').catch(() => '');
  return text.split('\n').flatMap((line) => fromStored<Writer>(line, marker) ?? []);
}

/** The markers of all files that a pipeline writes, locked. */
export class Markers {
  private readonly locked = new Map<string, FileHandle>();
  /** Each marker's length up to the line that `noteCommits` keeps replacing. */
  private signed: { writer: Writer; lengths: Map<FileHandle, number> } | undefined;

  static async lock(plan: Plan): Promise<Markers> {
    const markers = new Markers();
    try {
      for (const { file } of fileSinksOf(plan)) await markers.add(file);
    } catch (error) {
      await markers.release();
      throw error;
    }
    return markers;
  }

  /** Must precede the first write to the files. */
  async sign(writer: Writer): Promise<void> {
    const lengths = new Map<FileHandle, number>();
    for (const [file, marker] of this.locked) {
      try {
        const last = (await writersOf(file)).at(-1);
        const isSigned = last?.run === writer.run && last.place === writer.place;
        if (!isSigned) await marker.appendFile(lineOf(writer)).then(() => marker.datasync());
        const replaced = isSigned && last.commits ? Buffer.byteLength(lineOf({ ...writer, commits: last.commits })) : 0;
        lengths.set(marker, (await marker.stat()).size - replaced);
      } catch (error) {
        throw fileFailure(markerOf(file), error);
      }
    }
    this.signed = { writer, lengths };
  }

  noteCommits(commits: number): void {
    for (const [marker, length] of this.signed?.lengths ?? []) {
      try {
        ftruncateSync(marker.fd, length);
        writeSync(marker.fd, lineOf({ ...this.signed!.writer, commits }));
      } catch {
        // A full disk is reported by the sink, and the number is only a lower bound.
      }
    }
  }

  async release(): Promise<void> {
    await Promise.all([...this.locked.values()].map((marker) => marker.close()));
  }

  private async add(file: string): Promise<void> {
    try {
      await mkdir(dirname(file), { recursive: true });
      const marker = await openLocked(markerOf(file));
      if (!marker) throw fileInUse(file, (await writersOf(file)).at(-1));
      this.locked.set(file, marker);
    } catch (error) {
      const isFolderClosed = NOT_WRITABLE.includes((error as NodeJS.ErrnoException).code ?? '') && existsSync(file);
      // Such a file is still locked by its sink, and `signOfUnmarkedRun` knows it.
      if (!isFolderClosed) throw fileFailure(file, error);
    }
  }
}
