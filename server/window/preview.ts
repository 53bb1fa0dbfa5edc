import type { Draft, Rule } from '../../shared/rule.ts';
import type { Preview } from '../../shared/window.ts';
import { withDraft } from '../core/draft.ts';
import { CompiledRule, route } from '../core/route.ts';
import { WindowEpisodes } from './episodes.ts';
import { totalsOf } from './past.ts';
import type { Window } from './window.ts';

/** Runs a rule over a window with the very functions that a pipeline uses. */
function tryRule(window: Window, rule: CompiledRule, listsEpisodes = false) {
  const { length, key, value } = window;
  const band = window.band.slice();
  route({ length, key, value, band }, rule);
  return {
    rule,
    band,
    totals: totalsOf(band, rule.rule),
    episodes: new WindowEpisodes(window, band, rule, listsEpisodes),
  };
}

const underCurrent = (window: Window, current: Rule) =>
  window.remember('current', current, () => tryRule(window, new CompiledRule(current, window.keys)));

const compileDraft = (window: Window, current: Rule, draft: Draft) =>
  new CompiledRule(withDraft(current, draft), window.keys);

function countChanged(one: Uint8Array, other: Uint8Array): number {
  let changed = 0;
  for (let row = 0; row < one.length; row++) changed += +(one[row] !== other[row]);
  return changed;
}

export function preview(window: Window, current: Rule, draft: Draft): Preview {
  const after = tryRule(window, compileDraft(window, current, draft));
  const before = underCurrent(window, current);
  return {
    ...after.totals,
    changed: countChanged(before.band, after.band),
    episodes: after.episodes.summary(),
    current: { bands: before.totals.bands, episodes: before.episodes.summary() },
    covered: window.covered,
  };
}

export const listEpisodes = (window: Window, current: Rule, draft: Draft): WindowEpisodes =>
  tryRule(window, compileDraft(window, current, draft), true).episodes;
