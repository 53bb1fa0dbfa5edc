import type { Draft, Rule } from './rule.ts';

/** All of a rule but the thresholds of its keys, which may be too many to copy. */
export type RuleSettings = Omit<Rule, 'keys'>;

/** What a draft leaves out stays as it is, and a `watch` of null removes the watch. */
export function settingsAfter(rule: RuleSettings, draft: Draft = {}): RuleSettings {
  const { threshold = rule.threshold, equal = rule.equal, watch = rule.watch } = draft;
  return { threshold, bands: rule.bands, equal, watch: watch ?? undefined };
}
