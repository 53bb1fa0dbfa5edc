import { MAX_SHOWN_BYTES, NEWEST_COUNT, type Reading } from '../../shared/protocol.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import type { Chart, Series } from '../../shared/window.ts';
import { REJECTED } from '../model/batch.ts';
import { ownThresholdsOf } from '../model/packed-keys.ts';
import { hasValue } from './distribution.ts';
import { countBands } from './preview.ts';
import { currentRule, type HistorySnapshot, Replay } from './replay.ts';
import { ThinnedLine } from './thinning.ts';
import type { Window } from './window.ts';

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

/** A revision's step is where it first judged a reading. A chart of one key shows that key's own thresholds. */
function stepsOf(window: Window, past: HistorySnapshot, replay: Replay, soleKey: string | undefined): Chart['steps'] {
  const numbers = replay.revisionNumbers();
  const steps: Chart['steps'] = [];
  let newest = 0;
  for (let row = 0; row < window.length; row++) {
    if (numbers[row]! <= newest) continue;
    newest = numbers[row]!;
    const at = steps.length > 0 ? Math.max(steps.at(-1)!.at, window.clock[row]!) : window.covered.from!;
    const rule = past.revisions[newest - 1]!;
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
    // When it was committed is not kept, and the place on the chart is the nearest thing.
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

export function chart(window: Window, past: HistorySnapshot, columns: number, chosenKeys: number): Chart {
  const replay = Replay.of(window, past);
  const rule = currentRule(past);
  const ids = fewKeys(window, Math.max(MOST_LINES, chosenKeys));
  return {
    series: seriesOf(window, replay.band, rule.bands.length, ids, columns),
    steps: stepsOf(window, past, replay, ids?.length === 1 ? window.keys.textOf(ids[0]!) : undefined),
    totals: countBands(replay.band, rule),
    newest: newestOf(window, replay, rule.bands.length),
    covered: window.covered,
  };
}
