import { formatCountOf } from '../../shared/format.ts';
import { type Threshold, thresholdsOf } from '../../shared/thresholds.ts';
import { watchesOf } from '../../shared/watch.ts';
import { groupText, keyText } from '../pipeline/labels.tsx';
import { watchChanges } from '../watches/watch-text.ts';
import { changedGroups, type Owner, ownThresholds, type Settings } from './settings.ts';

const MAX_NAMED = 3;

export const thresholdText = (threshold: Threshold) => thresholdsOf(threshold).join(', ');

export const ownerText = (owner: Exclude<Owner, { part: 'threshold' }>) =>
  owner.part === 'key' ? keyText(owner.key) : `group ${groupText(owner.group)}`;

const ownText = (rule: Settings, owner: Owner) => ownThresholds(rule, owner)?.join(', ') ?? 'shared';

/** What differs between two rules, given the keys that do. The `brief` form fits a button, and names only new values. */
export function differenceText(before: Settings, after: Settings, keys: string[], form?: 'brief'): string {
  const [was, is] = [thresholdText(before.threshold), thresholdText(after.threshold)];
  const ownChanges = (part: 'group' | 'key', names: string[]) => {
    if (names.length > (form ? 1 : MAX_NAMED)) return [`thresholds of ${formatCountOf(names.length, part)}`];
    return names.map((name) => {
      const owner = part === 'key' ? { part, key: name } : { part, group: name };
      return form
        ? `${ownText(after, owner)} for ${(part === 'key' ? keyText : groupText)(name)}`
        : `${ownerText(owner)} ${ownText(before, owner)} → ${ownText(after, owner)}`;
    });
  };
  const watches = watchChanges(watchesOf(before), watchesOf(after), form);
  const parts = [
    was !== is && (form ? is : `threshold ${was} → ${is}`),
    before.equal !== after.equal && `equal values go ${after.equal === 'high' ? 'up' : 'down'}`,
    ...ownChanges('group', changedGroups(before, after)),
    ...ownChanges('key', keys),
    ...watches,
  ].filter(Boolean);
  return form && parts.length > 1
    ? `${parts[0]} and ${parts.length - 1} more`
    : parts.join(watches.length > 0 ? ';\n' : '; ');
}
