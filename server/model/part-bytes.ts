// The bytes of a saved part of the keys' state.

import { ByteWriter } from '../base/bytes.ts';

export class PartWriter extends ByteWriter {
  double(number: number): void {
    this.reserve(8);
    this.view.setFloat64(this.size, number, true);
    this.size += 8;
  }

  integer(number: number): void {
    this.reserve(4);
    this.view.setInt32(this.size, number, true);
    this.size += 4;
  }

  /** Puts its length before what `write` appends. */
  sized(write: () => void): void {
    this.integer(0);
    const start = this.size;
    write();
    this.view.setInt32(start - 4, this.size - start, true);
  }
}

export class PartReader extends ByteWriter {
  at = 0;

  constructor(part: Uint8Array) {
    super(part.length);
    this.writeBytes(part);
  }

  double(): number {
    this.at += 8;
    return this.view.getFloat64(this.at - 8, true);
  }

  integer(): number {
    this.at += 4;
    return this.view.getInt32(this.at - 4, true);
  }

  /** Passes a text and gives its start, or the negative mark that stands in place of its length. */
  sized(): number {
    const length = this.integer();
    this.at += Math.max(0, length);
    return length < 0 ? length : this.at - length;
  }
}
