const COMMIT_INTERVAL_MS = 100;
/** Commits take time from working off a backlog, so while there is one the interval doubles, up to this. */
const LONGEST_INTERVAL_MS = 1000;
/** A commit holds all open episodes of a partition, so very many of them stretch the interval too. */
const EPISODE_BYTES_A_MS = 2000;
/** So does a slow cluster, which commits without a rest between them would keep slow. */
const INTERVAL_PER_COMMIT_TIME = 3;

/** The first whole interval of the wall clock from a time on. Workers commit together so that one frame has them all. */
const alignedFrom = (time: number) =>
  Math.ceil((performance.timeOrigin + time) / COMMIT_INTERVAL_MS) * COMMIT_INTERVAL_MS - performance.timeOrigin;

/** Says when to commit: soon after any change, about once in an interval, and never while nothing happens. */
export class CommitClock {
  private intervalMs = COMMIT_INTERVAL_MS / 2;
  private leastIntervalMs = 0;
  private lastTookMs = 0;
  private lastStart = Number.NEGATIVE_INFINITY;
  /** When the oldest change that waits for a commit was made. */
  private changedAt: number | undefined;
  private isUrgent = false;
  private timer: NodeJS.Timeout | undefined;
  private timerDueAt = Number.NaN;
  private wake: (() => void) | undefined;

  constructor(private readonly stopped: AbortSignal) {
    stopped.addEventListener('abort', () => this.commitSoon());
  }

  noteChange(isBehind: boolean): void {
    if (!isBehind) this.intervalMs = COMMIT_INTERVAL_MS;
    this.changedAt ??= performance.now();
    // After a pause there is no stream of frames to keep in step with.
    this.isUrgent ||= this.changedAt - this.lastStart > 2 * LONGEST_INTERVAL_MS;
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
    this.changedAt = undefined;
    this.isUrgent = false;
    this.lastStart = performance.now();
    this.intervalMs = Math.min(LONGEST_INTERVAL_MS, this.intervalMs * 2);
    return !this.stopped.aborted;
  }

  private setTimer(): void {
    if (!this.wake || (this.changedAt === undefined && !this.isUrgent)) return;
    const earliest = this.lastStart + Math.max(this.intervalMs, this.leastIntervalMs) - COMMIT_INTERVAL_MS / 2;
    const dueAt = this.isUrgent ? 0 : alignedFrom(Math.max(earliest, this.changedAt!));
    if (dueAt === this.timerDueAt) return;
    this.timerDueAt = dueAt;
    clearTimeout(this.timer);
    this.timer = setTimeout(this.wake, Math.max(0, dueAt - performance.now()));
  }
}
