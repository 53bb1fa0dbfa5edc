import { type Draft, type Rule, ruleSchema } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/rule-parts.ts';
import { SidestreamError } from './errors.ts';
import { keysAfter, type Packed } from './packed-keys.ts';

/** The rule that a draft stands for. The draft must have passed `draftSchema`. */
export function withDraft(current: Packed<Rule>, draft: Draft): Packed<Rule> {
  const { threshold = current.threshold, equal = current.equal, keys, keyChanges = {}, watch = current.watch } = draft;
  const { bands } = current;
  if (thresholdsOf(threshold).length !== bands.length - 1) {
    const message = `The bands (${bands.join(', ')}) cannot change while running: give ${bands.length - 1} threshold(s).`;
    throw new SidestreamError('usage', 'bands_fixed', message);
  }
  // The schema gets only a key that does not fit, since it would take a drag's whole frame to copy 100,000.
  const misfits = [keys ?? {}, keyChanges].flatMap((given) => {
    const key = Object.keys(given).find((each) => thresholdsOf(given[each] ?? threshold).length !== bands.length - 1);
    return key === undefined ? [] : [[key, given[key]]];
  });
  const given = { threshold, bands, equal, keys: Object.fromEntries(misfits), watch: watch ?? undefined };
  const { data, error } = ruleSchema.safeParse(given);
  if (error)
    throw new SidestreamError(
      'usage',
      'invalid_rule',
      `${error.issues[0]!.path.join('.')}: ${error.issues[0]!.message}.`,
    );
  const packedKeys = keys ? undefined : current.packedKeys;
  return {
    ...data,
    ...(packedKeys && { packedKeys }),
    keys: keysAfter({ packedKeys, keys: keys ?? current.keys }, keyChanges),
  };
}
