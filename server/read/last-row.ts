import type { Batch } from '../model/batch.ts';

/** Knows which row was looked at last, so that several fields share one parse. */
export class LastRow {
  private batch: Batch | undefined;
  private filling = 0;
  private start = 0;
  private end = 0;

  /** Tells whether this is another row than the last. */
  moveTo(batch: Batch, row: number): boolean {
    const start = batch.start[row]!;
    const end = batch.end[row]!;
    if (batch === this.batch && batch.filling === this.filling && start === this.start && end === this.end)
      return false;
    this.batch = batch;
    this.filling = batch.filling;
    this.start = start;
    this.end = end;
    return true;
  }
}
