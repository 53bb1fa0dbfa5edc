import { createHash } from 'node:crypto';

/** Choices that a seed repeats. */
export class Random {
  private draws = 0;

  constructor(private readonly seed: number | string) {}

  /** A sequence of its own, so that the order in which overlapping faults draw does not matter. */
  fork(name: number | string): Random {
    return new Random(`${this.seed}/${name}`);
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    const draw = createHash('sha1')
      .update(`${this.seed} ${this.draws++}`)
      .digest()
      .readUInt32BE();
    return least + (draw % (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]!;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]!);
  }
}
