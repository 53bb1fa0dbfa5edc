import { isAscii } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { ByteWriter } from '../../base/bytes.ts';
import { SidestreamError } from '../../base/errors.ts';

/** How much of a file its encoding is told from. */
const HEAD_BYTES = 32 * 1024;
/** A file that is not UTF-8, or a rotated one that is compressed, is converted in memory. */
const MAX_CONVERTED_BYTES = 512 * 1024 * 1024;
/** A table has too few letters to tell more code pages apart: each one added is mistaken for Windows-1252. */
const GUESSED_ENCODINGS = ['ascii', 'utf-8', 'utf-16', 'windows-1252', 'windows-1251', 'cp932', 'gb18030'];
const UNCHANGED = /^(?:ascii|utf-?8(?:-sig)?)$/i;

/** How gzip, zstd, xz, zip and xlsx, xls, Parquet and Avro files begin. */
const PACKED = /^(?:1f8b|28b52ffd|fd377a58|504b0304|d0cf11e0|50415231|4f626a01)/;

/** Text as UTF-8 bytes, which is what positions count. */
export interface Text {
  /** Appends up to `length` bytes from `position`. Fewer means that there are no more for now. */
  append(to: ByteWriter, position: number, length: number): void | Promise<void>;
  /** The size as far as it is known. */
  size(): number;
  close(): void;
}

type Decode = (bytes: Readable) => AsyncIterable<string | Buffer>;

/** What turns bytes that start like this into strings. Undefined if they can be used as they are. */
async function decoderFor(head: Buffer, given: string | undefined): Promise<Decode | undefined> {
  if (PACKED.test(head.toString('hex', 0, 4))) {
    const message = 'The input is compressed, a workbook or another binary file. Unpack it, or save it as CSV or JSON.';
    throw new SidestreamError('usage', 'file_not_text', message);
  }
  // The detector takes a tenth of a second to load.
  if (!given && isAscii(head)) return undefined;
  const encoding = given ?? (await import('jschardet')).detect(head, { detectEncodings: GUESSED_ENCODINGS }).encoding;
  if (!encoding || UNCHANGED.test(encoding)) return undefined;
  const { default: iconv } = await import('iconv-lite');
  if (iconv.encodingExists(encoding)) return (bytes) => pipeline(bytes, iconv.decodeStream(encoding), () => {});
  const message = `There is no encoding called ${encoding}. Give --encoding, such as windows-1252.`;
  throw new SidestreamError('usage', 'encoding_unknown', message);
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

/** An open file, whatever becomes of its name. UTF-8 is read in place, and anything else is converted in memory. */
export class FileText implements Text {
  readonly inode: number;
  private converted: Buffer | undefined;
  private loaded: Stats;

  constructor(
    private readonly fd: number,
    readonly name: string,
    private readonly encoding: string | undefined,
    readonly isGzip: boolean,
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
    const unpacked = this.isGzip
      ? await promisify(gunzip)(this.raw(), { maxOutputLength: MAX_CONVERTED_BYTES })
      : undefined;
    const decode = await decoderFor(unpacked?.subarray(0, HEAD_BYTES) ?? this.raw(HEAD_BYTES), this.encoding);
    this.converted = decode ? await convert(unpacked ?? this.raw(), decode) : unpacked;
  }

  close(): void {
    closeSync(this.fd);
  }

  private raw(length = this.loaded.size): Buffer {
    if (length > MAX_CONVERTED_BYTES) {
      const message = `${this.name} is not UTF-8, and is too large to convert in memory. Convert it first, as with iconv.`;
      throw new SidestreamError('usage', 'file_too_large', message);
    }
    const bytes = new ByteWriter(length);
    this.appendRaw(bytes, 0, length);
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

async function convert(bytes: Buffer, decode: Decode): Promise<Buffer> {
  function* parts() {
    for (let at = 0; at < bytes.length; at += HEAD_BYTES) yield bytes.subarray(at, at + HEAD_BYTES);
  }
  const text = new ByteWriter();
  for await (const part of decode(Readable.from(parts()))) text.writeText(String(part));
  return text.written();
}

export async function openText(path: string, encoding: string | undefined, isGzip = false): Promise<FileText> {
  if (!statReadable(path).isFile()) {
    const message = `${basename(path)} is a pipe or a device, which cannot be read twice. Save it to a file first.`;
    throw new SidestreamError('usage', 'file_unreadable', message);
  }
  const text = new FileText(openSync(path, 'r'), basename(path), encoding, isGzip);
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
