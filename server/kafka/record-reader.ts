import type { RejectReason } from '../../shared/read.ts';
import { messageOf } from '../base/errors.ts';
import type { Batch } from '../model/batch.ts';
import { ABSENT } from '../model/batch.ts';
import { inflate, TooLargeError } from './codecs.ts';
import type { RecordBatch } from './record-batch.ts';
import { VarintCursor } from './varints.ts';

/** Adds a message for each record that lies in `batch.data` from `start` on, if its offset is in the range. */
function indexRecords(batch: Batch, start: number, records: RecordBatch, from: number, until: number): void {
  const { messages, data } = batch;
  const { baseOffset, baseTimestamp, hasAppendTime } = records;
  const cursor = new VarintCursor(data.bytes, start);
  for (let left = records.count; left > 0; left--) {
    const recordEnd = cursor.int() + cursor.at;
    const _attributes = cursor.at++;
    const delta = cursor.long();
    const offset = baseOffset + cursor.int();
    const recordStart = cursor.at;
    const keyBytes = cursor.int();
    const keyStart = cursor.at;
    if (keyBytes > 0) cursor.at += keyBytes;
    const valueBytes = cursor.int();
    const valueStart = cursor.at;
    const valueEnd = valueBytes < 0 ? valueStart : valueStart + valueBytes;
    if (!(valueEnd < recordEnd && recordEnd <= data.size)) throw new Error('a record runs past its end');
    cursor.at = recordEnd;
    if (offset < from || offset >= until) continue;

    const timestamp = hasAppendTime ? baseTimestamp : baseTimestamp + delta;
    const stamp = timestamp < 0 ? Number.NaN : timestamp;
    const message =
      valueBytes < 0 ? messages.add(ABSENT, ABSENT, offset, stamp) : messages.add(valueStart, valueEnd, offset, stamp);
    if (keyBytes >= 0) messages.keyStart[message] = keyStart;
    messages.keyEnd[message] = keyStart + keyBytes;
    messages.recordStart[message] = recordStart;
    messages.recordEnd[message] = recordEnd;
  }
  if (cursor.at !== data.size) throw new Error('it holds more than its header says');
}

export interface Damage {
  reason: RejectReason;
  detail: string;
}

/**
 * Adds the records from offset `from` up to `until` to a batch as messages. If they cannot be read it adds none, and
 * says why. Only zstd makes it wait.
 */
export function addRecords(
  batch: Batch,
  records: RecordBatch,
  from: number,
  until: number,
): Damage | undefined | Promise<Damage | undefined> {
  const start = batch.data.size;
  const messageCount = batch.messages.length;
  const add = (pieces: Buffer[]) => {
    for (const piece of pieces) batch.data.writeBytes(piece);
    indexRecords(batch, start, records, from, until);
    return undefined;
  };
  const undo = (error: unknown): Damage => {
    batch.data.size = start;
    batch.messages.length = messageCount;
    return {
      reason: error instanceof TooLargeError ? 'too_large' : 'damaged_batch',
      detail: `The record batch of offsets ${records.baseOffset} to ${records.nextOffset - 1}: ${messageOf(error)}`,
    };
  };
  try {
    if (!records.isIntact) throw new Error('its checksum is wrong, or its format is older than Kafka 0.11');
    const pieces = inflate(records.codec, records.body);
    return Array.isArray(pieces) ? add(pieces) : pieces.then(add).catch(undo);
  } catch (error) {
    return undo(error);
  }
}
