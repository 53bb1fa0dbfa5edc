/** Up to here, copying in JavaScript beats the call into native code. */
const SHORT_COPY_BYTES = 512;
const SHORT_TEXT_LENGTH = 24;
const LAST_ASCII = 0x7f;
/** Loops may read and write this far past what they need, so that they can move whole words. */
const SPARE_BYTES = 16;

/** Copies a range, and up to `SPARE_BYTES` more, to a place that has room for it. */
export function copyRange(source: ByteWriter, start: number, end: number, target: ByteWriter, at: number): void {
  if (end - start > SHORT_COPY_BYTES) {
    source.bytes.copy(target.bytes, at, start, end);
    return;
  }
  const from = source.view;
  const to = target.view;
  for (let read = start, write = at; read < end; read = (read + 16) | 0, write = (write + 16) | 0) {
    // A double is the widest thing that JavaScript moves at once, and keeps its bits unless it is NaN.
    const first = from.getFloat64(read, true);
    const second = from.getFloat64((read + 8) | 0, true);
    if (Number.isNaN(first + second)) {
      for (let byte = 0; byte < 16; byte++) to.setUint8(write + byte, from.getUint8(read + byte));
    } else {
      to.setFloat64(write, first, true);
      to.setFloat64((write + 8) | 0, second, true);
    }
  }
}

/** A growing buffer that is filled from the front. Growing replaces `bytes` and `view`, and keeps all offsets. */
export class ByteWriter {
  bytes: Buffer;
  view: DataView;
  size = 0;

  constructor(capacity = 4096) {
    this.bytes = Buffer.allocUnsafeSlow(capacity + SPARE_BYTES);
    this.view = new DataView(this.bytes.buffer);
  }

  get capacity(): number {
    return this.bytes.length - SPARE_BYTES;
  }

  /** Makes room for `count` more bytes, and the spare ones. */
  reserve(count: number): void {
    if (this.size + count + SPARE_BYTES > this.bytes.length) this.grow(this.size + count + SPARE_BYTES);
  }

  private grow(needed: number): void {
    const bytes = Buffer.allocUnsafeSlow(Math.max(needed, this.bytes.length * 2));
    this.bytes.copy(bytes, 0, 0, this.size);
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }

  writeByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.size++] = byte;
  }

  writeBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.size);
    this.size += bytes.length;
  }

  writeText(text: string): void {
    this.reserve(text.length * 3);
    const { bytes, size } = this;
    let copied = 0;
    if (text.length <= SHORT_TEXT_LENGTH) {
      for (; copied < text.length && text.charCodeAt(copied) <= LAST_ASCII; copied++)
        bytes[size + copied] = text.charCodeAt(copied);
    }
    this.size += copied === text.length ? copied : bytes.write(text, size);
  }

  /** Appends a range of `source`, which may be this writer. */
  writeRange(source: ByteWriter, start: number, end: number): void {
    this.reserve(end - start);
    copyRange(source, start, end, this, this.size);
    this.size += end - start;
  }

  /** What was written, not copied. */
  written(): Buffer {
    return this.bytes.subarray(0, this.size);
  }
}
