import { Readable } from 'node:stream';
import type { ByteWriter } from '../core/byte-writer.ts';
import { decoderFor, HEAD_BYTES, type Text } from './file-text.ts';

/** Text that comes once, as from a pipe. It forgets what lies before the last position that was asked for. */
class StreamText implements Text {
  private readonly parts: Buffer[] = [];
  private start = 0;
  private end = 0;
  private hasEnded = false;

  constructor(private readonly source: AsyncIterator<Buffer | string>) {}

  async append(to: ByteWriter, position: number, length: number): Promise<void> {
    const { parts } = this;
    await this.pull(position + length);
    while (parts.length > 0 && this.start + parts[0]!.length <= position) this.start += parts.shift()!.length;
    let at = this.start;
    for (const part of parts) {
      if (at < position + length) to.writeBytes(part.subarray(Math.max(0, position - at), position + length - at));
      at += part.length;
    }
  }

  size(): number {
    return this.hasEnded ? this.end : Number.POSITIVE_INFINITY;
  }

  close(): void {
    void this.source.return?.();
  }

  async pull(until: number): Promise<Buffer[]> {
    while (this.end < until && !this.hasEnded) {
      const { value, done } = await this.source.next();
      if (done) this.hasEnded = true;
      else this.end += this.parts[this.parts.push(typeof value === 'string' ? Buffer.from(value) : value) - 1]!.length;
    }
    return this.parts;
  }
}

export async function openStreamText(stream: Readable, encoding: string | undefined): Promise<Text> {
  const source = stream[Symbol.asyncIterator]();
  const raw = new StreamText(source);
  const head = Buffer.concat(await raw.pull(HEAD_BYTES));
  const decode = await decoderFor(head.subarray(0, HEAD_BYTES), encoding);
  if (!decode) return raw;
  async function* again() {
    yield head;
    yield* source;
  }
  return new StreamText(decode(Readable.from(again()))[Symbol.asyncIterator]());
}
