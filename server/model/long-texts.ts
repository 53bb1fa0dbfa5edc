// Bounds what is remembered of a text, so that a key's state stays small and a long text still equals only itself.

import type { ByteWriter } from '../base/bytes.ts';
import { shortDigest } from '../base/digest.ts';
import type { Values } from './values.ts';

const KEPT_BYTES = 256;
const DIGEST_LENGTH = 22;

export const isLong = ({ start, end }: Values, row: number): boolean =>
  start[row]! >= 0 && end[row]! - start[row]! > KEPT_BYTES;

/** Replaces a long text by its beginning and a digest of the whole, which together are long too. */
export function shorten(values: Values, row: number, data: ByteWriter): void {
  const text = data.bytes.subarray(values.start[row], values.end[row]);
  const start = data.size;
  data.writeText(`${text.toString('utf8', 0, KEPT_BYTES).replace(/\uFFFD$/, '')}…${shortDigest(text, DIGEST_LENGTH)}`);
  values.set(row, values.number[row]!, start, data.size);
}

export function hasSameText(one: Values, other: Values, row: number, { bytes }: ByteWriter): boolean {
  return bytes.compare(bytes, one.start[row], one.end[row], other.start[row], other.end[row]) === 0;
}
