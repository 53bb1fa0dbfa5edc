// Counts by band: as a draft rule would split a window, and as it was split.

import { type Draft, draftSchema, type Rule } from '../../../shared/rule.ts';
import type { Preview, WindowTotals } from '../../../shared/window.ts';
import { REJECTED } from '../../model/batch.ts';
import { totalsOf } from '../../model/checkpoint.ts';
import { withDraft } from '../../model/draft.ts';
import { type CompiledRule, route } from '../../model/route.ts';
import { totalOf } from '../cache/value-counts.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Window } from '../window.ts';
import { countEpisodes } from './episodes.ts';
import { compile, Replay } from './replay.ts';
import { countBefore, mergedValues, valuesByPiece } from './values.ts';

const BANDS = REJECTED + 1;

/** How many readings go from each band under one rule to each band under another. */
class Moves {
  readonly counts = new Float64Array(BANDS * BANDS);

  sum(bandCount: number, isCounted: (before: number, after: number) => boolean): number {
    let sum = 0;
    for (let before = 0; before < bandCount; before++)
      for (let after = 0; after < bandCount; after++)
        if (isCounted(before, after)) sum += this.counts[before * BANDS + after]!;
    return sum;
  }

  addRows(before: Uint8Array, after: Uint8Array, length: number): void {
    const { counts } = this;
    for (let row = 0; row < length; row++) counts[before[row]! * BANDS + after[row]!]!++;
  }
}

/** Where no key has thresholds of its own, each band is a stretch of the sorted values, and no row need be read. */
async function movesByValues(window: Window, rules: [CompiledRule, CompiledRule], signal: AbortSignal): Promise<Moves> {
  const bandCount = rules[0].thresholdCount + 1;
  const edges = rules.map(() => new Float64Array(bandCount + 1)) as [Float64Array, Float64Array];
  const merged = await mergedValues(window, signal);
  for await (const list of merged ? [merged] : valuesByPiece(window, signal)) {
    for (const [at, rule] of rules.entries()) {
      for (let band = 1; band < bandCount; band++)
        edges[at]![band]! += countBefore(list, (value) => rule.bandOf(0, value) >= band);
      edges[at]![bandCount]! += totalOf(list);
    }
  }
  const moves = new Moves();
  const [before, after] = edges;
  for (let from = 0; from < bandCount; from++) {
    for (let to = 0; to < bandCount; to++) {
      const overlap = Math.min(before[from + 1]!, after[to + 1]!) - Math.max(before[from]!, after[to]!);
      moves.counts[from * BANDS + to] = Math.max(0, overlap);
    }
  }
  // A pipeline without a rule may read no value.
  moves.counts[0]! += window.summary.length - window.summary.rejected - before[bandCount]!;
  return moves;
}

async function movesByRows(window: Window, [current, draft]: [CompiledRule, CompiledRule], signal: AbortSignal) {
  const moves = new Moves();
  let before = new Uint8Array(0);
  for await (const rows of window.scan(signal)) {
    const columns = await rows.load('key', 'value', 'band');
    const { length, key, value, band } = columns;
    if (before.length < band.length) before = new Uint8Array(band.length);
    before.set(band);
    route({ length, key, value, band: before }, current);
    route({ length, key, value, band }, draft);
    moves.addRows(before, band, length);
  }
  return moves;
}

export async function preview(
  window: Window,
  current: Rule,
  draft: Draft & { countsOnly?: boolean },
  signal: AbortSignal,
): Promise<Preview> {
  const rules: [CompiledRule, CompiledRule] = [
    compile(current, window.keys),
    compile(withDraft(current, draft), window.keys),
  ];
  const moves = await (rules.some(({ hasKeys }) => hasKeys) ? movesByRows : movesByValues)(window, rules, signal);
  const totalsBy = (side: 0 | 1) => {
    const counts = current.bands.map((_, band) => moves.sum(current.bands.length, (...bands) => bands[side] === band));
    return totalsOf(current.bands, counts, window.summary.rejected);
  };
  const episodesNow = await window.remember('episodes', current, () => countEpisodes(window, rules[0], signal));
  const isSame = Object.keys(draftSchema.shape).every((setting) => !(setting in draft));
  return {
    ...totalsBy(1),
    changed: moves.sum(current.bands.length, (before, after) => before !== after),
    episodes: draft.countsOnly ? null : isSame ? episodesNow : await countEpisodes(window, rules[1], signal),
    current: { bands: totalsBy(0).bands, episodes: episodesNow },
    covered: window.covered,
  };
}

/** By band, with the rejected readings after them. */
export function countBands(band: Uint8Array, length: number): Int32Array {
  const counts = new Int32Array(BANDS);
  for (let row = 0; row < length; row++) counts[band[row]!]!++;
  return counts;
}

export const totalsIn = (counts: Int32Array[], { bands }: Rule) => {
  const sumOf = (band: number) => counts.reduce((sum, each) => sum + each[band]!, 0);
  return totalsOf(
    bands,
    bands.map((_, band) => sumOf(band)),
    sumOf(REJECTED),
  );
};

export async function sentTotals(window: Window, history: HistorySnapshot, signal: AbortSignal): Promise<WindowTotals> {
  const replay = new Replay(window, history);
  const counts: Int32Array[] = [];
  for await (const rows of window.scan(signal)) {
    await replay.route(rows);
    const { band, length } = await rows.load();
    counts.push(countBands(band, length));
  }
  return { ...totalsIn(counts, currentRule(history)), covered: window.covered };
}
