import { isUtf8 } from 'node:buffer';
import type { Batch } from '../core/batch.ts';
import type { ByteWriter } from '../core/byte-writer.ts';
import { ABSENT } from '../core/messages.ts';

export const LINE_FEED = 0x0a;
const WORD_BYTES = 4;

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

/** In JSON, a line break is only ever layout. Anywhere else, such as in a quoted CSV field, it is content. */
function unfolded(record: Buffer): Buffer {
  // Latin-1 keeps every byte as it is.
  const text = record.toString('latin1');
  try {
    JSON.parse(text);
  } catch {
    return record;
  }
  return Buffer.from(text.replace(/[\r\n][\r\n\t ]*/g, ''), 'latin1');
}

/** Appends a record and ends its line, unless it brings its own ending. A tombstone is an empty line. */
export function writeLine(out: ByteWriter, data: ByteWriter, start: number, end: number): void {
  if (start !== ABSENT) {
    const textEnd = end > start && data.bytes[end - 1] === LINE_FEED ? end - 1 : end;
    if (hasLineFeed(data, start, textEnd)) out.writeBytes(unfolded(data.bytes.subarray(start, textEnd)));
    else out.writeRange(data, start, textEnd);
  }
  out.writeByte(LINE_FEED);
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
