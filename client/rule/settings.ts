import type { Rule } from '../../shared/rule.ts';
import { type Threshold, thresholdsOf } from '../../shared/thresholds.ts';

/** The smallest part of a rule that two people can change without undoing each other's work. */
export type Setting =
  | { part: 'threshold'; index: number }
  | { part: 'key'; key: string; index: number }
  | { part: 'band' | 'deadband' | 'hold' | 'equal' };

/** Undefined where a key follows the shared threshold, or nothing is watched. */
export type Value = number | string | undefined;

/** A rule of the present or the past. */
export interface Settings extends Omit<Rule, 'keys'> {
  keys: { get(key: string): Threshold | null };
}

export const WATCH_SETTINGS = [{ part: 'band' }, { part: 'deadband' }, { part: 'hold' }] as const;

export function idOf(setting: Setting): string {
  if (setting.part === 'key') return `key ${setting.index} ${setting.key}`;
  return setting.part === 'threshold' ? `threshold ${setting.index}` : setting.part;
}

/** One for each threshold: the key's own, or without a key the shared ones. */
export const thresholdSettings = ({ threshold }: Settings, key?: string): Setting[] =>
  thresholdsOf(threshold).map((_, index) =>
    key === undefined ? { part: 'threshold', index } : { part: 'key', key, index },
  );

export function ownThresholds({ keys }: Settings, key: string): number[] | undefined {
  const own = keys.get(key);
  return own === null ? undefined : thresholdsOf(own);
}

export function valueIn(rule: Settings, setting: Setting): Value {
  switch (setting.part) {
    case 'threshold':
      return thresholdsOf(rule.threshold)[setting.index];
    case 'key':
      return ownThresholds(rule, setting.key)?.[setting.index];
    case 'equal':
      return rule.equal;
    default:
      return rule.watch?.[setting.part];
  }
}

/** The settings in which two rules differ. Of the keys, only those given are compared. */
export const changedSettings = (before: Settings, after: Settings, keys: string[]): Setting[] =>
  [
    ...thresholdSettings(after),
    { part: 'equal' } as const,
    ...WATCH_SETTINGS,
    ...keys.flatMap((key) => thresholdSettings(after, key)),
  ].filter((setting) => valueIn(before, setting) !== valueIn(after, setting));
