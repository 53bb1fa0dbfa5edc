import { type Options, stringify } from 'csv-stringify/sync';
import type { EpisodeRow } from '../../../shared/window.ts';
import { SidestreamError } from '../../base/errors.ts';
import { REJECTED } from '../../model/batch.ts';
import { DOUBTS } from '../../model/clocks.ts';
import type { CompiledRule } from '../../model/route.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { Originals } from '../originals.ts';
import type { ColumnName, Columns } from '../rows.ts';
import { sentSpansOf } from '../sent.ts';
import type { Window } from '../window.ts';
import { differencesIn } from './differences.ts';
import { ORIGIN_COLUMNS, originOf, reasonOf } from './rejected.ts';
import { Replay } from './replay.ts';

const ROWS_IN_A_PART = 2000;

const OPTIONS: Options = {
  escape_formulas: true,
  // Some spreadsheets split at these too, which would start a cell in the middle of a text.
  quoted_match: /[;\t]/,
  cast: { number: (number) => (Number.isNaN(number) ? '' : String(number)) },
};

type Row = (string | number | null | undefined)[];

const isoTime = (epochMs: number): string | null => new Date(epochMs).toJSON();

function* partsOf<Item>(items: Item[]): Generator<Item[]> {
  for (let at = 0; at < items.length; at += ROWS_IN_A_PART) yield items.slice(at, at + ROWS_IN_A_PART);
}

function rowsInBand({ band, length }: Columns, wanted: number): number[] {
  const rows: number[] = [];
  for (let row = 0; row < length; row++) if (band[row] === wanted) rows.push(row);
  return rows;
}

function readingCells({ keys }: Window, { key, time, value, doubt }: Columns, row: number): Row {
  return [keys.textOf(key[row]!), doubt[row] === DOUBTS.UNREADABLE ? null : isoTime(time[row]!), value[row]!];
}

/** `name` is a band or `rejected`. */
export async function* readingsCsv(window: Window, history: HistorySnapshot, name: string, signal: AbortSignal) {
  const { bands } = currentRule(history);
  const isRejected = name === 'rejected';
  const band = isRejected ? REJECTED : bands.indexOf(name);
  if (band < 0) {
    const message = `No band is called ${name}. Choose one of ${bands.join(', ')} or rejected.`;
    throw new SidestreamError('usage', 'band_missing', message);
  }
  const header = ['key', 'time', 'value', 'band', 'partition', 'offset', 'revision', 'record'];
  yield stringify([isRejected ? [...header, 'reason', 'detail', 'line'] : header], OPTIONS);

  const replay = new Replay(window, history);
  const originals = new Originals(window, signal);
  const names: ColumnName[] = [...ORIGIN_COLUMNS, 'band', ...(isRejected ? [] : (['key', 'value', 'doubt'] as const))];
  const parts = isRejected
    ? window.onlyRejected().inOrder(true, names, signal)
    : window.inOrder(true, names, signal, (rows) => replay.route(rows));
  try {
    for await (const columns of parts) {
      for (const rows of partsOf(rowsInBand(columns, band))) {
        const origins = rows.map((row) => originOf(columns, row));
        if (isRejected) for (const [at, row] of rows.entries()) origins[at]!.reason = reasonOf(columns, row);
        const texts = await originals.fetch(origins);
        const lines = isRejected ? await originals.linesOf(origins) : [];
        const cellsOf = (row: number, at: number): Row => {
          const { partition, position } = origins[at]!;
          const origin = [name, partition, position, replay.revisionAt(partition, position), texts[at]!.text];
          if (isRejected) return [null, null, null, ...origin, reasonOf(columns, row), texts[at]!.detail, lines[at]];
          return [...readingCells(window, columns, row), ...origin];
        };
        yield stringify(rows.map(cellsOf), OPTIONS);
      }
    }
  } finally {
    await originals.close();
  }
}

/** Partition by partition, each in the window's order. */
export async function* differencesCsv(
  window: Window,
  history: HistorySnapshot,
  draft: CompiledRule,
  signal: AbortSignal,
) {
  const { bands } = currentRule(history);
  yield stringify([['key', 'time', 'value', 'was', 'band', 'partition', 'offset', 'revision', 'record']], OPTIONS);
  const comparison = { draft, spansOf: (partition: number) => sentSpansOf(history, partition) };
  const originals = new Originals(window, signal);
  try {
    for await (const { rows, was, changed, replay } of differencesIn(window, history, comparison, signal)) {
      const columns = await rows.load('key', 'time', 'value', 'doubt');
      for (const part of partsOf(changed)) {
        const origins = part.map((row) => originOf(columns, row));
        const texts = await originals.fetch(origins);
        const cellsOf = (row: number, at: number): Row => {
          const { partition, position } = origins[at]!;
          const origin = [partition, position, replay.revisionAt(partition, position), texts[at]!.text];
          return [...readingCells(window, columns, row), bands[was[row]!], bands[columns.band[row]!], ...origin];
        };
        yield stringify(part.map(cellsOf), OPTIONS);
      }
    }
  } finally {
    await originals.close();
  }
}

export async function* episodesCsv(episodes: AsyncIterable<EpisodeRow[]>, isTimed: boolean) {
  const timeOf = (time: number) => (isTimed ? isoTime(time) : null);
  const cellsOf = (row: EpisodeRow): Row => {
    const { key, band, start, end, durationMs, extreme, open, goesOn, id } = row;
    const state = open ? 'open' : goesOn ? 'goes_on' : 'closed';
    const times = [timeOf(start), state === 'closed' ? timeOf(end) : null, durationMs / 1000];
    return [key, band, ...times, extreme, state, id, row.watch, row.severity, row.group];
  };
  yield stringify(
    [['key', 'band', 'start', 'end', 'duration_s', 'extreme', 'state', 'id', 'watch', 'severity', 'group']],
    OPTIONS,
  );
  for await (const some of episodes) for (const part of partsOf(some)) yield stringify(part.map(cellsOf), OPTIONS);
}
