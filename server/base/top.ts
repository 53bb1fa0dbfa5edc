/** Keeps the best few of any number of items, which cost one comparison each once the best are known. */
export class Top<T> {
  private kept: T[] = [];
  /** Nothing that is not better than this is kept any more. */
  worst: T | undefined;

  /** `compare` is as for sorting, with the best first. */
  constructor(
    private readonly count: number,
    private readonly compare: (one: T, other: T) => number,
  ) {}

  add(item: T): void {
    if (this.worst !== undefined && this.compare(item, this.worst) >= 0) return;
    if (this.kept.push(item) >= this.count * 2) this.worst = this.best().at(-1);
  }

  best(): T[] {
    this.kept = this.kept.sort(this.compare).slice(0, this.count);
    return this.kept;
  }
}
