// Passes over a file's bytes that read no rows.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { ascii, ByteWriter } from '../../base/bytes.ts';
import type { Line } from '../../model/source.ts';
import { type FileText, versionOf } from './text.ts';

const { CARRIAGE_RETURN, LINE_FEED } = ascii;

const BLOCK_BYTES = 1024 * 1024;

async function* blocksOf(text: FileText, from: number, to: number, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const block = new ByteWriter(Math.min(BLOCK_BYTES, Math.max(0, to - from)));
  for (let at = from; at < to; at += BLOCK_BYTES) {
    if (at > from) await nextTurn(undefined, { signal });
    block.size = 0;
    text.append(block, at, Math.min(BLOCK_BYTES, to - at));
    yield block.written();
  }
}

/** Extends `before`, the CRC-32 of the bytes up to `from`, to those up to `to`. */
export async function checksumOf(text: FileText, from: number, to: number, before: number, signal?: AbortSignal) {
  let checksum = before;
  for await (const block of blocksOf(text, from, to, signal)) checksum = crc32(block, checksum);
  return checksum;
}

/** A file that was written has changed, unless it `mayGrow` and still begins with the same bytes. */
export async function recheck(text: FileText, earlier: string | undefined, mayGrow: boolean) {
  const [version, size] = [versionOf(text.stat()), text.size()];
  const was: { version?: string; size?: number; checksum?: number } = JSON.parse(earlier ?? '{}');
  if (was.version === version) return { version: earlier!, isIntact: true };
  if (!mayGrow) return { version: JSON.stringify({ version }), isIntact: false };
  const known = Math.min(size, was.size ?? 0);
  const ofKnown = await checksumOf(text, 0, known, 0);
  const checksum = await checksumOf(text, known, size, ofKnown);
  return { version: JSON.stringify({ version, size, checksum }), isIntact: ofKnown === was.checksum };
}

/** The line number of each of the ascending `positions`, counted on from a `known` line. */
export async function linesAt(text: FileText, positions: number[], known: Line = { position: 0, number: 1 }) {
  const top = new ByteWriter();
  text.append(top, 0, BLOCK_BYTES);
  const ending = top.written().includes(LINE_FEED) ? LINE_FEED : CARRIAGE_RETURN;
  const lines: number[] = [];
  let { number, position: blockAt } = known;
  for await (const block of blocksOf(text, blockAt, positions.at(-1)!)) {
    for (let at = block.indexOf(ending); at >= 0; at = block.indexOf(ending, at + 1), number++)
      while (positions[lines.length]! <= blockAt + at) lines.push(number);
    blockAt += block.length;
  }
  return positions.map((_, at) => lines[at] ?? number);
}
