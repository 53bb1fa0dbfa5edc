const COMMIT_INTERVAL_MS = 100;
/** Commits take time from working off a backlog, so while there is one the interval doubles, up to this. */
const LONGEST_INTERVAL_MS = 1000;
/** A commit holds all open episodes of a partition, so very many of them stretch the interval too. */
const EPISODE_BYTES_A_MS = 2000;
/** So does a slow cluster, which commits without a rest between them would keep slow. */
const INTERVAL_PER_COMMIT_TIME = 3;

/** Says when to commit: soon after any change, at most once in an interval, and never while nothing happens. */
export class CommitClock {
  private intervalMs = COMMIT_INTERVAL_MS / 2;
  private leastIntervalMs = 0;
  private lastTookMs = 0;
  private lastStart = Number.NEGATIVE_INFINITY;
  private hasChanged = false;
  private isUrgent = false;
  private timer: NodeJS.Timeout | undefined;
  private timerDueAt = Number.NaN;
  private wake: (() => void) | undefined;

  constructor(private readonly stopped: AbortSignal) {
    stopped.addEventListener('abort', () => this.commitSoon());
  }

  noteChange(isBehind: boolean): void {
    if (!isBehind) this.intervalMs = COMMIT_INTERVAL_MS;
    this.hasChanged = true;
    this.setTimer();
  }

  /** For what someone is waiting to see, such as a new revision. */
  commitSoon(): void {
    this.isUrgent = true;
    this.setTimer();
  }

  /** Tells what the last commit cost. One slow commit alone changes nothing. */
  noteCost(tookMs: number, episodeBytes: number): void {
    const restedMs = Math.min(tookMs, this.lastTookMs) * INTERVAL_PER_COMMIT_TIME;
    this.leastIntervalMs = Math.min(LONGEST_INTERVAL_MS, Math.max(restedMs, episodeBytes / EPISODE_BYTES_A_MS));
    this.lastTookMs = tookMs;
  }

  /** Resolves when a commit is due, with false once the clock has been stopped. */
  async next(): Promise<boolean> {
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      this.isUrgent ||= this.stopped.aborted;
      this.setTimer();
    });
    clearTimeout(this.timer);
    this.wake = undefined;
    this.timerDueAt = Number.NaN;
    this.hasChanged = this.isUrgent = false;
    this.lastStart = performance.now();
    this.intervalMs = Math.min(LONGEST_INTERVAL_MS, this.intervalMs * 2);
    return !this.stopped.aborted;
  }

  private setTimer(): void {
    if (!this.wake || !(this.hasChanged || this.isUrgent)) return;
    const dueAt = this.isUrgent ? 0 : this.lastStart + Math.max(this.intervalMs, this.leastIntervalMs);
    if (dueAt === this.timerDueAt) return;
    this.timerDueAt = dueAt;
    clearTimeout(this.timer);
    this.timer = setTimeout(this.wake, Math.max(0, dueAt - performance.now()));
  }
}
