import { grown } from '../base/typed-arrays.ts';

/**
 * For each id of one key table, the same key's id in the table that last looked it up. A key stays in its partition, so
 * this saves the partition's table a second search for what routing has found.
 */
export class OtherIds {
  /** Pairs of a table's serial number and an id. */
  private pairs = new Int32Array(0);

  reserve(keys: number): this {
    if (keys * 2 > this.pairs.length) this.pairs = grown(this.pairs, keys * 4);
    return this;
  }

  /** Fills some rows of `ids`, with -1 where that table was not the last. It has no branch, so it needs no prefetch. */
  find(serial: number, keys: Int32Array, from: number, to: number, ids: Int32Array): void {
    const { pairs } = this;
    for (let row = from; row < to; row++) {
      const at = keys[row]! * 2;
      ids[row] = pairs[at + 1]! | (0 - +(pairs[at] !== serial));
    }
  }

  note(serial: number, key: number, id: number): void {
    this.pairs[key * 2] = serial;
    this.pairs[key * 2 + 1] = id;
  }
}
