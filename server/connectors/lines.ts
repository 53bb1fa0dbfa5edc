import { isUtf8 } from 'node:buffer';
import { ascii, ByteWriter } from '../base/bytes.ts';
import { ABSENT, type Batch } from '../model/batch.ts';
import { parseKeepingDigits } from '../read/json/fields.ts';
import { hasSchemaId, PREFIX_BYTES } from '../read/prefixes.ts';
import { SchemaIds } from '../read/registry/schema-ids.ts';

const { LINE_FEED, OPEN_BRACE, WORD_BYTES } = ascii;

function hasLineFeed({ bytes, view }: ByteWriter, start: number, end: number): boolean {
  let at = start;
  for (; at + WORD_BYTES <= end; at += WORD_BYTES) {
    // Line feeds become zero bytes, and only a zero byte turns its top bit on by borrowing.
    const word = view.getInt32(at, true) ^ 0x0a0a0a0a;
    if ((((word - 0x01010101) | 0) & ~word & 0x80808080) !== 0) return true;
  }
  for (; at < end; at++) if (bytes[at] === LINE_FEED) return true;
  return false;
}

/** The record on one line, if it is JSON, in which a line break is only ever layout. */
function unfoldedJson(record: Buffer): Buffer | undefined {
  // Latin-1 keeps every byte as it is.
  const text = record.toString('latin1');
  try {
    parseKeepingDigits(text);
  } catch {
    return undefined;
  }
  return Buffer.from(text.replace(/[\r\n][\r\n\t ]*/g, ''), 'latin1');
}

/** Binary records could not be told apart again in a file of lines, so they become base64. */
function registryRecordAsText(prefix: Buffer, content: Buffer): Buffer {
  return (
    (content[0] === OPEN_BRACE && unfoldedJson(content)) ||
    Buffer.from(Buffer.concat([prefix, content]).toString('base64'))
  );
}

function writeContent(out: ByteWriter, data: ByteWriter, start: number, end: number): void {
  const { bytes } = data;
  const textEnd = end > start && bytes[end - 1] === LINE_FEED ? end - 1 : end;
  if (hasSchemaId(bytes, start, end)) {
    out.writeBytes(
      registryRecordAsText(bytes.subarray(start, start + PREFIX_BYTES), bytes.subarray(start + PREFIX_BYTES, end)),
    );
  } else if (hasLineFeed(data, start, textEnd)) {
    // Outside JSON, such as in a quoted CSV field, a line break is content.
    const record = bytes.subarray(start, textEnd);
    out.writeBytes(unfoldedJson(record) ?? record);
  } else {
    out.writeRange(data, start, textEnd);
  }
}

/** Appends a record and ends its line, unless it brings its own ending. A tombstone is an empty line. */
export function writeLine(out: ByteWriter, data: ByteWriter, start: number, end: number): void {
  if (start !== ABSENT) writeContent(out, data, start, end);
  out.writeByte(LINE_FEED);
}

const valueIds = new SchemaIds('value');

/** As `writeLine`, for a record that was made from a row. A header that names its schema becomes its prefix. */
export function writeRecordLine(out: ByteWriter, batch: Batch, row: number, start: number, end: number): void {
  const isUnchanged = batch.hasSchemaHeaders && start === batch.start[row] && end === batch.end[row];
  const id = isUnchanged ? valueIds.of(batch, batch.message[row]!) : undefined;
  if (typeof id === 'string') {
    out.writeBytes(registryRecordAsText(Buffer.from(id, 'hex'), batch.data.bytes.subarray(start, end)));
    out.writeByte(LINE_FEED);
  } else {
    writeLine(out, batch.data, start, end);
  }
}

/** A part of a message as a JSON field: text if it is text, and base64 under another name if not. */
function losslessField(name: string, { bytes }: ByteWriter, start: number, end: number): object {
  if (start === ABSENT) return { [name]: null };
  const part = bytes.subarray(start, end);
  return isUtf8(part) ? { [name]: part.toString() } : { [`${name}Base64`]: part.toString('base64') };
}

/** Appends a rejected row as a line of JSON that says why, and where in `source` it was. */
export function writeRejection(out: ByteWriter, batch: Batch, row: number, source: string): void {
  const { data, messages } = batch;
  const message = batch.message[row]!;
  const keyStart = messages.keyStart[message]!;
  const rejection = {
    reason: batch.reasonOf(row),
    detail: batch.details.get(row),
    source,
    partition: batch.partition,
    position: batch.positionOf(row),
    ...(keyStart !== ABSENT && losslessField('key', data, keyStart, messages.keyEnd[message]!)),
    ...losslessField('record', data, batch.start[row]!, batch.end[row]!),
  };
  out.writeText(`${JSON.stringify(rejection)}\n`);
}

/** With more than this waiting, the source is held back. */
const MOST_WAITING_BYTES = 4 << 20;

/** Fills one buffer while another is being sent, so that the worker does not wait for each write. */
export class Spool {
  /** Append here, then call `send`. Another buffer takes its place whenever a write begins. */
  filling = new ByteWriter();
  private spare = new ByteWriter();
  private bytesTaken = 0;
  private isWriteQueued = false;
  /** The last write that was queued. After a failure it stays rejected, and nothing more is written. */
  private lastWrite = Promise.resolve();

  constructor(private readonly writeAll: (bytes: Buffer) => Promise<void>) {}

  /** All that was ever appended. */
  get size(): number {
    return this.bytesTaken + this.filling.size;
  }

  send(): void {
    if (this.isWriteQueued || this.filling.size === 0) return;
    this.isWriteQueued = true;
    this.lastWrite = this.lastWrite.then(() => this.writeFilled());
    // The failure is reported by `ready` and `sent`.
    this.lastWrite.catch(() => {});
  }

  async ready(): Promise<void> {
    if (this.filling.size > MOST_WAITING_BYTES) await this.lastWrite;
  }

  /** Resolves once all that was sent before the call is written. */
  sent(): Promise<void> {
    return this.lastWrite;
  }

  private writeFilled(): Promise<void> {
    const filled = this.filling;
    this.filling = this.spare;
    this.filling.size = 0;
    this.spare = filled;
    this.bytesTaken += filled.size;
    this.isWriteQueued = false;
    return this.writeAll(filled.written());
  }
}
