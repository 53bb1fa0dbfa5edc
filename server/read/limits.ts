import { ABSENT, type Batch } from '../model/batch.ts';

const MEBIBYTE = 1024 * 1024;

/** One Kafka message, or one record of a file. */
export const MAX_RECORD_BYTES = 16 * MEBIBYTE;
export const TOO_LARGE = `A record may have up to ${MAX_RECORD_BYTES / MEBIBYTE} MiB`;

export const MAX_DEPTH = 200;
export const TOO_DEEP = `A record may nest up to ${MAX_DEPTH} levels`;

/** Line breaks inside the quotes of one CSV row. With more, the quote counts as never closed. */
export const MAX_QUOTED_LINES = 1000;

/** Cells past these are checked, but cannot be chosen. */
export const MAX_COLUMNS = 16_384;

/** Rejects a message that no format could read, and tells whether it did. */
export function rejectUnreadable(batch: Batch, message: number): boolean {
  const start = batch.messages.start[message]!;
  const end = batch.messages.end[message]!;
  if (start === ABSENT) batch.reject(batch.addRow(message, ABSENT, ABSENT), 'tombstone');
  else if (start === end) batch.reject(batch.addRow(message, start, end), 'empty');
  else if (end - start > MAX_RECORD_BYTES) batch.reject(batch.addRow(message, start, end), 'too_large', TOO_LARGE);
  else return false;
  return true;
}
