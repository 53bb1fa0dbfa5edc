import { type Options, stringify } from 'csv-stringify/sync';
import { SidestreamError } from '../../base/errors.ts';
import { REJECTED } from '../../model/batch.ts';
import type { Window } from '../cache/window.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { WindowEpisodes } from './preview.ts';
import { Replay } from './replay.ts';

const ROWS_IN_A_PART = 500;

const OPTIONS: Options = {
  escape_formulas: true,
  // Some spreadsheets split at these too, which would start a cell in the middle of a text.
  quoted_match: /[;\t]/,
  cast: { number: (value) => ({ value: Number.isNaN(value) ? '' : String(value), escape_formulas: false }) },
};

type Row = (string | number | null)[];

function* csvParts(header: string[], rows: Iterable<Row>): Generator<string> {
  let part: Row[] = [header];
  for (const row of rows) {
    if (part.push(row) < ROWS_IN_A_PART) continue;
    yield stringify(part, OPTIONS);
    part = [];
  }
  yield stringify(part, OPTIONS);
}

/** Null for NaN. */
const isoTime = (epochMs: number): string | null => new Date(epochMs).toJSON();

/** `name` is a band or `rejected`. */
export function readingsCsv(window: Window, history: HistorySnapshot, name: string): Generator<string> {
  const { bands } = currentRule(history);
  const band = name === 'rejected' ? REJECTED : bands.indexOf(name);
  if (band < 0) {
    const message = `No band is called ${name}. Choose one of ${bands.join(', ')} or rejected.`;
    throw new SidestreamError('usage', 'band_missing', message);
  }
  const replay = Replay.of(window, history);
  function* rows(): Generator<Row> {
    for (let row = replay.band.indexOf(band); row >= 0; row = replay.band.indexOf(band, row + 1)) {
      const { chunk, row: own } = window.sourceOf(row);
      const read = [window.keys.textOf(window.key[row]!), isoTime(window.time[row]!), window.value[row]!];
      const origin = [chunk.partition, chunk.position[own]!, replay.revisionOf(row)];
      yield [...(band === REJECTED ? [null, null, null] : read), name, ...origin, chunk.textOf(own).toString()];
    }
  }
  return csvParts(['key', 'time', 'value', 'band', 'partition', 'offset', 'revision', 'record'], rows());
}

export function episodesCsv(window: Window, episodes: WindowEpisodes, pipeline: string): Generator<string> {
  const timeOf = (place: number) => (window.covered.timed ? isoTime(place) : null);
  function* rows(): Generator<Row> {
    for (const number of episodes.inOrder()) {
      const { key, band, start, end, durationMs, extreme, open, id } = episodes.describe(pipeline, number);
      const state = open ? 'open' : 'closed';
      yield [key, band, timeOf(start), open ? null : timeOf(end), durationMs / 1000, extreme, state, id];
    }
  }
  return csvParts(['key', 'band', 'start', 'end', 'duration_s', 'extreme', 'state', 'id'], rows());
}
