/** Up to here, copying in JavaScript beats the call into native code. */
const SHORT_COPY_BYTES = 384;
const WORD_BYTES = 8;

/** A growing buffer that is filled from the front. Growing replaces `bytes` and `view`, and keeps all offsets. */
export class ByteWriter {
  bytes: Buffer;
  view: DataView;
  size = 0;

  constructor(capacity = 4096) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.view = new DataView(this.bytes.buffer);
  }

  /** Makes room for `count` more bytes, and for one word past them so that loops may read and write whole words. */
  reserve(count: number): void {
    if (this.size + count + WORD_BYTES > this.bytes.length) this.grow(this.size + count + WORD_BYTES);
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
    this.size += this.bytes.write(text, this.size);
  }

  /** Appends a range of `source`, which may be this writer. */
  writeRange(source: ByteWriter, start: number, end: number): void {
    const count = end - start;
    this.reserve(count);
    if (count > SHORT_COPY_BYTES) {
      source.bytes.copy(this.bytes, this.size, start, end);
    } else {
      const from = source.view;
      const to = this.view;
      for (let read = start, write = this.size; read < end; read += WORD_BYTES, write += WORD_BYTES) {
        // A double is the widest thing that JavaScript moves at once, and keeps its bits unless it is NaN.
        const word = from.getFloat64(read, true);
        if (Number.isNaN(word)) source.bytes.copy(this.bytes, write, read, read + WORD_BYTES);
        else to.setFloat64(write, word, true);
      }
    }
    this.size += count;
  }

  /** What was written, not copied. */
  written(): Buffer {
    return this.bytes.subarray(0, this.size);
  }
}
