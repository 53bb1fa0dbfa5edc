import { keyChangesBetween, ownKeyCount, settingsAfter, thresholdOfGroup } from '../../shared/draft.ts';
import type { Draft, Rule } from '../../shared/rule.ts';
import { type Threshold, thresholdsOf } from '../../shared/thresholds.ts';
import { encodedIn, idsIn } from '../watches/watch-draft.ts';

/** Whose thresholds: the shared ones, a group's own or a key's own. A key's `group` is where it inherits from. */
export type Owner =
  { part: 'threshold' } | { part: 'group'; group: string } | { part: 'key'; key: string; group?: string };

export const SHARED: Owner = { part: 'threshold' };

/** The owner of the thresholds that are edited while `group` is shown. */
export const ownerOf = (group: string | null): Owner => (group === null ? SHARED : { part: 'group', group });

/** A part of a rule that can be changed without undoing others' work on the rest. A watch is merged further. */
export type Setting = (Owner & { index: number }) | { part: 'equal' } | { part: 'watch'; id: string };

/** For a watch, its encoded form. Undefined where a key or a group inherits its threshold, or a watch is absent. */
export type Value = number | string | undefined;

/** A rule of the present or the past. */
export interface Settings extends Omit<Rule, 'keys'> {
  keys: { get(key: string): Threshold | null };
}

export function idOf(setting: Setting): string {
  if (setting.part === 'key') return `key ${setting.index} ${setting.key}`;
  if (setting.part === 'group') return `group ${setting.index} ${setting.group}`;
  if (setting.part === 'watch') return `watch ${setting.id}`;
  return setting.part === 'threshold' ? `threshold ${setting.index}` : setting.part;
}

/** One for each threshold. */
export const thresholdSettings = ({ threshold }: Settings, owner: Owner = SHARED): Setting[] =>
  thresholdsOf(threshold).map((_, index) => ({ ...owner, index }));

export function ownThresholds({ threshold, groups = {}, keys }: Settings, owner: Owner): number[] | undefined {
  if (owner.part === 'threshold') return thresholdsOf(threshold);
  const own = owner.part === 'key' ? keys.get(owner.key) : Object.hasOwn(groups, owner.group) && groups[owner.group]!;
  return own === null || own === false ? undefined : thresholdsOf(own);
}

/** Those that hold for a group, or without one the shared ones. */
export const thresholdsIn = (rule: Pick<Rule, 'threshold' | 'groups'>, group: string | null | undefined): number[] =>
  thresholdsOf(thresholdOfGroup(rule, group));

/** Those that hold for an owner with none of its own. */
export const inheritedThresholds = (rule: Pick<Rule, 'threshold' | 'groups'>, owner: Owner): number[] =>
  thresholdsIn(rule, owner.part === 'key' ? owner.group : null);

export const groupCount = ({ groups = {} }: Settings) => ownKeyCount({ keys: groups });

export function valueIn(rule: Settings, setting: Setting): Value {
  switch (setting.part) {
    case 'threshold':
    case 'group':
    case 'key':
      return ownThresholds(rule, setting)?.[setting.index];
    case 'equal':
      return rule.equal;
    case 'watch':
      return encodedIn(rule, setting.id);
  }
}

export const changedGroups = (before: Settings, after: Settings): string[] =>
  Object.keys(keyChangesBetween(before.groups ?? {}, after.groups ?? {}));

export function settingsWith(rule: Settings, draft: Draft): Settings {
  const { keyChanges = {} } = draft;
  const get = (key: string) => (Object.hasOwn(keyChanges, key) ? keyChanges[key]! : rule.keys.get(key));
  return { ...settingsAfter(rule, draft), keys: { get } };
}

/** The settings in which two rules differ. Of the keys, only those given are compared. */
const changedSettings = (before: Settings, after: Settings, keys: string[]): Setting[] =>
  [
    ...thresholdSettings(after),
    { part: 'equal' } as const,
    ...idsIn(before, after).map((id) => ({ part: 'watch', id }) as const),
    ...changedGroups(before, after).flatMap((group) => thresholdSettings(after, { part: 'group', group })),
    ...keys.flatMap((key) => thresholdSettings(after, { part: 'key', key })),
  ].filter((setting) => valueIn(before, setting) !== valueIn(after, setting));

/** The edits that make `after` of `before`. */
export const editsBetween = (before: Settings, after: Settings, keys: string[]): [Setting, Value][] =>
  changedSettings(before, after, keys).map((setting) => [setting, valueIn(after, setting)]);
