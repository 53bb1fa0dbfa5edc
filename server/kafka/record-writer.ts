import { ByteWriter, copyRange } from '../base/byte-writer.ts';
import { HEADER_BYTES, sealBatch } from './record-batch.ts';
import { writeCount, writeTextField } from './record-body.ts';
import { putVarint, varintBytes, varlong } from './varints.ts';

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
