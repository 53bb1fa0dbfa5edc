import { grown } from '../../base/typed-arrays.ts';

/** Distinct values in rising order. */
export interface SortedValues {
  values: Float64Array;
  /** How many readings have this value or a lesser one. */
  upTo: Float64Array;
}

export const totalOf = ({ upTo }: SortedValues): number => upTo.at(-1) ?? 0;

const FIRST_CAPACITY = 1024;
const EMPTY = -1;

const number = new Float64Array(1);
const words = new Int32Array(number.buffer);

function hashOf(value: number): number {
  number[0] = value;
  const hash = Math.imul(words[0]! ^ Math.imul(words[1]! ^ (words[1]! >>> 15), 0x85ebca6b), 0x9e3779b1);
  return hash ^ (hash >>> 15);
}

/** Counts how often each value occurs, and numbers the values from 0. A `Map` would box each of them. */
export class ValueCounts {
  size = 0;
  private values = new Float64Array(FIRST_CAPACITY);
  private counts = new Float64Array(FIRST_CAPACITY);
  private slots = new Int32Array(FIRST_CAPACITY * 4).fill(EMPTY);

  /** Takes any number but NaN, and returns its id. */
  add(given: number, count: number): number {
    // Turns -0 into 0.
    const value = given + 0;
    const slot = this.slotOf(value);
    let id = this.slots[slot]!;
    if (id === EMPTY) {
      id = this.slots[slot] = this.size++;
      this.values[id] = value;
      if (this.size === this.values.length) this.grow();
    }
    this.counts[id]! += count;
    return id;
  }

  addAll({ values, upTo }: SortedValues, from = 0, to = values.length): void {
    for (let at = from; at < to; at++) this.add(values[at]!, upTo[at]! - (at > 0 ? upTo[at - 1]! : 0));
  }

  byId(): Float64Array {
    return this.values.subarray(0, this.size);
  }

  /** `rankOf` gives each id's index among the sorted values. */
  sorted(): SortedValues & { rankOf: Int32Array } {
    const values = this.byId().toSorted();
    const upTo = new Float64Array(this.size);
    const rankOf = new Int32Array(this.size);
    for (let rank = 0, total = 0; rank < values.length; rank++) {
      const id = this.slots[this.slotOf(values[rank]!)]!;
      total += this.counts[id]!;
      upTo[rank] = total;
      rankOf[id] = rank;
    }
    return { values, upTo, rankOf };
  }

  private slotOf(value: number): number {
    const { slots, values } = this;
    const mask = slots.length - 1;
    let slot = hashOf(value) & mask;
    while (slots[slot] !== EMPTY && values[slots[slot]!] !== value) slot = (slot + 1) & mask;
    return slot;
  }

  private grow(): void {
    this.values = grown(this.values, this.size * 2);
    this.counts = grown(this.counts, this.size * 2);
    this.slots = new Int32Array(this.size * 8).fill(EMPTY);
    for (let id = 0; id < this.size; id++) this.slots[this.slotOf(this.values[id]!)] = id;
  }
}
