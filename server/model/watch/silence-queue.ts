import { type EpisodeTable, NONE } from './table.ts';

/** In place of a neighbour: the slot is not in the queue. */
const UNLISTED = -2;

/** The episodes of `silent` that do not count yet, longest silent first. */
export class SilenceQueue {
  first = NONE;
  size = 0;
  private last = NONE;

  constructor(private readonly table: EpisodeTable) {}

  get slots(): number[] {
    const slots: number[] = [];
    for (let slot = this.first; slot !== NONE; slot = this.table.later[slot]!) slots.push(slot);
    return slots;
  }

  /** Replaces what it holds. Any other open slot must be unlisted already. */
  fill(slots: number[]): void {
    const { heardAt, position } = this.table;
    [this.first, this.last, this.size] = [NONE, NONE, 0];
    for (const slot of slots.sort((a, b) => heardAt[a]! - heardAt[b]! || position[a]! - position[b]!))
      this.append(slot);
  }

  clear(): void {
    this.fill([]);
    this.table.forEachOpen((slot) => {
      this.table.earlier[slot] = UNLISTED;
    });
  }

  append(slot: number): void {
    const { earlier, later } = this.table;
    earlier[slot] = this.last;
    later[slot] = NONE;
    if (this.last === NONE) this.first = slot;
    else later[this.last] = slot;
    this.last = slot;
    this.size++;
  }

  remove(slot: number): void {
    const { earlier, later } = this.table;
    const before = earlier[slot]!;
    const after = later[slot]!;
    if (before === UNLISTED) return;
    if (before === NONE) this.first = after;
    else later[before] = after;
    if (after === NONE) this.last = before;
    else earlier[after] = before;
    earlier[slot] = UNLISTED;
    this.size--;
  }
}
