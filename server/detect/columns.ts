// Fields of a sample, row by row. A survey thins its records, which hides neighbours and rare dates.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { ByteWriter } from '../base/bytes.ts';
import { Batch, REJECTED } from '../model/batch.ts';
import { createTextReader } from '../read/reader.ts';
import { isWhole } from '../read/sample.ts';
import { TimeReader } from '../read/times.ts';
import type { Findings } from './findings.ts';
import type { SampledField } from './survey.ts';

/** The text of a field in each reading, in the source's order, from at most `maxBytes` of the sample. */
export function textsByRow(findings: Findings, field: SampledField, maxBytes = Number.POSITIVE_INFINITY): string[] {
  const { sample, read } = findings;
  const surveyed = () => field.cells.map(String);
  // Decoding these would have to wait for the registry.
  if (read.format === 'avro' || read.format === 'protobuf') return surveyed();

  const { messages, byteAddressed } = sample;
  const batch = Object.assign(new Batch(), { byteAddressed });
  batch.data.writeBytes(sample.data.written());
  for (let message = 0; message < messages.length && messages.start[message]! < maxBytes; message++) {
    const end = messages.end[message]!;
    batch.messages.add(messages.start[message]!, byteAddressed ? Math.min(end, maxBytes) : end, 0, Number.NaN);
  }
  const settings: ReadSettings = { ...read, key: field.field, time: null };
  const reader = createTextReader(settings);
  if (byteAddressed) reader.readChunk(batch, isWhole(sample) && sample.data.size <= maxBytes);
  else reader.read(batch);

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

/** Each row's texts as one. */
export const joined = (columns: string[][], separator: string): string[] =>
  columns.length === 1
    ? columns[0]!
    : (columns[0] ?? []).map((_, row) => columns.map((column) => column[row] ?? '').join(separator));
