import type { Draft, Rule } from '../../shared/rule.ts';
import type { Preview } from '../../shared/window.ts';
import { withDraft } from '../core/draft.ts';
import { route } from '../core/route.ts';
import { compile } from './compile.ts';
import { WindowEpisodes } from './episodes.ts';
import { totalsOf } from './past.ts';
import type { Window } from './window.ts';

/** Runs a rule over a window with the very functions that a pipeline uses. */
function run(window: Window, rule: Rule, listsEpisodes: boolean) {
  const { length, key, value, keys } = window;
  const compiled = compile(rule, keys);
  const band = window.band.slice();
  route({ length, key, value, band }, compiled);
  return { band, episodes: new WindowEpisodes(window, band, compiled, listsEpisodes) };
}

function outcomeOf(window: Window, rule: Rule) {
  const { band, episodes } = run(window, rule, false);
  return { band, totals: totalsOf(band, rule), episodes: episodes.summary() };
}

function countChanged(one: Uint8Array, other: Uint8Array): number {
  let changed = 0;
  for (let row = 0; row < one.length; row++) changed += +(one[row] !== other[row]);
  return changed;
}

export function preview(window: Window, current: Rule, draft: Draft): Preview {
  const after = outcomeOf(window, withDraft(current, draft));
  const before = window.remember('current', current, () => outcomeOf(window, current));
  return {
    ...after.totals,
    changed: countChanged(before.band, after.band),
    episodes: after.episodes,
    current: { bands: before.totals.bands, episodes: before.episodes },
    covered: window.covered,
  };
}

export const listEpisodes = (window: Window, current: Rule, draft: Draft): WindowEpisodes =>
  run(window, withDraft(current, draft), true).episodes;
