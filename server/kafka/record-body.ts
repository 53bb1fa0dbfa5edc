// The part of a record that does not depend on its batch: key, value and headers, in that order.
import type { ByteWriter } from '../base/byte-writer.ts';
import { putVarint, VarintCursor } from './varints.ts';

const MAX_VARINT_BYTES = 5;
const NULL_LENGTH = -1;

export function writeCount(out: ByteWriter, count: number): void {
  out.reserve(MAX_VARINT_BYTES);
  out.size = putVarint(out.bytes, out.size, count);
}

/** Appends a range of `data` to `data`. A negative `start` writes null. */
export function writeField(data: ByteWriter, start: number, end: number): void {
  writeCount(data, start < 0 ? NULL_LENGTH : end - start);
  if (start >= 0) data.writeRange(data, start, end);
}

export function writeTextField(out: ByteWriter, text: string | null): void {
  writeCount(out, text === null ? NULL_LENGTH : Buffer.byteLength(text));
  if (text !== null) out.writeText(text);
}

/** Copies the headers of the record in a range of `data`, if there is one, and announces that `added` more follow. */
export function writeHeaders(data: ByteWriter, recordStart: number, recordEnd: number, added: number): void {
  if (recordStart < 0) {
    writeCount(data, added);
    return;
  }
  const cursor = new VarintCursor(data.bytes, recordStart);
  cursor.skipField();
  cursor.skipField();
  writeCount(data, cursor.int() + added);
  data.writeRange(data, Math.min(cursor.at, recordEnd), recordEnd);
}
