import { onTestFinished } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { detectFrom } from '../../detect/detect.ts';
import { rowsOf } from '../../read/reading.rig.ts';
import { openFile, sampleFile } from './source.ts';

export const START = { position: 0, mark: '' };

/** A file in a folder of its own, which goes when the test ends. */
export const fileOf = (contents, name = 'readings.csv') => folderWith({ [name]: contents })(name);

export const detectFile = (file, given, needsValue, follow = false) =>
  detectFrom((bytes) => sampleFile({ file, follow }, given, bytes), given, needsValue);

export async function opened(file, given = {}, settings = {}) {
  const { read, notes } = await detectFile(file, given, true, settings.follow);
  return { read, notes, ...(await openFile({ file, ...settings }, read)) };
}

/** Reads in the background, and gathers what comes. */
export function tail(source, from = START, until = undefined, delivery = undefined) {
  const controller = new AbortController();
  const seen = { rows: [], outcomes: [], gaps: [], untimed: 0, cursor: from, sourceEnd: Number.NaN };
  const options = {
    signal: controller.signal,
    delivery,
    until: until === undefined ? undefined : new Map([[0, until]]),
  };
  seen.done = (async () => {
    for await (const batch of source.read(new Map([[0, from]]), options)) {
      for (const row of rowsOf(batch)) {
        seen.rows.push(row);
        seen.outcomes.push(row.outcome);
      }
      if (batch.gap) seen.gaps.push(batch.gap);
      seen.untimed += batch.untimed;
      seen.cursor = { position: batch.next, mark: batch.mark };
      seen.sourceEnd = batch.sourceEnd;
    }
    return seen;
  })();
  seen.stop = () => {
    controller.abort();
    return seen.done;
  };
  // A refusal is for the test to expect.
  const ended = seen.done.catch((error) => {
    if (error.code !== 'source_changed') throw error;
  });
  onTestFinished(async () => {
    controller.abort();
    await ended;
  });
  return seen;
}

export async function readFile(contents, given = {}) {
  const open = await opened(fileOf(contents), given);
  return { ...open, ...(await tail(open.source).done) };
}
