// Apart from the revisions, so that a worker need not load zod.

import { settingsAfter } from '../../shared/draft.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { type Draft, type Rule, ruleSchema } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { InvalidSettings, parseSettings, SidestreamError } from '../base/errors.ts';
import { keysAfter, type Packed } from './packed-keys.ts';
import { ruleMistakes } from './rule-mistakes.ts';

/** The rule that a draft stands for. The draft must have passed `draftSchema`. */
export function withDraft(current: Packed<Rule>, draft: Draft, read: ReadSettings): Packed<Rule> {
  const { keys, keyChanges = {} } = draft;
  const settings = settingsAfter(current, draft);
  const { threshold, bands } = settings;
  if (Array.isArray(current.watch) && draft.watch && !Array.isArray(draft.watch)) {
    const message =
      'The rule has a list of watches, which one watch cannot replace. Send a list, with all that are to stay.';
    throw new SidestreamError('usage', 'invalid_rule', message);
  }
  // What a draft leaves alone does not stand in its way.
  const drafted = { ...(draft.groups || draft.groupChanges ? settings : { bands }), watch: draft.watch ?? undefined };
  const mistakes = ruleMistakes(read, drafted);
  if (mistakes.length > 0) throw new InvalidSettings(mistakes, 'invalid_rule');
  if (thresholdsOf(threshold).length !== bands.length - 1) {
    const message = `The bands (${bands.join(', ')}) cannot change while running: give ${bands.length - 1} threshold(s).`;
    throw new SidestreamError('usage', 'bands_fixed', message);
  }
  // The schema gets only a key that does not fit, since it would take a drag's whole frame to copy 100,000.
  const misfits = [keys ?? {}, keyChanges].flatMap((given) => {
    const key = Object.keys(given).find((each) => thresholdsOf(given[each] ?? threshold).length !== bands.length - 1);
    return key === undefined ? [] : [[key, given[key]]];
  });
  const checked = parseSettings(ruleSchema, { ...settings, keys: Object.fromEntries(misfits) }, 'invalid_rule');
  const packedKeys = keys ? undefined : current.packedKeys;
  return {
    ...checked,
    ...(packedKeys && { packedKeys }),
    keys: keysAfter({ packedKeys, keys: keys ?? current.keys }, keyChanges),
  };
}
