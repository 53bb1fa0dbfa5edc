// A sample's rows and what its cells look like, before the settings are known.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { ByteWriter } from '../base/bytes.ts';
import { Batch, REJECTED } from '../model/batch.ts';
import { marksOf } from './numbers.ts';
import { createTextReader } from './reader.ts';
import { TimeReader } from './times.ts';

/** A range of the sample's bytes. */
export interface SampleRow {
  start: number;
  end: number;
}

/** How much of a file is looked at first for a few rows. */
const BYTES_PER_ROW = 32;

/**
 * Reads a copy of at most `maxBytes` of a sample, which is left as it is. A `byteAddressed` sample is the top of a
 * file, and is all of it if `next` has reached `sourceEnd`.
 */
export function readCopyOf(sample: Batch, read: ReadSettings, maxBytes: number): Batch {
  const { messages, byteAddressed } = sample;
  const batch = Object.assign(new Batch(), { byteAddressed });
  const reader = createTextReader(read);
  if (byteAddressed) {
    const end = Math.min(messages.end[0]!, messages.start[0]! + maxBytes);
    batch.data.writeBytes(sample.data.written().subarray(0, end));
    batch.messages.add(messages.start[0]!, end, 0, Number.NaN);
    reader.readChunk(batch, isWhole(sample) && end === messages.end[0]);
    return batch;
  }
  batch.data.writeBytes(sample.data.written());
  for (let message = 0; message < messages.length && messages.start[message]! < maxBytes; message++)
    batch.messages.add(messages.start[message]!, messages.end[message]!, 0, Number.NaN);
  reader.read(batch);
  return batch;
}

/** The well-formed rows that a layout finds in a sample. */
export function sampleRows(sample: Batch, layout: ReadSettings, limit = Number.POSITIVE_INFINITY): SampleRow[] {
  const split = (maxBytes: number) => {
    const batch = readCopyOf(sample, layout, maxBytes);
    const rows: SampleRow[] = [];
    for (let row = 0; row < batch.length && rows.length < limit; row++) {
      if (batch.band[row] !== REJECTED) rows.push({ start: batch.start[row]!, end: batch.end[row]! });
    }
    return rows;
  };
  for (let bytes = limit * BYTES_PER_ROW; sample.byteAddressed && bytes < sample.data.size; bytes *= 3) {
    const rows = split(bytes);
    if (rows.length === limit) return rows;
  }
  return split(Number.POSITIVE_INFINITY);
}

export const isWhole = (sample: Batch): boolean => sample.byteAddressed && sample.next >= sample.sourceEnd;

/** Text, or a number in the format's own syntax. */
export type Sampled = string | number;

const timeReaders = (['dmy', 'mdy'] as const).map((dateOrder) => new TimeReader({ dateOrder }));

/** Every date has a long number or two numbers, which rules out most names before the slower readers see them. */
const DATE_DIGITS = /\d{4}|\d\D{1,20}\d/;

const scratch = new ByteWriter();

export const isNumber = (value: Sampled): boolean => typeof value === 'number' || marksOf(value).length > 0;

export function isDate(value: Sampled): boolean {
  if (typeof value === 'number' || !DATE_DIGITS.test(value) || isNumber(value)) return false;
  scratch.size = 0;
  scratch.writeText(value);
  return timeReaders.some((reader) => !Number.isNaN(reader.read(scratch, 0, scratch.size)));
}
