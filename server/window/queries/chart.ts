import { MAX_SHOWN_BYTES, NEWEST_COUNT, type Reading } from '../../../shared/protocol.ts';
import { thresholdsOf } from '../../../shared/thresholds.ts';
import type { Chart, Series } from '../../../shared/window.ts';
import { clamp } from '../../base/arithmetic.ts';
import { Top } from '../../base/top.ts';
import { REJECTED } from '../../model/batch.ts';
import { DOUBTS } from '../../model/clocks.ts';
import { ownThresholdsOf } from '../../model/packed-keys.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { fetchOriginals, type Origin } from '../originals.ts';
import { type Columns, isWhole, type Piece } from '../rows.ts';
import type { Window } from '../window.ts';
import { countBands, totalsIn } from './preview.ts';
import { Replay } from './replay.ts';
import { ThinnedLine } from './thinned-line.ts';

/** With more keys than this, all are drawn as one, unless they were chosen. */
const MOST_LINES = 12;
/** Bounds the reply: lines × bands × columns. */
const MOST_CELLS = 48_000;

/** The ids of the window's keys, or undefined if there are more than `most`. */
async function fewKeys(window: Window, most: number, signal: AbortSignal): Promise<number[] | undefined> {
  if (window.pieces.some((piece) => isWhole(piece) && piece.chunk.keyCount > most)) return undefined;
  const ids = new Set<number>();
  for await (const { keys } of window.keysByPiece(signal))
    for (const id of keys) if (ids.add(id).size > most) return undefined;
  return [...ids];
}

/** A reading with an odd time is drawn at the nearer end. */
class Lines {
  private readonly lines: ThinnedLine[];
  private readonly lineOf: Uint8Array;
  private readonly columns: number;
  private readonly columnMs: number;
  private readonly from: number;
  private readonly to: number;

  constructor(
    private readonly window: Window,
    private readonly ids: number[] | undefined,
    private readonly bandCount: number,
    asked: number,
  ) {
    const count = ids?.length ?? 1;
    this.columns = Math.min(asked, Math.floor(MOST_CELLS / (count * bandCount)));
    this.lines = Array.from({ length: count }, () => new ThinnedLine(this.columns, bandCount));
    this.lineOf = new Uint8Array(ids ? window.keys.size : 0);
    for (const [line, id] of ids?.entries() ?? []) this.lineOf[id] = line;
    [this.from, this.to] = [window.covered.from ?? 0, window.covered.to ?? 0];
    this.columnMs = (this.to - this.from) / this.columns || 1;
  }

  add({ length, key, band, time, value }: Columns): void {
    const { lines, lineOf, columns, columnMs, from, to } = this;
    const hasKeys = this.ids !== undefined;
    for (let row = 0; row < length; row++) {
      // Neither has a rejected reading a value, nor any in a pipeline that reads none.
      if (Number.isNaN(value[row])) continue;
      const at = clamp(time[row]!, from, to);
      const column = Math.min(columns - 1, ((at - from) / columnMs) | 0);
      lines[hasKeys ? lineOf[key[row]!]! : 0]!.add(column, band[row]!, at, value[row]!);
    }
  }

  series(): Series[] {
    const { ids, window, columnMs } = this;
    const seriesOf = (line: ThinnedLine, index: number) =>
      Array.from({ length: this.bandCount }, (_, band): Series => {
        return {
          key: ids ? window.keys.textOf(ids[index]!) : null,
          band,
          runs: line.runsOf(band, columnMs, ids !== undefined),
        };
      });
    return this.lines.flatMap(seriesOf).filter(({ runs }) => runs.length > 0);
  }
}

/** A revision's step is where it first routed a reading. A chart of one key shows that key's own thresholds. */
function stepsOf(window: Window, history: HistorySnapshot, firstTimes: Map<number, number>, soleKey?: string) {
  const steps: Chart['steps'] = [];
  for (const [revision, at] of [...firstTimes].sort(([one], [other]) => other - one)) {
    if (at > (steps[0]?.at ?? at)) continue;
    const rule = history.revisions[revision - 1]!;
    const own = soleKey === undefined ? undefined : ownThresholdsOf(rule, soleKey);
    steps.unshift({ at, revision, thresholds: Array.from(own ?? thresholdsOf(rule.threshold)) });
  }
  if (steps[0]) steps[0].at = window.covered.from!;
  return steps;
}

type Newest = Origin & Pick<Reading, 'at' | 'key' | 'time' | 'value'>;

/** Goes through the pieces from the latest back, and reads only those that could have a newer reading of some band. */
async function newestOf(
  window: Window,
  replay: Replay,
  counts: Map<Piece, Int32Array>,
  bandCount: number,
  signal: AbortSignal,
) {
  const { from, to, timed } = window.covered;
  const within = (time: number) => clamp(time, from!, to!);
  const latestOf = ({ summary, chunk, timeBefore }: Piece) =>
    within(timed ? Math.max(chunk.latest, chunk.leading > 0 ? timeBefore : chunk.latest) : summary.latest);
  const order = window.filter.isReversed ? -1 : 1;
  const newestFirst = (one: Newest, other: Newest) =>
    other.at - one.at ||
    other.partition - one.partition ||
    order * (other.position - one.position || other.part - one.part);
  const tops = Array.from({ length: bandCount }, () => new Top(NEWEST_COUNT, newestFirst));
  const mayBeNewer = (band: number, at: number) => at >= (tops[band]!.worst?.at ?? at);
  function* pieces() {
    for (const piece of window.pieces.toSorted((one, other) => latestOf(other) - latestOf(one)))
      if (tops.some((_, band) => counts.get(piece)![band]! > 0 && mayBeNewer(band, latestOf(piece)))) yield piece;
  }

  for await (const rows of window.scan(signal, pieces())) {
    await replay.route(rows);
    const { length, band, time, doubt, value, key, position, part } = await rows.load(
      'time',
      'doubt',
      'key',
      'position',
      'part',
    );
    for (let row = length - 1; row >= 0; row--) {
      const at = within(time[row]!);
      if (band[row] === REJECTED || !mayBeNewer(band[row]!, at)) continue;
      tops[band[row]!]!.add({
        partition: rows.piece.chunk.partition,
        position: position[row]!,
        part: part[row]!,
        // The commit time is not kept, so the reading's time on the chart stands in for it.
        at,
        key: window.keys.textOf(key[row]!).slice(0, MAX_SHOWN_BYTES),
        time: doubt[row] === DOUBTS.UNREADABLE ? null : time[row]!,
        value: value[row]!,
      });
    }
  }
  const newest = tops.map((top) => top.best());
  const originals = await fetchOriginals(window, newest.flat(), signal, MAX_SHOWN_BYTES);
  const readingOf = ({ position, part: _part, ...reading }: Newest): Reading => {
    const { text, size } = originals.shift()!;
    return { ...reading, offset: position, revision: replay.revisionAt(reading.partition, position), text, size };
  };
  return newest.map((readings) => readings.map(readingOf));
}

export async function chart(
  window: Window,
  history: HistorySnapshot,
  { columns, only }: { columns: number; only?: string[] },
  signal: AbortSignal,
): Promise<Chart> {
  const replay = new Replay(window, history);
  const rule = currentRule(history);
  const ids = await fewKeys(window, Math.max(MOST_LINES, only?.length ?? 0), signal);
  const lines = new Lines(window, ids, rule.bands.length, columns);
  const counts = new Map<Piece, Int32Array>();
  /** By revision, over the first reading that it routed in each partition. */
  const firstTimes = new Map<number, number>();
  let last = { partition: -1, revision: 0 };
  for await (const rows of window.scan(signal)) {
    const { partition } = rows.piece.chunk;
    const judged = await replay.route(rows);
    const loaded = await (ids ? rows.load('time', 'key') : rows.load('time'));
    lines.add(loaded);
    counts.set(rows.piece, countBands(loaded.band, loaded.length));
    for (const { revision, start } of judged) {
      if (partition === last.partition && revision === last.revision) continue;
      last = { partition, revision };
      const at = Math.max(window.covered.from!, loaded.time[start]!);
      firstTimes.set(revision, Math.min(at, firstTimes.get(revision) ?? window.covered.to!));
    }
  }
  const findNewest = () => newestOf(window, replay, counts, rule.bands.length, signal);
  return {
    series: lines.series(),
    steps: stepsOf(window, history, firstTimes, ids?.length === 1 ? window.keys.textOf(ids[0]!) : undefined),
    totals: totalsIn([...counts.values()], rule),
    newest: await window.remember(
      'newest',
      replay.version,
      findNewest,
      (bands) => bands.flat().length * MAX_SHOWN_BYTES,
    ),
    covered: window.covered,
  };
}
