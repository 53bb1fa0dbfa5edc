import type { Batch } from '../../model/batch.ts';

/** Readings without times of their own count as this far apart. */
const UNTIMED_STEP_MS = 1000;
/** After this many readings in a row that are older than the newest, time has started again, as for a second key. */
const RESTART_AFTER_ROWS = 20;

/** Lets readings pass as their own times come round, `speed` times as fast as they were taken. */
export class Pace {
  private newest = Number.NaN;
  private rowsBehind = 0;
  /** When the newest reading was due, on the clock of `performance.now`. */
  private dueAt = Number.NaN;
  /** When the first row that was held back is due. */
  nextDueAt = 0;

  constructor(private readonly speed: number) {}

  /** How many of the batch's rows may pass now. The others must be offered again. */
  admit(batch: Batch, now: number): number {
    if (Number.isNaN(this.dueAt)) this.dueAt = now - UNTIMED_STEP_MS / this.speed;
    for (let row = 0; row < batch.length; row++) {
      const time = batch.time[row]!;
      const dueAt = this.dueAt + this.stepTo(time) / this.speed;
      // Rows with one position cannot be parted.
      if (dueAt > now && (row === 0 || batch.positionOf(row) > batch.positionOf(row - 1))) {
        this.nextDueAt = dueAt;
        return row;
      }
      this.dueAt = dueAt;
      if (Number.isNaN(time)) continue;
      this.rowsBehind = time < this.newest ? this.rowsBehind + 1 : 0;
      if (this.rowsBehind % RESTART_AFTER_ROWS === 0) this.newest = time;
    }
    return batch.length;
  }

  restart(): void {
    this.newest = this.dueAt = Number.NaN;
  }

  private stepTo(time: number): number {
    if (Number.isNaN(this.newest)) return UNTIMED_STEP_MS;
    return time > this.newest ? time - this.newest : 0;
  }
}
