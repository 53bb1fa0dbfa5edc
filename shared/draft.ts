// How a rule is changed. Apart from the schemas, so that the page can use these without loading zod.
import { ownValue } from './own-value.ts';
import type { Draft, KeyChanges, Rule } from './rule.ts';
import { isSameThreshold } from './thresholds.ts';

/** All of a rule but the thresholds of its keys, which may be too many to copy. */
export type RuleSettings = Omit<Rule, 'keys'>;

/** What a draft leaves out stays as it is, and a `watch` of null removes the watch. */
export function settingsAfter(rule: RuleSettings, draft: Draft = {}): RuleSettings {
  const { threshold = rule.threshold, equal = rule.equal, watch = rule.watch } = draft;
  const groups = withKeyChanges(draft.groups ?? rule.groups ?? {}, draft.groupChanges ?? {});
  const grouped = ownKeyCount({ keys: groups }) > 0 && { groups };
  return { threshold, bands: rule.bands, equal, ...grouped, watch: watch ?? undefined };
}

const keyCounts = new WeakMap<KeyChanges, number>();

/** How many keys have thresholds of their own. Remembered, since counting 100,000 takes longer than a frame. */
export function ownKeyCount({ keys }: { keys: KeyChanges }): number {
  if (!keyCounts.has(keys)) keyCounts.set(keys, Object.keys(keys).length);
  return keyCounts.get(keys)!;
}

// A copy of 200,000 keys takes 20 MB, so these two share an object wherever they can, and never change one.

/** What `withKeyChanges` needs to make `after` of `before`. */
export function keyChangesBetween(before: Rule['keys'], after: Rule['keys']): KeyChanges {
  if (before === after) return {};
  if (ownKeyCount({ keys: before }) === 0) return after;
  const removed = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  const changed = Object.keys(after).filter(
    (key) => !Object.hasOwn(before, key) || !isSameThreshold(before[key]!, after[key]!),
  );
  return Object.fromEntries([...removed.map((key) => [key, null]), ...changed.map((key) => [key, after[key]])]);
}

export function withKeyChanges(keys: Rule['keys'], changes: KeyChanges): Rule['keys'] {
  if (ownKeyCount({ keys: changes }) === 0) return keys;
  const removed = Object.keys(changes).filter((key) => changes[key] === null);
  if (removed.length === 0 && ownKeyCount({ keys }) === 0) return changes as Rule['keys'];
  const result = { ...keys, ...changes };
  for (const key of removed) delete result[key];
  return result as Rule['keys'];
}

/** The thresholds of a group's keys, unless they have their own. */
export const thresholdOfGroup = (
  { threshold, groups = {} }: Pick<Rule, 'threshold' | 'groups'>,
  group?: string | null,
) => (group == null ? threshold : (ownValue(groups, group) ?? threshold));
