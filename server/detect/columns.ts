// Fields of a sample, row by row. A survey thins its records, which hides neighbours and rare dates.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { ByteWriter } from '../base/bytes.ts';
import { REJECTED } from '../model/batch.ts';
import { isRegistryFormat } from '../read/reader.ts';
import { readCopyOf } from '../read/sample.ts';
import { TimeReader } from '../read/times.ts';
import type { Findings } from './findings.ts';
import type { SampledField } from './survey.ts';

/** The text of a field in each reading, in the source's order, from at most `maxBytes` of the sample. */
export function textsByRow(findings: Findings, field: SampledField, maxBytes = Number.POSITIVE_INFINITY): string[] {
  const { sample, read } = findings;
  const surveyed = () => field.cells.map(String);
  // Decoding these would have to wait for the registry.
  if (isRegistryFormat(read)) return surveyed();

  const batch = readCopyOf(sample, { ...read, key: field.field, time: null }, maxBytes);
  const texts: string[] = [];
  for (let row = 0; row < batch.length; row++) if (batch.band[row] !== REJECTED) texts.push(batch.keyOf(row));
  return texts.length > 0 ? texts : surveyed();
}

/** NaN for a text that is no time by these settings. */
export function instantsOf(texts: string[], read: ReadSettings): number[] {
  const [reader, scratch] = [new TimeReader(read), new ByteWriter()];
  return texts.map((text) => {
    scratch.size = 0;
    scratch.writeText(text);
    return reader.read(scratch, 0, scratch.size);
  });
}

/** Joins the columns' texts, row by row. */
export const joined = (columns: string[][], separator: string): string[] =>
  columns.length === 1
    ? columns[0]!
    : (columns[0] ?? []).map((_, row) => columns.map((column) => column[row] ?? '').join(separator));

export const distinctCount = (texts: string[]): number => new Set(texts).size;
