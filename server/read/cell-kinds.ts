// What a cell looks like, before any setting says how to read it.

import { ByteWriter } from '../base/byte-writer.ts';
import { marksOf } from './numbers.ts';
import { TimeReader } from './time-reader.ts';

/** Text, or a number in the format's own syntax. */
export type Sampled = string | number;

const timeReaders = (['dmy', 'mdy'] as const).map((dateOrder) => new TimeReader({ dateOrder }));

const scratch = new ByteWriter();

export const isNumber = (value: Sampled): boolean => typeof value === 'number' || marksOf(value).length > 0;

export function isDate(value: Sampled): boolean {
  if (typeof value === 'number' || !/\d/.test(value) || isNumber(value)) return false;
  scratch.size = 0;
  scratch.writeText(value);
  return timeReaders.some((reader) => !Number.isNaN(reader.read(scratch, 0, scratch.size)));
}
