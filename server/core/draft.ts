import { type Draft, type KeyChanges, MAX_KEY_THRESHOLDS, type Rule, ruleSchema } from '../../shared/rule.ts';
import { ownKeyCount, thresholdsOf, withKeyChanges } from '../../shared/rule-parts.ts';
import { SidestreamError } from './errors.ts';

const invalid = (message: string) => new SidestreamError('usage', 'invalid_rule', message);

const givenKeysOf = (changes: KeyChanges) =>
  Object.fromEntries(Object.entries(changes).filter(([, threshold]) => threshold !== null));

/** The rule that a draft stands for. */
export function withDraft(current: Rule, draft: Draft): Rule {
  const { threshold = current.threshold, equal = current.equal, keys, keyChanges = {}, watch = current.watch } = draft;
  const { bands } = current;
  if (thresholdsOf(threshold).length !== bands.length - 1) {
    const message = `The bands (${bands.join(', ')}) cannot change while running: give ${bands.length - 1} threshold(s).`;
    throw new SidestreamError('usage', 'bands_fixed', message);
  }
  // The current keys are known to be sound, and checking 100,000 of them again would make a drag stutter.
  const given = { threshold, bands, equal, keys: { ...keys, ...givenKeysOf(keyChanges) }, watch: watch ?? undefined };
  const { data, error } = ruleSchema.safeParse(given);
  if (error) throw invalid(`${error.issues[0]!.path.join('.')}: ${error.issues[0]!.message}.`);
  const rule = { ...data, keys: withKeyChanges(keys ?? current.keys, keyChanges) };
  if (ownKeyCount(rule) > MAX_KEY_THRESHOLDS) throw invalid(`keyChanges: At most ${MAX_KEY_THRESHOLDS} keys in all.`);
  return rule;
}
