/** Keeps events a gap apart on average. After a rest two may come at once, so that a late one holds up no others. */
export class Spacing {
  private dueAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly gapMs: number) {}

  allows(now: number): boolean {
    return now >= this.dueAt;
  }

  note(now: number): void {
    this.dueAt = Math.max(this.dueAt, now - this.gapMs) + this.gapMs;
  }
}
