import type { ReadSettings } from '../../shared/read.ts';
import { Batch, REJECTED } from '../core/batch.ts';
import { SidestreamError } from '../core/errors.ts';
import { ascii } from '../formats/ascii.ts';
import { CsvReader } from '../formats/csv/csv-reader.ts';
import { topOf } from '../formats/detection/csv-survey.ts';
import { MAX_RECORD_BYTES, TOO_LARGE } from '../formats/limits.ts';
import { createTextReader } from '../formats/reader.ts';
import type { TextReader } from '../formats/text-reader.ts';
import type { Text } from './file-text.ts';
import { endsInTotals, hasTotalsAsKey, rejectTotals } from './file-totals.ts';

const { endOfLine, skipWhitespace } = ascii;

/** Small enough for a chunk and its columns to stay in the processor's cache. */
export const CHUNK_BYTES = 256 * 1024;
/** How much of a record past the limit is passed on with its rejection. */
const EXCERPT_BYTES = 64 * 1024;

/** Makes a batch hold one chunk of text and no rows. Tells whether the chunk reaches the end. */
async function load(batch: Batch, text: Text, position: number, length: number): Promise<boolean> {
  batch.clear();
  batch.byteAddressed = true;
  await text.append(batch.data, position, length);
  const { size } = batch.data;
  batch.messages.add(0, size, position, Number.NaN);
  batch.next = position + size;
  batch.sourceEnd = size < length ? batch.next : Math.max(text.size(), batch.next + 1);
  return size < length;
}

/** The top of a text, for detection. */
export async function sampleOf(text: Text, length = CHUNK_BYTES, mayGrow = false): Promise<Batch> {
  const sample = new Batch();
  await load(sample, text, 0, length);
  if (mayGrow) sample.sourceEnd = Number.POSITIVE_INFINITY;
  return sample;
}

export function refuseBinaryFormat({ format }: ReadSettings): void {
  if (format !== 'avro' && format !== 'protobuf') return;
  const message = `A file must be csv or json: ${format} is read from Kafka topics only.`;
  throw new SidestreamError('usage', 'format_needs_kafka', message);
}

/** Reads a text's rows chunk by chunk, from any position between two records. */
export class FileRows {
  readonly reader: TextReader;
  /** Where the readings begin, after titles and the header. */
  first = 0;
  columns: string[] = [];
  /** The header as it stands in the file, without its line ending. */
  header: Buffer = Buffer.alloc(0);
  private mayEndInTotals = false;

  constructor(
    private readonly read: ReadSettings,
    /** Whether more may be written, so that a last line without its ending is not a row yet. */
    private readonly mayGrow: boolean,
  ) {
    refuseBinaryFormat(read);
    this.reader = createTextReader(read);
  }

  /** Takes the header from the text as it is now. False if a growing text does not have all of it yet. */
  async readTop(text: Text): Promise<boolean> {
    const { read, reader, mayGrow } = this;
    if (!(reader instanceof CsvReader)) return true;
    for (let length = CHUNK_BYTES; ; length *= 4) {
      const sample = await sampleOf(text, length, mayGrow);
      const isAll = sample.data.size < length || length >= MAX_RECORD_BYTES;
      const { columns, start, end, isComplete } = topOf(sample, read);
      if (!isComplete && !isAll) continue;
      if (!isComplete && mayGrow && length < MAX_RECORD_BYTES) return false;
      this.first = end;
      this.columns = columns;
      this.header = Buffer.from(sample.data.bytes.subarray(read.header && isComplete ? start : end, end));
      this.mayEndInTotals = !mayGrow && !hasTotalsAsKey(sample, end);
      reader.useColumns(columns);
      return true;
    }
  }

  /**
   * Fills a batch with the rows from `from` on, and tells whether it saw the end of the text. `isFinal` says that a
   * text that was growing has stopped.
   */
  async fill(batch: Batch, text: Text, from: number, chunkBytes = CHUNK_BYTES, isFinal = false): Promise<boolean> {
    const position = Math.max(from, this.first);
    for (let length = chunkBytes; ; length = Math.min(length * 4, MAX_RECORD_BYTES + 1)) {
      const sawEnd = await load(batch, text, position, length);
      const stop = this.reader.readChunk(batch, sawEnd && (isFinal || !this.mayGrow));
      batch.messages.end[0] = stop;
      batch.next = position + stop;
      if (sawEnd) batch.sourceEnd = batch.next;
      if (this.mayEndInTotals && endsInTotals(batch)) {
        if (sawEnd) rejectTotals(batch, this.read.time != null);
        // Only a longer chunk shows whether it is the last row.
        else if (length <= MAX_RECORD_BYTES) continue;
      }
      if (stop > 0 || sawEnd) return sawEnd;
      if (length > MAX_RECORD_BYTES) return this.rejectTooLarge(batch, text, position, isFinal);
    }
  }

  /** Rejects the line on which an oversized record starts, without ever holding all of it. */
  private async rejectTooLarge(batch: Batch, text: Text, position: number, isFinal: boolean): Promise<boolean> {
    const { data } = batch;
    const start = skipWhitespace(data.bytes, 0, data.size);
    let lineEnd = endOfLine(data.bytes, start, data.size);
    const excerpt = Buffer.from(data.bytes.subarray(start, Math.min(lineEnd, start + EXCERPT_BYTES)));
    let next = position + lineEnd;
    let sawEnd = false;
    while (lineEnd === data.size && !sawEnd) {
      sawEnd = await load(batch, text, next, CHUNK_BYTES);
      lineEnd = endOfLine(data.bytes, 0, data.size);
      next += lineEnd;
    }
    const isEnded = lineEnd < data.size;
    const waits = !isEnded && this.mayGrow && !isFinal;

    batch.clear();
    data.writeBytes(excerpt);
    batch.messages.add(0, data.size, position + start, Number.NaN);
    batch.next = waits ? position : next;
    if (waits) batch.sourceEnd = position;
    else batch.reject(batch.addRow(0, 0, data.size), 'too_large', `${TOO_LARGE}; only its beginning is kept`);
    return !isEnded;
  }
}

/** Cuts a batch off before a row, so that the next one starts with it. */
export function cutBefore(batch: Batch, row: number, hasTime: boolean): void {
  batch.next = batch.positionOf(row);
  for (let dropped = row; dropped < batch.length; dropped++) {
    batch.details.delete(dropped);
    if (hasTime && batch.band[dropped] !== REJECTED && Number.isNaN(batch.time[dropped])) batch.untimed--;
  }
  batch.length = row;
}
