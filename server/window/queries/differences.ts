// The readings that a draft sends to another band than they were sent to.
import type { SentSpan } from '../../model/correction.ts';
import type { CompiledRule } from '../../model/route.ts';
import type { HistorySnapshot } from '../history.ts';
import type { Piece, Rows } from '../rows.ts';
import type { Window } from '../window.ts';
import { ORIGIN_COLUMNS } from './rejected.ts';
import { Replay } from './replay.ts';

export interface Comparison {
  draft: CompiledRule;
  /** What was sent. A reading outside of these makes no difference. */
  spansOf(partition: number): SentSpan[];
}

export interface Differences {
  /** With the origins, and with the draft's bands in `band`. */
  rows: Rows;
  /** By row: the band that it was sent to. */
  was: Uint8Array;
  /** The rows in which the two differ. */
  changed: number[];
  replay: Replay;
}

/** Piece by piece, each valid until the next. */
export async function* differencesIn(
  window: Window,
  history: HistorySnapshot,
  { draft, spansOf }: Comparison,
  signal: AbortSignal,
  pieces?: Piece[],
): AsyncGenerator<Differences, void> {
  const replay = new Replay(window, history, (partition) => [
    { offset: 0, revision: 1 },
    ...spansOf(partition).map(({ from, revision }) => ({ offset: from, revision })),
  ]);
  for await (const rows of window.scan(signal, pieces)) {
    await replay.route(rows);
    const { length, band, position } = await rows.load(...ORIGIN_COLUMNS);
    const was = band.slice(0, length);
    await rows.route(draft);
    const spans = spansOf(rows.piece.chunk.partition);
    const [from, to] = [spans[0]?.from ?? 0, spans.at(-1)?.to ?? 0];
    const changed: number[] = [];
    for (let row = 0; row < length; row++)
      if (was[row] !== band[row] && position[row]! >= from && position[row]! < to) changed.push(row);
    yield { rows, was, changed, replay };
  }
}
