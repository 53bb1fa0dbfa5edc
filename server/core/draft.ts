import { type Draft, type Rule, ruleSchema } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/rule-parts.ts';
import { SidestreamError } from './errors.ts';

/** The rule that a draft stands for. */
export function withDraft(current: Rule, draft: Draft): Rule {
  const { threshold = current.threshold, equal = current.equal, keys, watch = current.watch } = draft;
  const { bands } = current;
  if (thresholdsOf(threshold).length !== bands.length - 1) {
    const message = `The bands (${bands.join(', ')}) cannot change while running: give ${bands.length - 1} threshold(s).`;
    throw new SidestreamError('usage', 'bands_fixed', message);
  }
  // The current keys are known to be sound, and checking 100,000 of them again would make a drag stutter.
  const rule = { threshold, bands, equal, keys, watch: watch ?? undefined };
  const { data, error } = ruleSchema.safeParse(rule);
  if (data) return keys ? data : { ...data, keys: current.keys };
  const { path, message } = error.issues[0]!;
  throw new SidestreamError('usage', 'invalid_rule', `${path.join('.')}: ${message}.`);
}
