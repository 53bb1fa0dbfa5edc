import { ByteWriter } from '../core/byte-writer.ts';
import { HEADER_BYTES, sealBatch } from './record-batch.ts';
import { VarintCursor } from './record-reader.ts';

/** Large enough to compress well, and small enough to stay in the processor's cache. */
const BATCH_BYTES = 512 << 10;
/** The most that a record's length, attributes and two deltas can take. */
const MAX_PREFIX_BYTES = 21;
const MAX_SHORT_DELTA = 2 ** 30;
const MAX_ONE_BYTE_COUNT = 63;

const zigzag = (value: number) => (value << 1) ^ (value >> 31);
function varintBytes(value: number): number {
  const bits = zigzag(value) >>> 0;
  return bits < 1 << 7 ? 1 : bits < 1 << 14 ? 2 : bits < 1 << 21 ? 3 : bits < 1 << 28 ? 4 : 5;
}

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

/** Lays out the part of a record that does not depend on its batch: key, value and headers, in that order. */
export class RecordBody extends ByteWriter {
  count(value: number): void {
    this.reserve(5);
    this.size = putVarint(this.bytes, this.size, value);
  }

  /** A negative `start` writes null. */
  field(source: ByteWriter, start: number, end: number): void {
    this.count(start < 0 ? -1 : end - start);
    if (start >= 0) this.writeRange(source, start, end);
  }

  textField(text: string | null): void {
    if (text !== null && this.shortAscii(text)) return;
    this.count(text === null ? -1 : Buffer.byteLength(text));
    if (text !== null) this.writeText(text);
  }

  /** Half of a topic may be rejected, and calls into native code would then cost more than all else. */
  private shortAscii(text: string): boolean {
    if (text.length > MAX_ONE_BYTE_COUNT) return false;
    this.reserve(text.length + 1);
    const { bytes, size } = this;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > 127) return false;
      bytes[size + 1 + at] = code;
    }
    bytes[size] = zigzag(text.length);
    this.size += text.length + 1;
    return true;
  }

  /** Copies the headers of the record in a range, if there is one, and announces that `added` more will follow. */
  headers(source: ByteWriter, recordStart: number, recordEnd: number, added: number): void {
    if (recordStart < 0) {
      this.count(added);
      return;
    }
    const cursor = new VarintCursor(source.bytes, recordStart);
    cursor.skipField();
    cursor.skipField();
    this.count(cursor.int() + added);
    this.writeRange(source, Math.min(cursor.at, recordEnd), recordEnd);
  }

  header(name: string, value: string): void {
    this.textField(name);
    this.textField(value);
  }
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
    this.maxBytes = Math.min(BATCH_BYTES, maxBatchBytes - HEADER_BYTES) - MAX_PREFIX_BYTES;
  }

  /** Copies a record's body as it is; only the length and the two deltas are written anew. */
  append(source: ByteWriter, start: number, end: number, timestamp: number): void {
    const { records } = this;
    if (records.size + end - start > this.maxBytes) this.seal();
    const index = this.count++;
    if (index === 0) this.firstTimestamp = this.maxTimestamp = timestamp;
    else if (timestamp > this.maxTimestamp) this.maxTimestamp = timestamp;

    const delta = timestamp - this.firstTimestamp;
    const longDelta = Math.abs(delta) < MAX_SHORT_DELTA ? undefined : varlong(delta);
    const deltaBytes = longDelta ? longDelta.length : varintBytes(delta | 0);
    records.reserve(MAX_PREFIX_BYTES);
    const { bytes } = records;
    let at = putVarint(bytes, records.size, 1 + deltaBytes + varintBytes(index) + end - start);
    bytes[at++] = 0;
    if (longDelta) bytes.set(longDelta, at);
    else putVarint(bytes, at, delta | 0);
    records.size = putVarint(bytes, at + deltaBytes, index);
    records.writeRange(source, start, end);
  }

  appendText(key: string | null, value: string): void {
    const body = new RecordBody(value.length + 256);
    body.textField(key);
    body.textField(value);
    body.count(0);
    this.append(body, 0, body.size, Date.now());
  }

  seal(): void {
    if (this.count === 0) return;
    this.onSealed(sealBatch(this.records.written(), this.count, this.firstTimestamp, this.maxTimestamp));
    this.records.size = 0;
    this.count = 0;
  }
}
