import { closeSync, fstatSync, openSync, readSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { ByteWriter } from '../../base/bytes.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';

/** Enough to hold a byte order mark, or the signature of a binary format. */
const HEAD_BYTES = 4;
/** A file that is not UTF-8, or that is compressed, is converted in memory. */
const MAX_CONVERTED_BYTES = 512 * 1024 * 1024;
const STREAM_BYTES = 256 * 1024;
const GZIP = /^1f8b/;
/** How zstd, xz, zip and xlsx, xls, Parquet and Avro files begin. */
const BINARY = /^(?:28b52ffd|fd377a58|504b0304|d0cf11e0|50415231|4f626a01)/;
const UTF_16_MARK = /^(?:fffe|feff)/;
const UTF_8 = /^(?:ascii|utf-?8(?:-sig)?)$/i;

const begins = (bytes: Buffer, signature: RegExp) => signature.test(bytes.toString('hex', 0, HEAD_BYTES));

/** What turns a text that begins like this into UTF-8. Undefined if its bytes can be used as they are. */
async function decoderFor(head: Buffer, given: string | undefined): Promise<NodeJS.ReadWriteStream | undefined> {
  if (begins(head, BINARY)) {
    const message = 'The input is compressed, a workbook or another binary file. Unpack it, or save it as CSV or JSON.';
    throw new SidestreamError('usage', 'file_not_text', message);
  }
  const encoding = given ?? (begins(head, UTF_16_MARK) ? 'utf-16' : 'utf-8');
  if (UTF_8.test(encoding)) return undefined;
  const { default: iconv } = await import('iconv-lite');
  if (iconv.encodingExists(encoding)) return iconv.decodeStream(encoding);
  const message = `There is no encoding called ${encoding}. Give --encoding, such as windows-1252.`;
  throw new SidestreamError('usage', 'encoding_unknown', message);
}

/** Passes bytes through the stream that their first few call for, if any. */
async function* through(
  bytes: AsyncIterable<Buffer>,
  streamFor: (head: Buffer) => Promise<NodeJS.ReadWriteStream | undefined>,
): AsyncGenerator<Buffer> {
  const rest = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const { value, done } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* all() {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  const stream = await streamFor(head);
  if (!stream) return yield* all();
  for await (const part of pipeline(all, stream, () => {})) yield typeof part === 'string' ? Buffer.from(part) : part;
}

/** A file's bytes as UTF-8, unpacked if they are gzip. */
async function* decoded(bytes: AsyncIterable<Buffer>, encoding: string | undefined): AsyncGenerator<Buffer> {
  const unpacked = through(bytes, async (head) =>
    begins(head, GZIP) ? process.getBuiltinModule('node:zlib').createGunzip({ chunkSize: STREAM_BYTES }) : undefined,
  );
  try {
    yield* through(unpacked, (head) => decoderFor(head, encoding));
  } catch (cause) {
    if (!(cause as NodeJS.ErrnoException).code?.startsWith('Z_')) throw cause;
    throw new SidestreamError('usage', 'file_unreadable', `The gzip file is damaged or cut off (${messageOf(cause)}).`);
  }
}

/** Text as UTF-8 bytes, which is what positions count. */
export interface Text {
  /** Appends up to `length` bytes from `position`. Fewer means that there are no more for now. */
  append(to: ByteWriter, position: number, length: number): void | Promise<void>;
  /** The size as far as it is known. */
  size(): number;
  close(): void;
}

const PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist. Check the path',
  ENOTDIR: 'does not exist. Check the path',
  EACCES: 'may not be read. Check its permissions',
};

/** Fails with a usage error unless the path leads to something that has contents. */
export function statReadable(path: string, label = basename(path)) {
  const refuse = (code: string, problem: string) => new SidestreamError('usage', code, `The file ${label} ${problem}.`);
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw refuse('file_is_folder', 'is a folder. Name a file in it');
    if (stats.isFile()) closeSync(openSync(path, 'r'));
    return stats;
  } catch (error) {
    if (error instanceof SidestreamError) throw error;
    const { code = '' } = error as NodeJS.ErrnoException;
    throw refuse(code === 'ENOENT' ? 'file_missing' : 'file_unreadable', PROBLEMS[code] ?? `cannot be read (${code})`);
  }
}

/** A start opens a file several times, and converts it only once. */
let lastConverted: { version: string; text: WeakRef<Buffer> } | undefined;

/** An open file, whatever becomes of its name. UTF-8 is read in place, and anything else is converted in memory. */
export class FileText implements Text {
  readonly inode: number;
  isGzip = false;
  private converted: Buffer | undefined;
  private loaded: Stats;

  constructor(
    private readonly fd: number,
    readonly name: string,
    private readonly encoding: string | undefined,
  ) {
    this.loaded = this.stat();
    this.inode = this.loaded.ino;
  }

  append(to: ByteWriter, position: number, length: number): void {
    if (this.converted) to.writeBytes(this.converted.subarray(position, position + length));
    else this.appendRaw(to, position, length);
  }

  size(): number {
    return this.converted?.length ?? this.stat().size;
  }

  stat(): Stats {
    return fstatSync(this.fd);
  }

  /** Converts the file again if it has changed. Of a file that was empty, the first bytes tell the encoding. */
  async refresh(): Promise<void> {
    if ((this.converted || this.loaded.size === 0) && versionOf(this.stat()) !== versionOf(this.loaded))
      await this.load();
  }

  async load(): Promise<void> {
    this.loaded = this.stat();
    const head = this.raw(HEAD_BYTES);
    this.isGzip = begins(head, GZIP);
    this.converted = undefined;
    if (!this.isGzip && !(await decoderFor(head, this.encoding))) return;
    const version = `${this.name} ${versionOf(this.loaded)} ${this.encoding}`;
    this.converted = (lastConverted?.version === version && lastConverted.text.deref()) || (await this.convert());
    lastConverted = { version, text: new WeakRef(this.converted) };
  }

  close(): void {
    closeSync(this.fd);
  }

  private async convert(): Promise<Buffer> {
    const file = this.chunks();
    const text = new ByteWriter();
    for await (const part of decoded(file, this.encoding)) {
      text.writeBytes(part);
      if (text.size <= MAX_CONVERTED_BYTES) continue;
      const message = `${this.name} is too large to unpack or convert in memory. Do that first, as with gunzip or iconv.`;
      throw new SidestreamError('usage', 'file_too_large', message);
    }
    return text.written();
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    for (let at = 0; at < this.loaded.size; at += STREAM_BYTES)
      yield this.raw(Math.min(STREAM_BYTES, this.loaded.size - at), at);
  }

  private raw(length: number, position = 0): Buffer {
    const bytes = new ByteWriter(length);
    this.appendRaw(bytes, position, length);
    return bytes.written();
  }

  /** From the page cache, a chunk is copied in less time than it takes to ask another thread. */
  private appendRaw(to: ByteWriter, position: number, length: number): void {
    to.reserve(length);
    for (let done = 0, count = 1; done < length && count > 0; done += count) {
      count = readSync(this.fd, to.bytes, to.size, length - done, position + done);
      to.size += count;
    }
  }
}

/** Changes when a file is written or replaced. */
export const versionOf = (stats: Stats | undefined): string => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;

export async function openText(path: string, encoding: string | undefined): Promise<FileText> {
  if (!statReadable(path).isFile()) {
    const message = `${basename(path)} is a pipe or a device, which cannot be read twice. Save it to a file first.`;
    throw new SidestreamError('usage', 'file_unreadable', message);
  }
  const text = new FileText(openSync(path, 'r'), basename(path), encoding);
  try {
    await text.load();
    return text;
  } catch (error) {
    text.close();
    throw error;
  }
}

/** Text that comes once, as from a pipe. It forgets what lies before the last position that was asked for. */
class StreamText implements Text {
  private readonly parts: Buffer[] = [];
  private start = 0;
  private end = 0;
  private hasEnded = false;

  constructor(private readonly source: AsyncIterator<Buffer>) {}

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

  private async pull(until: number): Promise<void> {
    while (this.end < until && !this.hasEnded) {
      const { value, done } = await this.source.next();
      if (done) this.hasEnded = true;
      else this.end += this.parts[this.parts.push(value) - 1]!.length;
    }
  }
}

export const openStreamText = (stream: Readable, encoding: string | undefined): Text =>
  new StreamText(decoded(stream, encoding));
