// Tells a file that was edited from a new one under the same name, and finds where to go on in it.
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { SidestreamError } from '../../base/errors.ts';
import { Batch, REJECTED } from '../../model/batch.ts';
import type { RowSample } from './mark.ts';
import { FileRows, positionBefore, rowsBefore } from './rows.ts';
import type { FileText } from './text.ts';

const SAMPLED_ROWS = 8;

const checksumOfRow = ({ data, start, end }: Batch, row: number) => crc32(data.bytes.subarray(start[row], end[row]));

function extendHead(head: number[], batch: Batch, length: number, read: ReadSettings): number[] {
  const [column, wanted] = read.time == null ? [batch.value, SAMPLED_ROWS] : [batch.time, 1];
  const extended = [...head];
  for (let row = 0; row < length && extended.length < wanted; row++) {
    if (batch.band[row] !== REJECTED && Number.isFinite(column[row])) extended.push(column[row]!);
  }
  return extended;
}

/** The times that a range of rows has. */
function timesOf({ band, time }: Batch, from: number, to: number): number[] {
  const rows = Array.from({ length: to - from }, (_, index) => from + index);
  return rows.filter((row) => band[row] !== REJECTED && Number.isFinite(time[row])).map((row) => time[row]!);
}

/** The sample after the first `length` rows of a batch have been read too. */
export function extendSample(sample: RowSample, batch: Batch, length: number, read: ReadSettings): RowSample {
  const { head, tail, times = [] } = sample;
  const count = Math.min(length, SAMPLED_ROWS);
  const last = Array.from({ length: count }, (_, index) => checksumOfRow(batch, length - count + index));
  return {
    head: extendHead(head, batch, length, read),
    tail: [...tail, ...last].slice(-SAMPLED_ROWS),
    times: [...times, ...timesOf(batch, length - count, length)].slice(-SAMPLED_ROWS),
  };
}

/** The sample of the rows before a position. */
export async function sampleBefore(text: FileText, position: number, read: ReadSettings): Promise<RowSample> {
  const [rows, batch] = [new FileRows(read, false), new Batch()];
  if (position === 0) return { head: [], tail: [] };
  await rows.readTop(text);
  await rows.fill(batch, text, 0);
  let sample: RowSample = { head: [], tail: [] };
  const head = extendHead([], batch, rowsBefore(batch, position), read);
  batch.next = await positionBefore(rows, text, position, SAMPLED_ROWS);
  for (let sawEnd = false; !sawEnd && batch.next < position; ) {
    sawEnd = await rows.fill(batch, text, batch.next);
    sample = extendSample(sample, batch, rowsBefore(batch, position), read);
  }
  return { ...sample, head };
}

/** Whether the first rows of a text go on, in time, from where the sampled ones end. Undefined if those had no times. */
export function continuesInTime(top: Batch, { times = [] }: RowSample): boolean | undefined {
  if (times.length === 0) return undefined;
  return Math.max(...timesOf(top, 0, Math.min(top.length, SAMPLED_ROWS))) >= Math.min(...times);
}

export interface Edit {
  text: FileText;
  /** The only sign is a few rows without times that keep repeating. */
  isRepetitive: boolean;
  /** False where a new file may look the same by chance, as with dates for times or a value that seldom changes. */
  isCertain: boolean;
  /** Where the rows go on after the last one that was read, unless that is in doubt. */
  next: number | undefined;
}

/** Looks for the sampled rows in a text. Undefined if there is no sign of them. */
export async function findEdit(
  text: FileText,
  { head, tail }: RowSample,
  read: ReadSettings,
  signal: AbortSignal,
): Promise<Edit | undefined> {
  if (tail.length === 0) return undefined;
  const [rows, batch] = [new FileRows(read, false), new Batch()];
  await rows.readTop(text);
  let headNow: number[] = [];
  const recent: number[] = [];
  /** For each sampled row that was found, where the next row starts. */
  const found = new Map<number, number>();
  let hasRepeats = false;
  const wholeTails = { count: 0, next: 0 };
  for (let sawEnd = false; !sawEnd; await setImmediate(undefined, { signal })) {
    sawEnd = await rows.fill(batch, text, batch.next);
    headNow = extendHead(headNow, batch, batch.length, read);
    for (let row = 0; row < batch.length; row++) {
      const checksum = checksumOfRow(batch, row);
      if (recent.push(checksum) > tail.length) recent.shift();
      if (!tail.includes(checksum)) continue;
      const next = row + 1 < batch.length ? batch.positionOf(row + 1) : batch.next;
      hasRepeats ||= found.has(checksum);
      // Reading cannot go on between two rows of one record.
      const usable = next > batch.positionOf(row) ? next : 0;
      found.set(checksum, usable);
      if (tail.every((sampled, index) => sampled === recent[index]))
        Object.assign(wholeTails, { count: wholeTails.count + 1, next: usable });
    }
  }

  const hasHalf = found.size * 2 >= tail.length;
  const startsAlike = head.length > 0 && head.every((number, index) => number === headNow[index]);
  const shared = tail.filter((checksum) => found.has(checksum)).length;
  if (!startsAlike && shared < (read.time == null ? tail.length / 2 : 1)) return undefined;
  const last = found.get(tail.at(-1)!);
  const isDistinct = new Set(tail).size === tail.length;
  const isLastClear = hasHalf && !hasRepeats && isDistinct && last === Math.max(...found.values());
  const next = (wholeTails.count === 1 ? wholeTails.next : isLastClear && last) || undefined;
  const isRepetitive = read.time == null && !startsAlike && !isDistinct;
  return { text, isRepetitive, isCertain: hasHalf && !isRepetitive && (!hasRepeats || wholeTails.count === 1), next };
}

function refusal(finding: string, resume: string | undefined): SidestreamError {
  const reset = 'forget positions and rule, and deliver the whole file from the top';
  return new SidestreamError('usage', 'source_changed', finding, { choices: { ...(resume && { resume }), reset } });
}

const AS_NEW = 'deliver all its rows as new ones, which repeats any that were delivered before';

export function sourceChanged({ name }: FileText, edit: Edit | undefined, canResume: boolean): SidestreamError {
  const changed = `${name} has changed in the part that was already delivered`;
  if (!canResume) {
    const remedy = 'To go on without repeats, put the file back as it was.';
    return refusal(`${changed}, and where that part now ends cannot be told. ${remedy}`, undefined);
  }
  if (edit)
    return refusal(
      `${changed}.`,
      'go on after the last row that was delivered, and leave the changes above it undelivered',
    );
  const finding = `${name} no longer holds the last rows that were delivered from it.`;
  return refusal(`${finding} If it was edited, put it back as it was.`, AS_NEW);
}

export function mayBeCopy({ name }: FileText, copy: FileText): SidestreamError {
  const finding = `${name} and ${copy.name} both begin with the rows that were delivered, and these have no times.`;
  return refusal(`${finding} If ${copy.name} is only a backup, move it to another folder.`, AS_NEW);
}
