const COMMIT_INTERVAL_MS = 100;
/** Nobody is waiting for a backlog's records to the millisecond, and commits take time from working it off. */
const BEHIND_INTERVAL_MS = 500;

/** Says when to commit: soon after any change, at most once in an interval, and never while nothing happens. */
export class CommitClock {
  private lastStart = Number.NEGATIVE_INFINITY;
  /** When the next commit is due. */
  private dueAt = Number.POSITIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;
  private wake: (() => void) | undefined;

  constructor(private readonly stopped: AbortSignal) {
    stopped.addEventListener('abort', () => this.hurry());
  }

  touch(isBehind: boolean): void {
    const dueAt = this.lastStart + (isBehind ? BEHIND_INTERVAL_MS : COMMIT_INTERVAL_MS);
    if (dueAt < this.dueAt) this.setDue(dueAt);
  }

  /** For what someone is waiting to see, such as a new revision. */
  hurry(): void {
    this.setDue(Number.NEGATIVE_INFINITY);
  }

  /** Resolves when a commit is due, with false once the clock has been stopped. */
  async next(): Promise<boolean> {
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      this.setDue(this.stopped.aborted ? Number.NEGATIVE_INFINITY : this.dueAt);
    });
    this.wake = undefined;
    this.dueAt = Number.POSITIVE_INFINITY;
    this.lastStart = performance.now();
    return !this.stopped.aborted;
  }

  private setDue(at: number): void {
    this.dueAt = at;
    clearTimeout(this.timer);
    if (this.wake && at !== Number.POSITIVE_INFINITY)
      this.timer = setTimeout(this.wake, Math.max(0, at - performance.now()));
  }
}
