import { percentileOf } from './distribution.ts';

/** A pause is a gap when it is this many times as long as this percentile of the line's intervals. */
const GAP = { intervals: 5, percentile: 75 };
const SAMPLED_INTERVALS = 1024;

/** What is kept of one band in one column: the time and value of four readings. */
const FIRST = 0;
const LAST = 2;
const MIN = 4;
const MAX = 6;
const CELL_SIZE = 8;

/**
 * One key's readings, or those of all keys, thinned to the least and greatest value of each band in each column of
 * the chart. So every spike survives, and readings may be added in any order.
 */
export class ThinnedLine {
  private readonly cells: Float64Array;
  private readonly intervals = new Float64Array(SAMPLED_INTERVALS);
  private intervalCount = 0;
  private previousTime = Number.NaN;

  constructor(
    private readonly columns: number,
    private readonly bandCount: number,
  ) {
    this.cells = new Float64Array(columns * bandCount * CELL_SIZE).fill(Number.NaN);
  }

  add(column: number, band: number, time: number, value: number): void {
    const { cells } = this;
    const cell = this.cellAt(column, band);
    // Negated, so that they also hold for the NaN of an empty cell.
    if (!(time >= cells[cell + FIRST]!)) this.keep(cell + FIRST, time, value);
    if (!(time < cells[cell + LAST]!)) this.keep(cell + LAST, time, value);
    if (!(value >= cells[cell + MIN + 1]!)) this.keep(cell + MIN, time, value);
    if (!(value <= cells[cell + MAX + 1]!)) this.keep(cell + MAX, time, value);

    const interval = Math.abs(time - this.previousTime);
    if (interval > 0) this.intervals[this.intervalCount++ % SAMPLED_INTERVALS] = interval;
    this.previousTime = time;
  }

  /**
   * A run ends at a gap that is wide enough to see, and where the line goes to another band. The line of all keys is
   * in several bands at once, so there a run ends only at a column without the band.
   */
  runsOf(band: number, columnMs: number, isOneKey: boolean): number[][] {
    const { cells } = this;
    const gapMs = Math.max(columnMs, this.usualInterval() * GAP.intervals);
    const runs: number[][] = [];
    let run: number[] | undefined;
    let previous = { cell: 0, last: Number.NaN };
    const endRun = () => {
      if (run) this.draw(run, previous.cell + LAST);
      run = undefined;
    };

    for (let column = 0; column < this.columns; column++) {
      const [first, last] = this.timesIn(column);
      if (first > last) continue;
      const cell = this.cellAt(column, band);
      const isAbsent = Number.isNaN(cells[cell]);
      const wasInOtherBand = cells[cell + FIRST] !== first || cells[previous.cell + LAST] !== previous.last;
      if (isAbsent || first - previous.last > gapMs || (isOneKey && wasInOtherBand)) endRun();
      previous = { cell, last };
      if (isAbsent) continue;

      if (!run) {
        run = [];
        runs.push(run);
        this.draw(run, cell + FIRST);
      }
      const minIsFirst = cells[cell + MIN]! <= cells[cell + MAX]!;
      this.draw(run, cell + (minIsFirst ? MIN : MAX));
      this.draw(run, cell + (minIsFirst ? MAX : MIN));
    }
    endRun();
    return runs;
  }

  private cellAt(column: number, band: number): number {
    return (column * this.bandCount + band) * CELL_SIZE;
  }

  private keep(at: number, time: number, value: number): void {
    this.cells[at] = time;
    this.cells[at + 1] = value;
  }

  private draw(run: number[], at: number): void {
    const [time, value] = [this.cells[at]!, this.cells[at + 1]!];
    if (run.at(-2) !== time || run.at(-1) !== value) run.push(time, value);
  }

  /** Over all bands. The first lies after the last in an empty column. */
  private timesIn(column: number): [first: number, last: number] {
    let first = Number.POSITIVE_INFINITY;
    let last = Number.NEGATIVE_INFINITY;
    for (let band = 0; band < this.bandCount; band++) {
      const cell = this.cellAt(column, band);
      if (Number.isNaN(this.cells[cell])) continue;
      first = Math.min(first, this.cells[cell + FIRST]!);
      last = Math.max(last, this.cells[cell + LAST]!);
    }
    return [first, last];
  }

  private usualInterval(): number {
    return this.intervalCount > 0
      ? percentileOf(this.intervals.slice(0, this.intervalCount).sort(), GAP.percentile)
      : 0;
  }
}
