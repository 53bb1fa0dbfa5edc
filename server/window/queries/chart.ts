import { MAX_SHOWN_BYTES, NEWEST_COUNT, type Reading } from '../../../shared/protocol.ts';
import { thresholdsOf } from '../../../shared/thresholds.ts';
import type { Chart, Series } from '../../../shared/window.ts';
import { REJECTED } from '../../model/batch.ts';
import { ownThresholdsOf } from '../../model/packed-keys.ts';
import type { Window } from '../cache/window.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { hasValue, percentileOf } from './distribution.ts';
import { countBands } from './preview.ts';
import { Replay } from './replay.ts';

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
class ThinnedLine {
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

/** With more keys than this, all are drawn as one, unless they were chosen. */
const MOST_LINES = 12;
/** Bounds the reply: lines × bands × columns. */
const MOST_CELLS = 48_000;

/** The ids of the window's keys, or undefined if there are more than `most`. */
function fewKeys(window: Window, most: number): number[] | undefined {
  const isSeen = new Uint8Array(window.keys.size);
  const ids: number[] = [];
  for (let row = 0; row < window.length; row++) {
    const id = window.key[row]!;
    if (isSeen[id] || !hasValue(window, row)) continue;
    isSeen[id] = 1;
    if (ids.push(id) > most) return undefined;
  }
  return ids;
}

function seriesOf(window: Window, band: Uint8Array, bandCount: number, ids: number[] | undefined, asked: number) {
  const { length, key, value, clock, covered } = window;
  const names = ids?.map((id) => window.keys.textOf(id)) ?? [null];
  const columns = Math.min(asked, Math.floor(MOST_CELLS / (names.length * bandCount)));
  const lines = names.map(() => new ThinnedLine(columns, bandCount));
  const lineOf = new Uint8Array(window.keys.size);
  for (const [line, id] of ids?.entries() ?? []) lineOf[id] = line;

  const from = covered.from ?? 0;
  const columnMs = (covered.to! - from) / columns || 1;
  for (let row = 0; row < length; row++) {
    if (!hasValue(window, row)) continue;
    const column = Math.min(columns - 1, Math.floor((clock[row]! - from) / columnMs));
    lines[lineOf[key[row]!]!]!.add(column, band[row]!, clock[row]!, value[row]!);
  }
  const seriesOfLine = (line: ThinnedLine, index: number) =>
    Array.from({ length: bandCount }, (_, band): Series => {
      return { key: names[index] ?? null, band, runs: line.runsOf(band, columnMs, ids !== undefined) };
    });
  return lines.flatMap(seriesOfLine).filter(({ runs }) => runs.length > 0);
}

/** A revision's step is where it first routed a reading. A chart of one key shows that key's own thresholds. */
function stepsOf(
  window: Window,
  history: HistorySnapshot,
  replay: Replay,
  soleKey: string | undefined,
): Chart['steps'] {
  const numbers = replay.revisionNumbers();
  const steps: Chart['steps'] = [];
  let newest = 0;
  for (let row = 0; row < window.length; row++) {
    if (numbers[row]! <= newest) continue;
    newest = numbers[row]!;
    const at = steps.length > 0 ? Math.max(steps.at(-1)!.at, window.clock[row]!) : window.covered.from!;
    const rule = history.revisions[newest - 1]!;
    const own = soleKey === undefined ? undefined : ownThresholdsOf(rule, soleKey);
    steps.push({ at, revision: newest, thresholds: Array.from(own ?? thresholdsOf(rule.threshold)) });
  }
  return steps;
}

function readingOf(window: Window, replay: Replay, row: number): Reading {
  const { chunk, row: own } = window.sourceOf(row);
  const text = chunk.textOf(own);
  const time = window.time[row]!;
  return {
    partition: chunk.partition,
    offset: chunk.position[own]!,
    // The commit time is not kept, so the reading's time on the chart stands in for it.
    at: window.clock[row]!,
    revision: replay.revisionOf(row),
    text: text.toString('utf8', 0, MAX_SHOWN_BYTES),
    size: text.length,
    key: window.keys.textOf(window.key[row]!).slice(0, MAX_SHOWN_BYTES),
    time: Number.isNaN(time) ? null : time,
    value: window.value[row]!,
  };
}

function newestOf(window: Window, replay: Replay, bandCount: number): Reading[][] {
  const newest = Array.from({ length: bandCount }, (): Reading[] => []);
  for (let row = window.length - 1, room = bandCount * NEWEST_COUNT; row >= 0 && room > 0; row--) {
    const band = replay.band[row]!;
    if (band === REJECTED || newest[band]!.length === NEWEST_COUNT) continue;
    newest[band]!.push(readingOf(window, replay, row));
    room--;
  }
  return newest;
}

export function chart(window: Window, history: HistorySnapshot, columns: number, chosenKeys: number): Chart {
  const replay = Replay.of(window, history);
  const rule = currentRule(history);
  const ids = fewKeys(window, Math.max(MOST_LINES, chosenKeys));
  return {
    series: seriesOf(window, replay.band, rule.bands.length, ids, columns),
    steps: stepsOf(window, history, replay, ids?.length === 1 ? window.keys.textOf(ids[0]!) : undefined),
    totals: countBands(replay.band, rule),
    newest: newestOf(window, replay, rule.bands.length),
    covered: window.covered,
  };
}
