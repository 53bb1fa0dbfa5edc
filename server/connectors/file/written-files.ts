// Beside each file that a pipeline writes lies a marker: the file's lock, and a line for each run that wrote to it.
// It outlives the state folder, and so tells a pipeline without state that the file is not new.
import { existsSync, ftruncateSync, realpathSync, writeSync } from 'node:fs';
import { type FileHandle, mkdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { SidestreamError } from '../../base/errors.ts';
import { openLocked } from '../../base/lock.ts';
import { fromStored, toStored } from '../../base/stored-format.ts';
import { commitsOf, type Progress } from '../../model/checkpoint.ts';
import { fileSinksOf, type Plan } from '../../model/plan.ts';
import {
  expectedOf,
  type FileState,
  fileFailure,
  fileInUse,
  holdsCommitted,
  sizeOf,
  verifyFile,
} from './committed-file.ts';
import { fileStatesIn } from './sink.ts';

export interface Writer {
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
async function writersOf(file: string): Promise<Writer[]> {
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

// Holds a pipeline's files and their markers against its saved state, before a start. `runs` are those that it knows.

/** The files whose lines a fresh start would repeat or, where the source has moved on, lose. */
export const filesWithLines = (plan: Plan): string[] =>
  fileSinksOf(plan)
    .filter(({ file, mode }) => sizeOf(file) > 0 && !(mode === 'overwrite' && plan.traits.isFinite))
    .map(({ file }) => file);

export async function signOfUnknownRun(plan: Plan, runs: Set<string>): Promise<string | undefined> {
  for (const file of filesWithLines(plan)) {
    const writer = (await writersOf(file)).findLast(({ pipeline }) => pipeline === plan.name);
    if (writer && !runs.has(writer.run)) return `it wrote ${file}, with its state in ${writer.place}`;
  }
  return undefined;
}

/** Release 0.1.0 left no markers. It made every file at its first start, also that for rejected records. */
export async function signOfUnmarkedRun(plan: Plan): Promise<string | undefined> {
  const files = fileSinksOf(plan).map(({ file }) => file);
  const [written] = filesWithLines(plan);
  if (!written || files.length < 2 || !files.every((file) => existsSync(file))) return undefined;
  const writers = await Promise.all(files.map(writersOf));
  return writers.flat().length === 0 ? `all its files exist, and ${written} has lines` : undefined;
}

/** An old copy of the state would cut off what was committed since, as if a crash had left it. */
export async function signOfLaterCommits(plan: Plan, run: string, { checkpoints, sinks }: Progress) {
  const commits = commitsOf(Object.values(checkpoints));
  const { named, dropped } = await fileStatesIn(sinks, plan);
  for (const [file, state] of [...named, ...dropped]) {
    const isAhead = (await writersOf(file)).some((writer) => writer.run === run && (writer.commits ?? 0) > commits);
    if (isAhead && sizeOf(file) > (state?.length ?? 0)) return `${file} holds later commits than the checkpoints`;
  }
  return undefined;
}

/** Lines that a crash left in a file which is no longer named would be delivered again to the one that replaces it. */
async function refuseUncommittedEnd(path: string, state: FileState): Promise<void> {
  const extra = sizeOf(path) - state.length;
  if (state.closed || extra <= 0 || !(await holdsCommitted(path, state))) return;
  const message =
    `${path} ends in ${extra} bytes that were never committed, and would be delivered again. Cut it to ` +
    `${state.length} bytes, as with truncate -s ${state.length}; or start the pipeline once as it was, and stop it cleanly.`;
  throw new SidestreamError('fatal', 'file_uncommitted', message);
}

/** Resolves to warnings about files that are no longer named. */
export async function verifyFiles(plan: Plan, runs: Set<string>, { sinks }: Progress): Promise<string[]> {
  const { named, dropped } = await fileStatesIn(sinks, plan);
  const hasOtherWriter = async (file: string) => {
    const last = (await writersOf(file)).at(-1);
    return last !== undefined && !runs.has(last.run);
  };
  for (const [file, state] of named) {
    const expected = expectedOf(file, state);
    // Whatever another pipeline has appended since must not be cut off as the remains of a crash.
    if (expected) await verifyFile(file, { ...expected, closed: expected.closed || (await hasOtherWriter(file)) });
  }
  for (const [file, state] of dropped) if (!(await hasOtherWriter(file))) await refuseUncommittedEnd(file, state);
  return [...dropped]
    .filter(([file, { closed, length }]) => !closed && length > 0 && !existsSync(file))
    .map(
      ([file, { length }]) =>
        `Only the first ${length} bytes of what was ${file} are committed. Any after them are delivered again.`,
    );
}
