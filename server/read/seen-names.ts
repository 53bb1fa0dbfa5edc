import { ascii } from '../base/bytes.ts';

const { WORD_BYTES } = ascii;

const SLOT_BITS = 10;
const MULTIPLIER = 0x9e3779b1 | 0;

/** Notices the names of fields that are new, by their hashes. One that another has displaced counts as new again. */
export class SeenNames {
  newNames = 0;
  private readonly hashes = new Int32Array(2 ** SLOT_BITS);

  /** Gives the hash of the name's path. `parent` is that of the object around it. */
  note(view: DataView, start: number, end: number, parent = 0): number {
    let hash = parent + 1;
    for (let at = start; at < end; at += WORD_BYTES) {
      const word = view.getInt32(at, true) << (8 * Math.max(0, at + WORD_BYTES - end));
      hash = Math.imul((hash >>> 15) ^ hash ^ word, MULTIPLIER);
    }
    const slot = hash >>> (32 - SLOT_BITS);
    if (this.hashes[slot] !== hash) this.newNames++;
    this.hashes[slot] = hash;
    return hash;
  }
}
