// Reading and writing the records inside a record batch.

import type { RejectReason } from '../../shared/read.ts';
import { ByteWriter, copyRange } from '../base/bytes.ts';
import { messageOf, SidestreamError } from '../base/errors.ts';
import { ABSENT, type Batch } from '../model/batch.ts';
import { inflate, TooLargeError } from './codecs.ts';
import { HEADER_BYTES, type RecordBatch, sealBatch } from './record-batch.ts';

// Kafka writes signed numbers in zigzag form, seven bits to a byte.

const zigzag = (value: number): number => (value << 1) ^ (value >> 31);

function varintBytes(value: number): number {
  const bits = zigzag(value) >>> 0;
  return bits < 1 << 7 ? 1 : bits < 1 << 14 ? 2 : bits < 1 << 21 ? 3 : bits < 1 << 28 ? 4 : 5;
}

/** Returns where it ends. */
function putVarint(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let rest = zigzag(value);
  for (; rest >>> 7 !== 0; rest >>>= 7) bytes[at++] = rest | 128;
  bytes[at] = rest;
  return at + 1;
}

function varlong(value: number): Uint8Array {
  const bytes = [];
  let rest = value < 0 ? -2 * value - 1 : 2 * value;
  for (; rest > 127; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128);
  return Uint8Array.of(...bytes, rest);
}

/** Keeps its place in a field instead of returning a pair, so that no object is made for each number. */
class VarintCursor {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  int(): number {
    const { bytes } = this;
    let byte = bytes[this.at++]!;
    let zigzag = byte & 127;
    for (let shift = 7; byte > 127 && shift < 35; shift += 7) {
      byte = bytes[this.at++]!;
      zigzag |= (byte & 127) << shift;
    }
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  skipField(): void {
    const length = this.int();
    if (length > 0) this.at += length;
  }

  long(): number {
    const start = this.at;
    const int = this.int();
    if (this.at - start < 5) return int;
    let zigzag = 0;
    this.at = start;
    for (let scale = 1, byte = 128; byte > 127 && this.at - start < 10; scale *= 128) {
      byte = this.bytes[this.at++]!;
      zigzag += (byte & 127) * scale;
    }
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }
}

const MAX_VARINT_BYTES = 5;
const NULL_LENGTH = -1;

// A record's body is the part that does not depend on its batch: key, value and headers, in that order.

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

interface Damage {
  reason: RejectReason;
  detail: string;
}

/**
 * Adds the records from offset `from` up to `until` to a batch as messages. If they cannot be read it adds none, and
 * says why. Only zstd, or a batch that is inflated ahead, makes it wait.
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
    // A codec that is lacking says nothing about the records.
    if (error instanceof SidestreamError) throw error;
    batch.data.size = start;
    batch.messages.length = messageCount;
    return {
      reason: error instanceof TooLargeError ? 'too_large' : 'damaged_batch',
      detail: `The record batch of offsets ${records.baseOffset} to ${records.nextOffset - 1}: ${messageOf(error)}`,
    };
  };
  try {
    if (!records.isIntact) throw new Error('its checksum is wrong, or its format is older than Kafka 0.11');
    const pieces = records.inflating ?? inflate(records.codec, records.body);
    return Array.isArray(pieces) ? add(pieces) : pieces.then(add).catch(undo);
  } catch (error) {
    return undo(error);
  }
}

/** Large enough to compress well, and small enough to stay in the processor's cache. */
const BATCH_BYTES = 512 << 10;
/** The most that a record's length, attributes and two deltas can take. */
const MAX_PREFIX_BYTES = 21;
const MAX_SHORT_DELTA = 2 ** 30;

/** Where the bodies of some records lie, and their timestamps. */
export interface Bodies {
  start: Int32Array;
  end: Int32Array;
  timestamp: Float64Array;
}

/** Gathers records into batches for one partition. */
export class RecordWriter {
  private readonly records = new ByteWriter();
  private readonly maxBytes: number;
  private count = 0;
  private firstTimestamp = Number.NaN;
  private maxTimestamp = Number.NaN;

  constructor(
    maxBatchBytes: number,
    private readonly onSealed: (batch: Buffer) => void,
  ) {
    this.maxBytes = Math.min(BATCH_BYTES, maxBatchBytes - HEADER_BYTES);
  }

  get unsealedBytes(): number {
    return this.records.size;
  }

  /** Appends the bodies from `from` up to `to` as they are; only the length and the two deltas are written anew. */
  append(source: ByteWriter, bodies: Bodies, from: number, to: number): void {
    const { records, maxBytes } = this;
    for (let next = from; next < to; next = this.fill(source, bodies, next, to)) {
      const needed = MAX_PREFIX_BYTES + bodies.end[next]! - bodies.start[next]!;
      if (records.size + needed > maxBytes) this.seal();
      if (this.count === 0) this.firstTimestamp = this.maxTimestamp = bodies.timestamp[next]!;
      records.reserve(needed);
    }
  }

  appendText(key: string | null, value: string | null, timestamp = Date.now()): void {
    const body = new ByteWriter(256);
    writeTextField(body, key);
    writeTextField(body, value);
    writeCount(body, 0);
    this.append(
      body,
      { start: Int32Array.of(0), end: Int32Array.of(body.size), timestamp: Float64Array.of(timestamp) },
      0,
      1,
    );
  }

  seal(): void {
    if (this.count === 0) return;
    this.onSealed(sealBatch(this.records.written(), this.count, this.firstTimestamp, this.maxTimestamp));
    this.records.size = 0;
    this.count = 0;
  }

  /**
   * Writes the first body, and more while there is room, and returns the first that is left. Sealing and growing are
   * kept out of this loop, since V8 reloads every variable in a loop that may make a call.
   */
  private fill(source: ByteWriter, { start, end, timestamp }: Bodies, from: number, to: number): number {
    const { records, firstTimestamp } = this;
    const { bytes } = records;
    const limit = Math.min(this.maxBytes, records.capacity) - MAX_PREFIX_BYTES;
    let { count, maxTimestamp } = this;
    let at = records.size;
    let next = from;
    do {
      const bodyBytes = end[next]! - start[next]!;
      const delta = timestamp[next]! - firstTimestamp;
      if (timestamp[next]! > maxTimestamp) maxTimestamp = timestamp[next]!;
      const longDelta = Math.abs(delta) < MAX_SHORT_DELTA ? undefined : varlong(delta);
      const deltaBytes = longDelta ? longDelta.length : varintBytes(delta | 0);

      at = putVarint(bytes, at, 1 + deltaBytes + varintBytes(count) + bodyBytes);
      bytes[at++] = 0;
      if (longDelta) bytes.set(longDelta, at);
      else putVarint(bytes, at, delta | 0);
      at = putVarint(bytes, at + deltaBytes, count++);
      copyRange(source, start[next]!, end[next]!, records, at);
      at += bodyBytes;
    } while (++next < to && at + end[next]! - start[next]! <= limit);
    records.size = at;
    this.count = count;
    this.maxTimestamp = maxTimestamp;
    return next;
  }
}

const MURMUR_SEED = 0x9747b28c;
const MURMUR_MIX = 0x5bd1e995;

/** The partition that the Java client gives a key, by its murmur2 hash. */
export function partitionOfKey(view: DataView, start: number, end: number, partitions: number): number {
  let hash = MURMUR_SEED ^ (end - start);
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = Math.imul(view.getInt32(at, true), MURMUR_MIX);
    hash = Math.imul(hash, MURMUR_MIX) ^ Math.imul(word ^ (word >>> 24), MURMUR_MIX);
  }
  if (at < end) {
    for (let shift = 0; at < end; at++, shift += 8) hash ^= view.getUint8(at) << shift;
    hash = Math.imul(hash, MURMUR_MIX);
  }
  hash = Math.imul(hash ^ (hash >>> 13), MURMUR_MIX);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
