// Whether later records have a field that detection would have preferred to the guessed value, and the question if so.

import type { Question } from '../../shared/read.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { SidestreamError } from '../base/errors.ts';
import { Batch } from '../model/batch.ts';
import { isRegistryFormat } from '../read/reader.ts';
import { isNamedValue, type Proposal, propose, READINGS_TO_AGREE } from './propose.ts';
import { questionError } from './question.ts';

const SAMPLED_ROWS = 100;

interface Better {
  field: Field;
  readings: number;
  example: string | undefined;
}

export const isEnough = (readings = 0): boolean => readings >= READINGS_TO_AGREE;

export function betterIn({ read, readings = 0, candidates }: Proposal, guessed: ReadSettings): Better | undefined {
  const field = read.value;
  if (field === undefined || field === guessed.value || readings === 0 || !isNamedValue(field)) return undefined;
  return { field, readings, example: candidates.find((each) => each.field === field)?.examples[0] };
}

export async function betterAmong(batch: Batch, rows: number[], given: ReadSettings, read: ReadSettings) {
  const { data, start, end } = batch;
  const sample = new Batch();
  for (const row of rows.slice(-SAMPLED_ROWS)) {
    if (isRegistryFormat(read)) {
      // A schema may be named in a header.
      sample.copyMessage(batch, batch.message[row]!);
      continue;
    }
    const at = sample.data.size;
    sample.data.writeRange(data, start[row]!, end[row]!);
    sample.messages.add(at, sample.data.size, row, Number.NaN);
  }
  return betterIn(await propose(sample, { ...given, format: read.format, rows: undefined }, true), read);
}

function question({ value }: ReadSettings, finding: string, choices: Question['choices'], advice?: string) {
  const cause = `${value} was taken for the value as the only number, but ${finding}.`;
  return questionError({ code: 'value_contradicted', about: 'value', cause, choices }, advice);
}

export function contradiction({ field, example }: Better, read: ReadSettings, advice?: string): SidestreamError {
  const choices = [{ read: { value: field }, example }, { read: { value: read.value } }];
  return question(read, `newer records also have ${field}`, choices, advice);
}

/** Throws if a later header adds a column with a value's name. No reading need confirm it, as with a first header. */
export function refuseBetterColumn({ header, byteAddressed }: Batch, read: ReadSettings, advice?: string): void {
  const { columns, isRepeat } = header!;
  const better = columns.find((name) => !read.columns?.includes(name) && isNamedValue(name));
  if (better === undefined) return;
  const finding = `a later header also has ${better}`;
  // A file's fields are those of its top header.
  if (byteAddressed && isRepeat) {
    const apart = `${finding}. To use that, put this header and its rows in a file of their own`;
    throw question(read, apart, [{ read: { value: read.value } }], advice);
  }
  const layout: ReadSettings = byteAddressed ? {} : { columns: [columns.join(',')], width: 'any' };
  const choices = [better, read.value].map((value) => ({ read: { value, ...layout } }));
  throw question(read, finding, choices, advice);
}
