// Counts by band: as a draft rule would split a window, and as it was split.

import { type Draft, draftSchema, type Revision, type Rule } from '../../../shared/rule.ts';
import type { MovedKeys, Preview, WindowTotals } from '../../../shared/window.ts';
import { Top } from '../../base/top.ts';
import { grown } from '../../base/typed-arrays.ts';
import { REJECTED } from '../../model/batch.ts';
import { totalsOf } from '../../model/checkpoint.ts';
import { withDraft } from '../../model/draft.ts';
import type { Plan } from '../../model/plan.ts';
import type { CompiledRule } from '../../model/route.ts';
import { totalOf } from '../cache/value-counts.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { solePlaceOf } from '../rows.ts';
import type { Window } from '../window.ts';
import { countEpisodes } from './episodes.ts';
import { byName } from './keys.ts';
import { OutputCounts } from './output-counts.ts';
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

type Rules = [current: CompiledRule, draft: CompiledRule];

/** Where all readings have the same thresholds, each band is a stretch of the sorted values, and no row need be read. */
async function movesByValues(window: Window, rules: Rules, signal: AbortSignal): Promise<Moves> {
  const bandCount = rules[0].thresholdCount + 1;
  const edges = rules.map(() => new Float64Array(bandCount + 1)) as [Float64Array, Float64Array];
  const merged = await mergedValues(window, signal);
  for await (const list of merged ? [merged] : valuesByPiece(window, signal)) {
    for (const [at, rule] of rules.entries()) {
      for (let band = 1; band < bandCount; band++)
        edges[at]![band]! += countBefore(
          list,
          (value) => rule.bandAt(solePlaceOf(rule, window.filter)!, value) >= band,
        );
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

/** Gives each piece's rows with their bands under both rules. */
async function* routedTwice(window: Window, rules: Rules, signal: AbortSignal) {
  let before = new Uint8Array(0);
  for await (const rows of window.scan(signal)) {
    await rows.route(rules[0]);
    const { length, band } = await rows.load();
    if (before.length < band.length) before = new Uint8Array(band.length);
    before.set(band);
    await rows.route(rules[1]);
    yield { rows, length, bands: [before, band] as const };
  }
}

export async function movedKeys(window: Window, rules: Rules, take: number, signal: AbortSignal): Promise<MovedKeys> {
  let changed = new Float64Array(0);
  for await (const {
    rows,
    length,
    bands: [before, after],
  } of routedTwice(window, rules, signal)) {
    const { key } = await rows.load('key');
    if (changed.length < window.keys.size) changed = grown(changed, window.keys.size * 2);
    for (let row = 0; row < length; row++) if (before[row] !== after[row]) changed[key[row]!]!++;
  }
  const top = new Top<number>(
    take,
    (one, other) => changed[other]! - changed[one]! || byName(window.keys.textOf(one), window.keys.textOf(other)),
  );
  const ids = [...changed.keys()].filter((id) => changed[id]! > 0);
  for (const id of ids) top.add(id);
  const rows = top.best().map((id) => ({ key: window.keys.textOf(id), changed: changed[id]! }));
  return { rows, total: ids.length, covered: window.covered };
}

/** What a draft is compared with: the revision that judged the window, if it was asked for by that. */
export const comparedRule = ({ facts: { revision } }: Window, history: HistorySnapshot): Revision =>
  revision === undefined ? currentRule(history) : history.revisions[revision - 1]!;

export function preview(
  window: Window,
  history: HistorySnapshot,
  draft: Draft & { countsOnly?: boolean },
  signal: AbortSignal,
): Promise<Preview> {
  const { plan } = history;
  const [current, compared] = [currentRule(history), comparedRule(window, history)];
  const isSame = compared === current && Object.keys(draftSchema.shape).every((setting) => !(setting in draft));
  const drafted = withDraft(current, draft, plan.read);
  return compareRules(window, plan, compared, drafted, { isSame, countsOnly: draft.countsOnly }, signal);
}

/** Both must have the same number of bands, which get the names that `current` has for them. */
export async function compareRules(
  window: Window,
  plan: Plan,
  current: Revision,
  draft: Rule,
  { isSame, countsOnly }: { isSame?: boolean; countsOnly?: boolean },
  signal: AbortSignal,
): Promise<Preview> {
  const rules: Rules = [compile(current, window.keys), compile(draft, window.keys)];
  const outputs = rules.map(() => new OutputCounts(plan, window.stores.cache.derived)) as [OutputCounts, OutputCounts];
  const readsRows = outputs[0].needsRows || rules.some((rule) => solePlaceOf(rule, window.filter) === undefined);
  const moves = readsRows ? new Moves() : await movesByValues(window, rules, signal);
  for await (const { rows, length, bands } of readsRows ? routedTwice(window, rules, signal) : []) {
    moves.addRows(...bands, length);
    for (const [side, counts] of outputs.entries()) await counts.add(rows, bands[side]!, length);
  }
  const totalsBy = (side: 0 | 1) => {
    const counts = current.bands.map((_, band) => moves.sum(current.bands.length, (...bands) => bands[side] === band));
    return totalsOf(current.bands, counts, window.summary.rejected);
  };
  const episodesBy = (side: 0 | 1) => countEpisodes(window, rules[side], plan, current.revision + side, signal);
  const now = await window.remember('episodes', current, () => episodesBy(0));
  const drafted = countsOnly ? undefined : isSame ? now : await episodesBy(1);
  return {
    ...totalsBy(1),
    changed: moves.sum(current.bands.length, (before, after) => before !== after),
    episodes: drafted?.episodes ?? null,
    byWatch: drafted?.byWatch ?? null,
    ...outputs[1].reply(totalsBy(1), drafted?.events),
    current: {
      bands: totalsBy(0).bands,
      episodes: now.episodes,
      byWatch: now.byWatch,
      ...outputs[0].reply(totalsBy(0), now.events),
    },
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
