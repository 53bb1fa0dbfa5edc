import type { Batch } from '../../model/batch.ts';

/** Readings without times of their own count as this far apart. */
const UNTIMED_STEP_MS = 1000;
/** After this many stray readings in a row, time has started again. */
const RESTART_AFTER_ROWS = 20;
/** A step of more than five years is that of a wrong clock, unless the replay is so fast that it takes a minute. */
const LEAP_MS = 5 * 366 * 86_400_000;
const HARMLESS_WAIT_MS = 60_000;

/** Tells where the next key's rows begin in a file that is grouped by key, as it is until its first key comes back. */
class Groups {
  private first: string | undefined;
  private current: string | undefined;
  private rows = 0;
  private isGrouped = true;

  beginsAt(batch: Batch, row: number): boolean {
    if (!this.isGrouped) return false;
    const key = batch.keyOf(row);
    const rows = this.rows++;
    if (key === this.current) return false;
    this.isGrouped = key !== this.first;
    this.first ??= key;
    this.current = key;
    this.rows = 1;
    return this.isGrouped && rows > 1;
  }
}

/**
 * Lets readings pass as their own times come round, `speed` times as fast as they were taken. A stray reading, which is
 * older than the newest or a leap ahead of it, passes at once.
 */
export class Pace {
  private readonly leapMs: number;
  private groups = new Groups();
  private newest = Number.NaN;
  /** Counted since time last started. */
  private soundRows = 0;
  private strayRows = 0;
  private lastStray = Number.NaN;
  /** When the newest reading was due, on the clock of `performance.now`. */
  private dueAt = Number.NaN;
  /** When the first row that was held back is due. */
  nextDueAt = 0;

  constructor(private readonly speed: number) {
    this.leapMs = Math.max(LEAP_MS, HARMLESS_WAIT_MS * speed);
  }

  /** How many of the batch's rows may pass now. The others must be offered again. */
  admit(batch: Batch, now: number): number {
    if (Number.isNaN(this.dueAt)) this.dueAt = now - UNTIMED_STEP_MS / this.speed;
    for (let row = 0; row < batch.length; row++) {
      const time = batch.time[row]!;
      if (this.disprovesNewest(time)) this.startAt(this.lastStray);
      if (this.isAheadOfNext(batch, row)) continue;
      const dueAt = this.dueAt + this.stepTo(time) / this.speed;
      // Rows with one position cannot be parted.
      if (dueAt > now && (row === 0 || batch.positionOf(row) > batch.positionOf(row - 1))) {
        this.nextDueAt = dueAt;
        return row;
      }
      this.dueAt = dueAt;
      if (!Number.isNaN(time)) this.pass(time, this.groups.beginsAt(batch, row));
    }
    return batch.length;
  }

  restart(): void {
    this.groups = new Groups();
    this.startAt(Number.NaN);
    this.dueAt = Number.NaN;
  }

  private startAt(time: number): void {
    this.newest = time;
    this.soundRows = Number.isNaN(time) ? 0 : 1;
    this.strayRows = 0;
  }

  private isStray(time: number): boolean {
    return time < this.newest || time - this.newest > this.leapMs;
  }

  /** Whether a long step forward is one wrong clock's, since a reading soon after it goes on from before the step. */
  private isAheadOfNext({ time, length }: Batch, row: number): boolean {
    const step = this.stepTo(time[row]!);
    if (step <= HARMLESS_WAIT_MS * this.speed) return false;
    const next = time.subarray(row + 1, Math.min(length, row + RESTART_AFTER_ROWS));
    return next.some((at) => at >= this.newest && at - this.newest < step / 2);
  }

  /** Whether time started from a single reading, and this is the second in a row that disagrees with it. */
  private disprovesNewest(time: number): boolean {
    return this.soundRows === 1 && this.strayRows > 0 && Math.abs(time - this.newest) > this.leapMs;
  }

  private stepTo(time: number): number {
    if (Number.isNaN(this.newest)) return UNTIMED_STEP_MS;
    return Number.isNaN(time) || this.isStray(time) ? 0 : time - this.newest;
  }

  private pass(time: number, beginsGroup: boolean): void {
    if (!this.isStray(time)) {
      this.newest = time;
      this.soundRows++;
      this.strayRows = 0;
    } else if (beginsGroup || ++this.strayRows === RESTART_AFTER_ROWS) this.startAt(time);
    else this.lastStray = time;
  }
}
