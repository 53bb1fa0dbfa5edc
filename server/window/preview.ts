import type { Draft, Rule } from '../../shared/rule.ts';
import type { Totals } from '../../shared/status.ts';
import type { Preview } from '../../shared/window.ts';
import { REJECTED } from '../model/batch.ts';
import { totalsOf } from '../model/checkpoint.ts';
import { withDraft } from '../model/revisions.ts';
import { route } from '../model/route.ts';
import { WindowEpisodes } from './episodes.ts';
import { compile } from './replay.ts';
import type { Window } from './window.ts';

/** Runs a rule over a window with the very functions that a pipeline uses. */
function run(window: Window, rule: Rule) {
  const { length, key, value, keys } = window;
  const compiled = compile(rule, keys);
  const band = window.band.slice();
  route({ length, key, value, band }, compiled);
  return { band, episodes: (listed: boolean) => new WindowEpisodes(window, band, compiled, listed) };
}

function countChanged(one: Uint8Array, other: Uint8Array): number {
  let changed = 0;
  for (let row = 0; row < one.length; row++) changed += +(one[row] !== other[row]);
  return changed;
}

export function preview(window: Window, current: Rule, draft: Draft & { countsOnly?: boolean }): Preview {
  const after = run(window, withDraft(current, draft));
  const before = window.remember('current', current, () => {
    const { band, episodes } = run(window, current);
    return { band, outcome: { bands: countBands(band, current).bands, episodes: episodes(false).summary() } };
  });
  return {
    ...countBands(after.band, current),
    changed: countChanged(before.band, after.band),
    episodes: draft.countsOnly ? null : after.episodes(false).summary(),
    current: before.outcome,
    covered: window.covered,
  };
}

export const listEpisodes = (window: Window, current: Rule, draft: Draft): WindowEpisodes =>
  run(window, withDraft(current, draft)).episodes(true);

export function countBands(band: Uint8Array, { bands }: Rule): Totals {
  const counts = new Int32Array(REJECTED + 1);
  for (let row = 0; row < band.length; row++) counts[band[row]!]!++;
  return totalsOf(bands, counts, counts[REJECTED]!);
}
