// The compression and the checksum of record batches.

import { createRequire } from 'node:module';
import { gunzipSync } from 'node:zlib';
import { sum } from '../base/arithmetic.ts';
import { SidestreamError, tryOr } from '../base/errors.ts';

// Required, not imported: importing has Node scan each package's large loader for the names that it exports.
const load = createRequire(import.meta.url);
export const { crc32c }: typeof import('@node-rs/crc32') = load('@node-rs/crc32');
const lz4: typeof import('lz4-napi') = load('lz4-napi');
const snappy: typeof import('snappy') = load('snappy');
let zstd: typeof import('@mongodb-js/zstd') | undefined;

/** It has no build for some platforms, on which all else still works. */
function loadZstd() {
  try {
    zstd ??= load('@mongodb-js/zstd');
    return zstd!;
  } catch (cause) {
    const message =
      `The topic has records compressed with zstd, and @mongodb-js/zstd cannot be loaded on this ${process.platform} ${process.arch} machine. ` +
      'Install again with optional dependencies, or run on a platform that it supports; nothing is lost.';
    throw new SidestreamError('fatal', 'codec_missing', message, { cause });
  }
}

export const MAX_INFLATED_BYTES = 128 << 20;

export const Codec = { none: 0, gzip: 1, snappy: 2, lz4: 3, zstd: 4 } as const;

export class TooLargeError extends Error {
  constructor() {
    super(`it inflates to more than ${MAX_INFLATED_BYTES >> 20} MiB`);
  }
}

/** The native codecs take no size limit, so an upper bound is first worked out from each format's headers. */
function refuseAbove(bytes: number): void {
  if (bytes > MAX_INFLATED_BYTES) throw new TooLargeError();
}

function inflateGzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES, chunkSize: 1 << 17 });
  } catch (error) {
    throw error instanceof RangeError ? new TooLargeError() : error;
  }
}

const LZ4_MAGIC = 0x184d2204;
const LZ4_MAX_RATIO = 255;
const LZ4_INDEPENDENT_BLOCKS = 32;
const LZ4_NOT_COMPRESSED = 2 ** 31;

interface Lz4Block {
  /** With the four bytes of its size. */
  block: Buffer;
  /** The most that it inflates to. */
  bound: number;
}

const boundOf = (blocks: Lz4Block[]) => sum(blocks.map(({ bound }) => bound));

function lz4Blocks(bytes: Buffer): Lz4Block[] {
  if (bytes.readUInt32LE(0) !== LZ4_MAGIC) throw new Error('it holds something that is not an lz4 frame');
  const flags = bytes[4]!;
  const maxBlockBytes = 1 << (8 + 2 * ((bytes[5]! >> 4) & 7));
  const [sizeField, dictionaryField, blockChecksum] = [flags & 8, (flags & 1) * 4, (flags & 16) >> 2];
  const blocks = [];
  for (let at = 7 + sizeField + dictionaryField; bytes.readUInt32LE(at) !== 0; ) {
    const size = bytes.readUInt32LE(at) % LZ4_NOT_COMPRESSED;
    const isStored = bytes.readUInt32LE(at) >= LZ4_NOT_COMPRESSED;
    const bound = isStored ? size : Math.min(maxBlockBytes, size * LZ4_MAX_RATIO);
    blocks.push({ block: bytes.subarray(at, at + 4 + size), bound });
    at += 4 + size + blockChecksum;
  }
  return blocks;
}

function inflateLz4Block({ block, bound }: Lz4Block): Buffer {
  const size = block.readUInt32LE();
  if (size >= LZ4_NOT_COMPRESSED) return block.subarray(4);
  // The library takes the room that it may use from the four bytes where a frame has the block's size.
  block.writeUInt32LE(bound);
  try {
    return lz4.uncompressSync(block);
  } finally {
    block.writeUInt32LE(size);
  }
}

/** Block by block where that can be done, since the library's reader of frames copies and allocates far more. */
function inflateLz4(bytes: Buffer): Buffer[] {
  const blocks = lz4Blocks(bytes);
  refuseAbove(boundOf(blocks));
  return bytes[4]! & LZ4_INDEPENDENT_BLOCKS ? blocks.map(inflateLz4Block) : [lz4.decompressFrameSync(bytes)];
}

/** A smaller batch is not worth the call, and a larger one may not wait in memory. */
const ASIDE = { leastBytes: 4096, mostInflatedBytes: 2 << 20 };

/** Inflates on another thread, where that pays. */
export function inflateAside(codec: number, bytes: Buffer): Promise<Buffer[]> | undefined {
  if (codec !== Codec.lz4 || bytes.length < ASIDE.leastBytes) return undefined;
  // Damage is reported when the batch has its turn.
  if (!tryOr(() => boundOf(lz4Blocks(bytes)) <= ASIDE.mostInflatedBytes, false)) return undefined;
  return lz4.decompressFrame(bytes).then((records) => [records]);
}

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_MAX_BLOCK_BYTES = 1 << 17;
const ZSTD_REPEATED_BYTE = 1;

function zstdBound(bytes: Buffer): number {
  let bound = 0;
  for (let at = 0; at < bytes.length; ) {
    if (bytes.readUInt32LE(at) !== ZSTD_MAGIC) throw new Error('it holds something that is not a zstd frame');
    const flags = bytes[at + 4]!;
    const singleSegment = (flags >> 5) & 1;
    const [windowField, dictionaryField] = [1 - singleSegment, [0, 1, 2, 4][flags & 3]!];
    at += 5 + windowField + dictionaryField + [singleSegment, 2, 4, 8][flags >> 6]!;
    for (let isLast = 0; !isLast; bound += ZSTD_MAX_BLOCK_BYTES) {
      const header = bytes.readUIntLE(at, 3);
      isLast = header & 1;
      at += 3 + (((header >> 1) & 3) === ZSTD_REPEATED_BYTE ? 1 : header >> 3);
    }
    const checksumField = flags & 4;
    at += checksumField;
  }
  return bound;
}

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/** Java wraps snappy in chunks; other clients send it raw. */
function snappyChunks(bytes: Buffer): Buffer[] {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return [bytes];
  const chunks = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    chunks.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return chunks;
}

function snappySize(chunk: Buffer): number {
  let size = 0;
  for (let at = 0; at < 5; at++) {
    size += (chunk.readUInt8(at) & 127) * 128 ** at;
    if (chunk[at]! < 128) break;
  }
  return size;
}

/** Gives the records of a batch in one or more pieces, and fails if they are damaged or too large. */
export function inflate(codec: number, bytes: Buffer): Buffer[] | Promise<Buffer[]> {
  switch (codec) {
    case Codec.none:
      return [bytes];
    case Codec.gzip:
      return [inflateGzip(bytes)];
    case Codec.lz4:
      return inflateLz4(bytes);
    case Codec.snappy: {
      const chunks = snappyChunks(bytes);
      refuseAbove(chunks.reduce((size, chunk) => size + snappySize(chunk), 0));
      return chunks.map((chunk) => snappy.uncompressSync(chunk) as Buffer);
    }
    case Codec.zstd:
      refuseAbove(zstdBound(bytes));
      return loadZstd()
        .decompress(bytes)
        .then((records) => [records]);
    default:
      throw new Error(`its codec ${codec} is unknown`);
  }
}

/** The magic number; independent blocks of up to 64 KiB with no checksums, as Java writes them; the header's checksum. */
const LZ4_FRAME_START = Buffer.of(0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, 0x82);
const LZ4_FRAME_END = Buffer.alloc(4);
const LZ4_BLOCK_BYTES = 1 << 16;

/** An LZ4 frame in pieces. The library's own framing takes a fifth longer, and asks readers for 4 MiB buffers. */
export function compressLz4(records: Buffer): Buffer[] {
  const pieces: Buffer[] = [LZ4_FRAME_START];
  for (let at = 0; at < records.length; at += LZ4_BLOCK_BYTES) {
    const plain = records.subarray(at, at + LZ4_BLOCK_BYTES);
    // The library puts the plain size in the four bytes where a frame has the block's size.
    const block = lz4.compressSync(plain);
    const isSmaller = block.length - 4 < plain.length;
    block.writeUInt32LE(isSmaller ? block.length - 4 : plain.length + LZ4_NOT_COMPRESSED);
    pieces.push(...(isSmaller ? [block] : [block.subarray(0, 4), plain]));
  }
  return [...pieces, LZ4_FRAME_END];
}
