import { ascii } from '../../base/ascii.ts';
import { ByteWriter } from '../../base/byte-writer.ts';
import { Batch } from '../../model/batch.ts';
import { CHUNK_BYTES, type FileRows } from './rows.ts';
import type { FileText } from './text.ts';

const { endOfLine } = ascii;

/**
 * A line may start inside a quoted cell or an indented record. Reading from there goes wrong for that one record and
 * then falls into step, so positions are trusted only this far on.
 */
const RUN_UP_BYTES = 1024 * 1024;
const MARGIN = 1.2;

/** The first line start at or after a position, or the top of the file if lines are too long to be of use. */
function lineStartNear(text: FileText, position: number): number {
  const chunk = new ByteWriter();
  text.append(chunk, position, CHUNK_BYTES);
  const lineEnd = endOfLine(chunk.bytes, 0, chunk.size);
  return lineEnd < chunk.size ? position + lineEnd + 1 : 0;
}

/** Where the last whole line ends. */
export function lastLineEnd(text: FileText): number {
  const chunk = new ByteWriter();
  for (let end = text.size(); end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    chunk.size = 0;
    text.append(chunk, start, end - start);
    const last = Math.max(chunk.written().lastIndexOf('\n'), chunk.written().lastIndexOf('\r'));
    if (last >= 0) return start + last + 1;
  }
  return 0;
}

/** The position of the row that lies `readings` rows before `end`, or 0 if there are no more than that. */
export async function positionBefore(rows: FileRows, text: FileText, end: number, readings: number): Promise<number> {
  if (readings <= 0) return end;
  const batch = new Batch();
  await rows.fill(batch, text, 0);
  const bytesPerRow = (batch.next - rows.first) / Math.max(1, batch.length);
  // Only one landmark is kept for each chunk, so memory does not grow with `readings`.
  for (let span = Math.ceil(readings * bytesPerRow * MARGIN) + 1; ; span *= 2) {
    const from = end - span > 2 * RUN_UP_BYTES ? lineStartNear(text, end - span - RUN_UP_BYTES) : 0;
    const landmarks: { position: number; rowsBefore: number }[] = [];
    let count = 0;
    for (let position = from, sawEnd = false; position < end && !sawEnd; position = batch.next) {
      sawEnd = await rows.fill(batch, text, position);
      if (from > 0 && position < from + RUN_UP_BYTES) continue;
      landmarks.push({ position, rowsBefore: count });
      count += rowsBefore(batch, end);
    }
    if (count > readings) {
      const landmark = landmarks.findLast(({ rowsBefore }) => rowsBefore <= count - readings)!;
      await rows.fill(batch, text, landmark.position);
      return batch.positionOf(count - readings - landmark.rowsBefore);
    }
    if (from === 0) return 0;
  }
}

/** How many of a batch's rows start before a position. */
export function rowsBefore(batch: Batch, position: number): number {
  let count = batch.length;
  while (count > 0 && batch.positionOf(count - 1) >= position) count--;
  return count;
}
