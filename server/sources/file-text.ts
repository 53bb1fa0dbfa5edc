import { isAscii } from 'node:buffer';
import { closeSync, createReadStream, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { pipeline, type Readable } from 'node:stream';
import { ByteWriter } from '../core/byte-writer.ts';
import { SidestreamError } from '../core/errors.ts';

/** How much of a file its encoding is told from. */
export const HEAD_BYTES = 32 * 1024;
/** A file that is not UTF-8 is converted in memory. */
const MAX_CONVERTED_BYTES = 512 * 1024 * 1024;
/** A table has too few letters to tell more code pages apart: each one added is mistaken for Windows-1252. */
const GUESSED_ENCODINGS = ['ascii', 'utf-8', 'utf-16', 'windows-1252', 'windows-1251', 'cp932', 'gb18030'];
const AS_IT_IS = /^(?:ascii|utf-?8(?:-sig)?)$/i;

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

export interface FileText extends Text {
  append(to: ByteWriter, position: number, length: number): void;
  /** Whether the path now leads to something that this text does not show. */
  isStale(): boolean;
}

type Decode = (bytes: Readable) => AsyncIterable<string | Buffer>;

/** What turns bytes that start like this into strings. Undefined if they can be used as they are. */
export async function decoderFor(head: Buffer, given: string | undefined): Promise<Decode | undefined> {
  if (PACKED.test(head.toString('hex', 0, 4))) {
    const message = 'The input is compressed, a workbook or another binary file. Unpack it, or save it as CSV or JSON.';
    throw new SidestreamError('usage', 'file_not_text', message);
  }
  // The detector takes a tenth of a second to load.
  if (!given && isAscii(head)) return undefined;
  const encoding = given ?? (await import('jschardet')).detect(head, { detectEncodings: GUESSED_ENCODINGS }).encoding;
  if (!encoding || AS_IT_IS.test(encoding)) return undefined;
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

function inPlace(path: string, fd: number): FileText {
  return {
    // From the page cache, a chunk is copied in less time than it takes to ask another thread.
    append(to, position, length) {
      to.reserve(length);
      for (let done = 0, count = 1; done < length && count > 0; done += count) {
        count = readSync(fd, to.bytes, to.size, length - done, position + done);
        to.size += count;
      }
    },
    size: () => fstatSync(fd).size,
    isStale() {
      const named = statSync(path, { throwIfNoEntry: false });
      return named !== undefined && named.ino !== fstatSync(fd).ino;
    },
    close: () => closeSync(fd),
  };
}

async function converted(path: string, decode: Decode): Promise<FileText> {
  const { size, mtimeMs } = statSync(path);
  if (size > MAX_CONVERTED_BYTES) {
    const message = `${basename(path)} is not UTF-8, and is too large to convert in memory. Convert it first, as with iconv.`;
    throw new SidestreamError('usage', 'file_too_large', message);
  }
  const text = new ByteWriter();
  for await (const part of decode(createReadStream(path))) text.writeText(String(part));
  return {
    append: (to, position, length) => to.writeBytes(text.written().subarray(position, position + length)),
    size: () => text.size,
    isStale() {
      const named = statSync(path, { throwIfNoEntry: false });
      return named !== undefined && (named.size !== size || named.mtimeMs !== mtimeMs);
    },
    close() {},
  };
}

export async function openText(path: string, encoding: string | undefined): Promise<FileText> {
  if (!statReadable(path).isFile()) {
    const message = `${basename(path)} is a pipe or a device, which cannot be read twice. Save it to a file first.`;
    throw new SidestreamError('usage', 'file_unreadable', message);
  }
  const file = inPlace(path, openSync(path, 'r'));
  let isUsed = false;
  try {
    const head = new ByteWriter();
    file.append(head, 0, HEAD_BYTES);
    const decode = await decoderFor(head.written(), encoding);
    isUsed = !decode;
    return decode ? await converted(path, decode) : file;
  } finally {
    if (!isUsed) file.close();
  }
}
