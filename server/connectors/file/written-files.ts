// Checks a pipeline's files and their markers against its saved state, before a start. `runs` are its rule log's.
import { existsSync } from 'node:fs';
import { SidestreamError } from '../../base/errors.ts';
import { commitsOf, type Progress } from '../../model/checkpoint.ts';
import { fileSinksOf, type Plan } from '../../model/plan.ts';
import { expectedOf, type FileState, holdsCommitted, sizeOf, verifyFile } from './committed-file.ts';
import { writersOf } from './markers.ts';
import { fileStatesIn } from './sink.ts';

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
