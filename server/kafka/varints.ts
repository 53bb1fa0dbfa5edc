// Kafka writes signed numbers in zigzag form, seven bits to a byte.

const zigzag = (value: number): number => (value << 1) ^ (value >> 31);

export function varintBytes(value: number): number {
  const bits = zigzag(value) >>> 0;
  return bits < 1 << 7 ? 1 : bits < 1 << 14 ? 2 : bits < 1 << 21 ? 3 : bits < 1 << 28 ? 4 : 5;
}

/** Returns where it ends. */
export function putVarint(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let rest = zigzag(value);
  for (; rest >>> 7 !== 0; rest >>>= 7) bytes[at++] = rest | 128;
  bytes[at] = rest;
  return at + 1;
}

export function varlong(value: number): Uint8Array {
  const bytes = [];
  let rest = value < 0 ? -2 * value - 1 : 2 * value;
  for (; rest > 127; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128);
  return Uint8Array.of(...bytes, rest);
}

/** Keeps its place in a field instead of returning a pair, so that no object is made for each number. */
export class VarintCursor {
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
