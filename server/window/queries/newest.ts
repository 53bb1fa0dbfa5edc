import { MAX_SHOWN_BYTES, NEWEST_COUNT, type Reading } from '../../../shared/protocol.ts';
import { clamp } from '../../base/arithmetic.ts';
import { Top } from '../../base/top.ts';
import { REJECTED } from '../../model/batch.ts';
import { DOUBTS } from '../../model/clocks.ts';
import { fetchOriginals, type Origin } from '../originals.ts';
import type { Piece } from '../rows.ts';
import type { Window } from '../window.ts';
import type { Replay } from './replay.ts';

type Newest = Origin & Pick<Reading, 'at' | 'key' | 'group' | 'time' | 'value'>;

/** Goes through the pieces from the latest back, and reads only those that could have a newer reading of some band. */
export async function newestOf(
  window: Window,
  replay: Replay,
  counts: Map<Piece, Int32Array>,
  bandCount: number,
  signal: AbortSignal,
) {
  const { from, to, timed } = window.covered;
  const hasGroups = Boolean(window.stores.cache.derived.formulas.group);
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
    const { length, band, time, doubt, value, key, group, position, part } = await rows.load(
      'time',
      'doubt',
      'key',
      'group',
      'position',
      'part',
    );
    for (let row = length - 1; row >= 0; row--) {
      // An odd time must not keep its reading at the top.
      const at = time[row]! > to! ? from! : within(time[row]!);
      if (band[row] === REJECTED || !mayBeNewer(band[row]!, at)) continue;
      tops[band[row]!]!.add({
        partition: rows.piece.chunk.partition,
        position: position[row]!,
        part: part[row]!,
        // The commit time is not kept, so the reading's time on the chart stands in for it.
        at,
        key: window.keys.textOf(key[row]!).slice(0, MAX_SHOWN_BYTES),
        group: (hasGroups && window.keys.textOf(group[row]!).slice(0, MAX_SHOWN_BYTES)) || undefined,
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
