// What rotated files have left in a pipeline's `KeyState`, as a worker commits it and as windows take it.

import { shortDigest } from '../base/digest.ts';

const POSITION_BYTES = 8;
/** A writer may go on with a rotated file for good. */
export const MAX_CARRIED_PARTS = 2000;

export interface CarriedPart {
  /** In the present file. It is past 0 for lines that were added to a rotated file after the present one began. */
  position: number;
  /** As `KeyState` encodes them. */
  keys: Uint8Array;
}

export interface Carried {
  id: string;
  /** By position. In shared memory, since each query takes them to the window thread. */
  parts: CarriedPart[];
}

export function carriedPart({ position, keys }: CarriedPart): Uint8Array {
  const bytes = Buffer.concat([Buffer.alloc(POSITION_BYTES), keys]);
  bytes.writeDoubleLE(position);
  return bytes;
}

/** From the parts as they are committed. */
export function carriedOf(texts: string[]): Carried | undefined {
  const kept = texts.filter(Boolean);
  if (kept.length === 0) return undefined;
  const parts = kept.map((text) => {
    const bytes = Buffer.from(new SharedArrayBuffer(Buffer.byteLength(text, 'base64')));
    bytes.write(text, 'base64');
    return { position: bytes.readDoubleLE(), keys: new Uint8Array(bytes.buffer, POSITION_BYTES) };
  });
  const digests = kept.map((text) => shortDigest(text, 16));
  return { id: shortDigest(digests.sort().join(), 16), parts: parts.sort((a, b) => a.position - b.position) };
}

/** Where parts may be missing, since there was room for no more. */
export const uncarriedStretchesOf = ({ parts }: Pick<Carried, 'parts'> = { parts: [] }) =>
  parts.length < MAX_CARRIED_PARTS ? [] : [{ partition: 0, from: parts.at(-1)!.position, to: Number.MAX_SAFE_INTEGER }];
