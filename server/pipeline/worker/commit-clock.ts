const COMMIT_INTERVAL_MS = 100;
/** Commits take time from working off a backlog, so while there is one the interval doubles, up to this. */
const LONGEST_INTERVAL_MS = 1000;
/** A commit holds all open episodes of a partition, so very many of them stretch the interval too. */
const EPISODE_BYTES_A_MS = 2000;

/** Says when to commit: soon after any change, at most once in an interval, and never while nothing happens. */
export class CommitClock {
  private intervalMs = COMMIT_INTERVAL_MS / 2;
  private leastIntervalMs = 0;
  private lastStart = Number.NEGATIVE_INFINITY;
  /** When the next commit is due. */
  private dueAt = Number.POSITIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;
  private wake: (() => void) | undefined;

  constructor(private readonly stopped: AbortSignal) {
    stopped.addEventListener('abort', () => this.hurry());
  }

  touch(isBehind: boolean): void {
    if (!isBehind) this.intervalMs = COMMIT_INTERVAL_MS;
    const dueAt = this.lastStart + Math.max(this.intervalMs, this.leastIntervalMs);
    if (dueAt < this.dueAt) this.setDue(dueAt);
  }

  /** Told by each commit as it begins. */
  weigh(episodeBytes: number): void {
    this.leastIntervalMs = Math.min(LONGEST_INTERVAL_MS, episodeBytes / EPISODE_BYTES_A_MS);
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
    this.intervalMs = Math.min(LONGEST_INTERVAL_MS, this.intervalMs * 2);
    return !this.stopped.aborted;
  }

  private setDue(at: number): void {
    this.dueAt = at;
    clearTimeout(this.timer);
    if (this.wake && at !== Number.POSITIVE_INFINITY)
      this.timer = setTimeout(this.wake, Math.max(0, at - performance.now()));
  }
}
