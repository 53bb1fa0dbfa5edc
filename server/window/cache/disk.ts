// Keeps chunks in files. Nothing here fails: what cannot be written or read back is simply not cached.
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { tryOr } from '../../base/errors.ts';
import { versionOf } from '../../connectors/file/text.ts';
import type { Body, Built, Chunk, Layout } from './chunk.ts';

export interface CacheOptions {
  folder: string;
  maxBytes: number;
}

const INDEX = 'index';
/** A file is the length and the CRC-32 of its header, the header, and a chunk's body. */
const PREFIX_BYTES = 8;
/** Sizes are rounded up to blocks, so that many small files keep to the limit too. */
const BLOCK_BYTES = 4096;

interface Header {
  chunk: Chunk;
  layout: Layout;
  checksum: number;
}

interface ChunkFile extends Header {
  path: string;
  bodyAt: number;
  size: number;
  /** The version of the file when its body was known to be whole. */
  checked?: string;
  usedIn: number;
}

function framed(header: unknown): Buffer {
  const bytes = serialize(header);
  return Buffer.concat([new Uint8Array(Uint32Array.of(bytes.length, crc32(bytes)).buffer), bytes]);
}

function headerIn<Content>(path: string) {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    const { size } = fstatSync(fd);
    const prefix = new Uint32Array(2);
    readSync(fd, prefix);
    const bytes = Buffer.alloc(Math.min(size, prefix[0]!));
    readSync(fd, bytes);
    if (crc32(bytes) !== prefix[1]) return undefined;
    return { header: deserialize(bytes) as Content, bodyAt: PREFIX_BYTES + bytes.length, size };
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

const onDisk = (size: number) => Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;

export class DiskCache {
  /** The one that was used last comes last. */
  private readonly files = new Map<Chunk, ChunkFile>();
  private bytes = 0;
  private turn = 0;
  private savedIndex = Buffer.alloc(0) as Buffer;
  private open: { file: ChunkFile; fd: number } | undefined;
  private scratch = new Uint8Array(0);

  constructor(private readonly options: CacheOptions) {}

  loadIndex<Index>(): Index | undefined {
    const { folder } = this.options;
    return folder ? headerIn<Index>(join(folder, INDEX))?.header : undefined;
  }

  saveIndex(index: unknown): void {
    const { folder, maxBytes } = this.options;
    const path = join(folder, INDEX);
    const bytes = framed(index);
    if (maxBytes === 0 || (bytes.equals(this.savedIndex) && existsSync(path))) return;
    tryOr(() => {
      // Not recursive, so that the folder of a pipeline that was removed stays away.
      if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 });
      writeFileSync(`${path}.new`, bytes, { mode: 0o600 });
      renameSync(`${path}.new`, path);
      this.savedIndex = bytes;
    }, undefined);
  }

  /** The chunks that were saved under one of these prefixes, oldest first. All other files are deleted. */
  restore(prefixes: Set<string>): Chunk[] {
    const { folder } = this.options;
    const found = tryOr(() => readdirSync(folder), []).flatMap((name) => {
      const path = join(folder, name);
      const file = prefixes.has(name.split('.')[0]!) ? headerIn<Header>(path) : undefined;
      if (!file && name !== INDEX) tryOr(() => rmSync(path), undefined);
      return file ? [{ ...file.header, path, bodyAt: file.bodyAt, size: file.size, usedIn: -1 }] : [];
    });
    for (const file of found.sort((one, other) => one.chunk.from - other.chunk.from)) this.keep(file);
    this.makeRoom(0);
    return found.map(({ chunk }) => chunk);
  }

  /** Keeps these from being evicted until the next call, or a range that does not fit would push out its own rest. */
  protect(chunks: Iterable<Chunk>): void {
    this.turn++;
    for (const chunk of chunks) {
      const file = this.files.get(chunk);
      if (file && this.files.delete(chunk)) this.files.set(chunk, Object.assign(file, { usedIn: this.turn }));
    }
  }

  has(chunk: Chunk): boolean {
    return this.files.has(chunk);
  }

  write(prefix: string, { chunk, layout, bytes }: Built): boolean {
    if (!this.makeRoom(onDisk(bytes.length + BLOCK_BYTES))) return false;
    const header = { chunk, layout, checksum: crc32(bytes) };
    const head = framed(header);
    const path = join(this.options.folder, `${prefix}.${chunk.partition}.${chunk.from}.${chunk.to}`);
    try {
      writeFileSync(path, head, { mode: 0o600 });
      writeFileSync(path, bytes, { flag: 'a' });
      const stats = statSync(path);
      this.keep({
        ...header,
        path,
        bodyAt: head.length,
        size: stats.size,
        checked: versionOf(stats),
        usedIn: this.turn,
      });
      return true;
    } catch {
      tryOr(() => rmSync(path), undefined);
      return false;
    }
  }

  bodyOf(chunk: Chunk): Body | undefined {
    const file = this.files.get(chunk);
    return file && { layout: file.layout, bytes: (at, length) => this.read(file, at, length) ?? this.remove(chunk) };
  }

  remove(chunk: Chunk): undefined {
    const file = this.files.get(chunk);
    if (!file) return;
    this.files.delete(chunk);
    this.bytes -= onDisk(file.size);
    tryOr(() => rmSync(file.path), undefined);
  }

  private keep(file: ChunkFile): void {
    this.files.set(file.chunk, file);
    this.bytes += onDisk(file.size);
  }

  private read(file: ChunkFile, at: number, length: number): Uint8Array | undefined {
    if (this.scratch.length < length) this.scratch = new Uint8Array(length * 2);
    const read = () => readSync(this.descriptorOf(file), this.scratch, 0, length, file.bodyAt + at);
    return tryOr(read, 0) === length ? this.scratch : undefined;
  }

  /** A query reads several sections of one chunk, so its file stays open until the next turn of the event loop. Throws if it is damaged. */
  private descriptorOf(file: ChunkFile): number {
    if (this.open?.file === file) return this.open.fd;
    if (this.open) this.close();
    else setImmediate(() => this.close());
    const fd = openSync(file.path, 'r');
    this.open = { file, fd };
    const version = versionOf(fstatSync(fd));
    if (version !== file.checked && crc32(readFileSync(fd).subarray(file.bodyAt)) !== file.checksum)
      throw new Error('The chunk is damaged.');
    file.checked = version;
    return fd;
  }

  private close(): void {
    if (this.open) closeSync(this.open.fd);
    this.open = undefined;
  }

  private makeRoom(size: number): boolean {
    const { folder, maxBytes } = this.options;
    const { bavail, bsize } = tryOr(() => statfsSync(folder), { bavail: 0, bsize: 0 });
    const limit = Math.min(maxBytes, (bavail * bsize + this.bytes) / 2);
    for (const { chunk, usedIn } of this.files.values()) {
      if (this.bytes + size <= limit || (usedIn === this.turn && this.bytes <= limit)) break;
      this.remove(chunk);
    }
    return this.bytes + size <= limit;
  }
}
