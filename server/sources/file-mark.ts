import { createHash } from 'node:crypto';
import { ByteWriter } from '../core/byte-writer.ts';
import type { FileText } from './file-text.ts';

const EDGE_BYTES = 2048;

const edges = new ByteWriter();

/**
 * Stands for the first `length` bytes of a file, by how they begin and end. It goes by contents and not by inode, so
 * that a file which an editor saved with more lines is still the same, and one rewritten in place is not.
 */
export function markOf(text: FileText, length: number): string {
  const edge = Math.min(EDGE_BYTES, length);
  edges.size = 0;
  text.append(edges, 0, edge);
  text.append(edges, length - edge, edge);
  return `${length}:${createHash('sha256').update(edges.written()).digest('base64url').slice(0, 16)}`;
}

/** Whether the file still starts with what the mark was made from. The empty mark fits every file. */
export const fits = (text: FileText, mark: string): boolean =>
  mark === '' || markOf(text, Number.parseInt(mark, 10) || 0) === mark;
