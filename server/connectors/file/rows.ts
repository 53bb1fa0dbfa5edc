import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii, ByteWriter } from '../../base/bytes.ts';
import { SidestreamError } from '../../base/errors.ts';
import { Batch, REJECTED } from '../../model/batch.ts';
import { topOf } from '../../read/csv/header.ts';
import { CsvReader, type MovedHeader } from '../../read/csv/reader.ts';
import { type RowFields, SummaryRows } from '../../read/csv/summary-rows.ts';
import { MAX_RECORD_BYTES, TOO_LARGE } from '../../read/limits.ts';
import { createTextReader } from '../../read/reader.ts';
import { tellsPasses } from '../../read/rows.ts';
import type { TextReader } from '../../read/text-reader.ts';
import { type Header, Headers } from './headers.ts';
import { FileHours, type TextsBefore } from './hours.ts';
import type { FileText, Text } from './text.ts';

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

/** A part of a text, for detection. */
export async function sampleOf(text: Text, length = CHUNK_BYTES, mayGrow = false, from = 0): Promise<Batch> {
  const sample = new Batch();
  await load(sample, text, from, length);
  if (mayGrow) sample.sourceEnd = Number.POSITIVE_INFINITY;
  return sample;
}

export function refuseBinaryFormat({ format }: ReadSettings): void {
  if (format !== 'avro' && format !== 'protobuf') return;
  const message = `A file must be csv, json or influx: ${format} is read from Kafka topics only.`;
  throw new SidestreamError('usage', 'format_needs_kafka', message);
}

/** Such a key would miss its own threshold, and could pass for another key. */
function rejectUnreadableKeys(batch: Batch, { time }: ReadSettings): void {
  for (let row = 0; row < batch.length; row++) {
    if (batch.band[row] === REJECTED || !batch.keyOf(row).includes('\ufffd')) continue;
    if (time != null && Number.isNaN(batch.time[row])) batch.untimed--;
    batch.reject(
      row,
      'not_utf8',
      'The key is not UTF-8. If the file has another encoding, give --encoding (read.encoding)',
    );
  }
}

/** Reads a text's rows chunk by chunk, from any position between two records. */
export class FileRows {
  readonly reader: TextReader;
  /** Where the readings begin, after titles and the header. */
  first = 0;
  /** Those of the last batch. */
  columns: string[] = [];
  /** The header of the last batch as it stands in the file, without its line ending. */
  header: Buffer = Buffer.alloc(0);
  private headers: Headers | undefined;
  private hours: FileHours | undefined;
  /** The reader's `newNames` after the last two batches, since a name may be met in a record that a chunk cuts off. */
  private namesBefore: [number, number] = [Number.NaN, Number.NaN];
  private mayEndInTotals = false;
  private summaries: SummaryRows | undefined;

  constructor(
    private readonly read: ReadSettings,
    /** Whether more may be written, so that a last line without its ending is not a row yet. */
    private readonly mayGrow: boolean,
    private readonly textsBefore?: TextsBefore,
    private readonly fields: RowFields = read,
  ) {
    refuseBinaryFormat(read);
    this.reader = createTextReader(read);
  }

  /** Takes the header from the text as it is now. False if a growing text does not have all of it yet. */
  async readTop(text: Text): Promise<boolean> {
    const { read, reader, mayGrow } = this;
    this.hours = undefined;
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
      if (!mayGrow && this.fields.time != null)
        this.summaries = new SummaryRows(read, this.fields, { sample, first: end, columns });
      reader.useTop(columns);
      this.headers = new Headers({ from: end, columns, line: this.header }, reader.markers);
      return true;
    }
  }

  /** Whether the top header is in force at a position that reading has reached. */
  isUnderTop(position: number): boolean {
    return (this.headers?.at(position).from ?? this.first) === this.first;
  }

  /** Takes it on trust that no header moves the columns before a position, which saves the search for one. */
  trustUpTo(position: number): void {
    this.headers?.pass(position);
  }

  /**
   * Fills a batch with the rows from `from` on, and tells whether it saw the end of the text. `isFinal` says that a
   * text that was growing has stopped. A batch ends with a header that moves the columns.
   */
  async fill(batch: Batch, text: Text, from: number, chunkBytes = CHUNK_BYTES, isFinal = false): Promise<boolean> {
    const position = Math.max(from, this.first);
    const sawEnd = await this.fillRows(batch, text, position, chunkBytes, isFinal);
    const { newNames } = this.reader;
    batch.hasKnownFields = newNames === this.namesBefore[0];
    if (batch.length > 0) this.namesBefore = [this.namesBefore[1], newNames];
    if (tellsPasses(this.read)) {
      this.hours ??= new FileHours(this.first, this.batchesOf.bind(this), this.mayGrow, this.textsBefore);
      await this.hours.place(batch, text, position);
    }
    return sawEnd;
  }

  /** Reads beside this one's own reading, and leaves times in their first pass. */
  private async *batchesOf(text: Text, from: number, until: number): AsyncGenerator<Batch> {
    const [rows, batch] = [new FileRows(this.read, this.mayGrow), new Batch()];
    await rows.readTop(text);
    for (let position = Math.max(from, rows.first); position < until; position = batch.next) {
      const sawEnd = await rows.fillRows(batch, text, position);
      yield batch;
      if (sawEnd) return;
      await setImmediate();
    }
  }

  private async fillRows(
    batch: Batch,
    text: Text,
    position: number,
    chunkBytes = CHUNK_BYTES,
    isFinal = false,
  ): Promise<boolean> {
    const { reader, headers } = this;
    if (!headers || !(reader instanceof CsvReader)) return this.fillChunk(batch, text, position, chunkBytes, isFinal);
    if (position > headers.known) await headers.catchUp(text, position, (known) => this.fillRows(batch, text, known));
    const { columns, line, from } = headers.at(position);
    if (columns !== this.columns) reader.useColumns(columns);
    this.columns = columns;
    this.header = line;
    const sawEnd = await this.fillChunk(batch, text, position, chunkBytes, isFinal);
    batch.header = { columns, isRepeat: from > this.first };
    headers.pass(batch.next, reader.moved && headerOf(reader.moved, batch));
    return sawEnd;
  }

  private async fillChunk(batch: Batch, text: Text, position: number, chunkBytes: number, isFinal: boolean) {
    for (let length = chunkBytes; ; length = Math.min(length * 4, MAX_RECORD_BYTES + 1)) {
      const sawEnd = await load(batch, text, position, length);
      const stop = this.reader.readChunk(batch, sawEnd && (isFinal || !this.mayGrow));
      batch.messages.end[0] = stop;
      if (this.read.key != null && !isUtf8(batch.data.bytes.subarray(0, stop))) rejectUnreadableKeys(batch, this.read);
      batch.next = position + stop;
      if (this.reader instanceof CsvReader && this.reader.moved) return false;
      if (sawEnd) batch.sourceEnd = batch.next;
      const totals = this.totalsAtEndOf(batch);
      if (totals.length > 0) {
        if (sawEnd) for (const row of totals) rejectTotals(batch, row, this.read.time != null);
        // Only a longer chunk shows whether they are the last rows.
        else if (length <= MAX_RECORD_BYTES) continue;
      }
      if (stop > 0 || sawEnd) return sawEnd;
      if (length > MAX_RECORD_BYTES) return this.rejectTooLarge(batch, text, position, isFinal);
    }
  }

  private totalsAtEndOf(batch: Batch): number[] {
    const rows = (this.reader instanceof CsvReader && this.summaries?.atEndOf(batch, this.reader)) || [];
    return rows.length === 0 && this.mayEndInTotals && endsInTotals(batch) ? [batch.length - 1] : rows;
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

const headerOf = ({ columns, start, end }: MovedHeader, { data, next }: Batch): Header => ({
  from: next,
  columns,
  line: Buffer.from(data.bytes.subarray(start, end)),
});

/** Cuts a batch off before a row, so that the next one starts with it. */
export function cutBefore(batch: Batch, row: number, hasTime: boolean): void {
  batch.next = batch.positionOf(row);
  for (let dropped = row; dropped < batch.length; dropped++) {
    batch.details.delete(dropped);
    if (hasTime && batch.band[dropped] !== REJECTED && Number.isNaN(batch.time[dropped])) batch.untimed--;
  }
  batch.length = row;
}

const TOTALS = /^[ \t,;|"]{0,80}(?:(?:grand )?totals?|sum|summe|gesamt):?"? ?[,;|\t]/im;
const TOTALS_LABEL_BYTES = 100;

/** Whether a row that looks like totals has more rows after it, which makes its label an ordinary key. */
function hasTotalsAsKey({ data }: Batch, from: number): boolean {
  const text = data.bytes.toString('latin1', from, data.size);
  const index = text.search(TOTALS);
  return index >= 0 && /[\r\n][^\r\n]*\d/.test(text.slice(index));
}

/** A spreadsheet's last row may add up the others, and would pass for a very high reading. */
function endsInTotals({ length, band, start, end, data }: Batch): boolean {
  const row = length - 1;
  if (row < 0 || band[row] === REJECTED) return false;
  return TOTALS.test(data.bytes.toString('latin1', start[row], Math.min(end[row]!, start[row]! + TOTALS_LABEL_BYTES)));
}

function rejectTotals(batch: Batch, row: number, hasTime: boolean): void {
  if (hasTime && Number.isNaN(batch.time[row])) batch.untimed--;
  batch.reject(row, 'malformed', 'A last row of totals or other summary figures is not a reading');
}

/**
 * A line may start inside a quoted cell or an indented record. Reading from there goes wrong for that one record and
 * then falls into step, so positions are trusted only this far on.
 */
const RUN_UP_BYTES = 1024 * 1024;
const MARGIN = 1.2;
/** Counting more readings than this exactly would mean reading them all twice. */
const COUNTED_READINGS = 200_000;

/** The first line start at or after a position, or the top of the file if lines are too long to be of use. */
function lineStartNear(text: FileText, position: number): number {
  const chunk = new ByteWriter();
  text.append(chunk, position, CHUNK_BYTES);
  const lineEnd = endOfLine(chunk.bytes, 0, chunk.size);
  return lineEnd < chunk.size ? position + lineEnd + 1 : 0;
}

/** Where the last whole line ends. */
export function lastLineEnd(text: FileText): number {
  const chunk = new ByteWriter();
  for (let end = text.size(); end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    chunk.size = 0;
    text.append(chunk, start, end - start);
    const last = Math.max(chunk.written().lastIndexOf('\n'), chunk.written().lastIndexOf('\r'));
    if (last >= 0) return start + last + 1;
  }
  return 0;
}

/** The position of the row that lies about `readings` rows before `end`, or 0 if there are no more than that. */
export async function positionBefore(rows: FileRows, text: FileText, end: number, readings: number): Promise<number> {
  if (readings <= 0) return end;
  const batch = new Batch();
  await rows.fill(batch, text, 0);
  const bytesPerRow = (batch.next - rows.first) / Math.max(1, batch.length);
  // Only one landmark is kept for each chunk, so memory does not grow with `readings`.
  for (let span = Math.ceil(readings * bytesPerRow * MARGIN) + 1; ; span *= 2) {
    const from = end - span > 2 * RUN_UP_BYTES ? lineStartNear(text, end - span - RUN_UP_BYTES) : 0;
    if (from === 0 && readings > COUNTED_READINGS) return 0;
    const landmarks: { position: number; rowsBefore: number }[] = [];
    let count = 0;
    for (let position = from, sawEnd = false; position < end && !sawEnd; position = batch.next) {
      sawEnd = await rows.fill(batch, text, position);
      if (from > 0 && position < from + RUN_UP_BYTES) continue;
      if (readings > COUNTED_READINGS) return position;
      landmarks.push({ position, rowsBefore: count });
      count += rowsBefore(batch, end);
    }
    if (count > readings) {
      const landmark = landmarks.findLast(({ rowsBefore }) => rowsBefore <= count - readings)!;
      await rows.fill(batch, text, landmark.position);
      return batch.positionOf(count - readings - landmark.rowsBefore);
    }
    if (from === 0) return 0;
  }
}

/** How many of a batch's rows start before a position. */
export function rowsBefore(batch: Batch, position: number): number {
  let count = batch.length;
  while (count > 0 && batch.positionOf(count - 1) >= position) count--;
  return count;
}
