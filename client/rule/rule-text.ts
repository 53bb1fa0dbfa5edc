import { formatCountOf } from '../../shared/format.ts';
import type { Watch } from '../../shared/rule.ts';
import { type Threshold, thresholdsOf } from '../../shared/thresholds.ts';
import { keyText } from '../pipeline/labels.tsx';
import { ownThresholds, type Settings } from './settings.ts';

const MAX_NAMED_KEYS = 3;

export const thresholdText = (threshold: Threshold) => thresholdsOf(threshold).join(', ');

const ownText = (rule: Settings, key: string) => ownThresholds(rule, key)?.join(', ') ?? 'shared';

function watchText(before: Watch | undefined, after: Watch | undefined): string {
  if (!after) return before ? 'watch nothing' : '';
  const { band, deadband = 0, hold = '0s' } = before ?? {};
  const parts = [
    after.band !== band && `watch ${after.band}`,
    after.deadband !== deadband && `deadband ${after.deadband}`,
    after.hold !== hold && `hold ${after.hold}`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** What differs between two rules, given the keys that do. The `brief` form fits a button, and names only new values. */
export function differenceText(before: Settings, after: Settings, keys: string[], form?: 'brief'): string {
  const [was, is] = [thresholdText(before.threshold), thresholdText(after.threshold)];
  const keyChange = (key: string) =>
    form
      ? `${ownText(after, key)} for ${keyText(key)}`
      : `${keyText(key)} ${ownText(before, key)} → ${ownText(after, key)}`;
  const parts = [
    was !== is && (form ? is : `threshold ${was} → ${is}`),
    before.equal !== after.equal && `equal values go ${after.equal === 'high' ? 'up' : 'down'}`,
    ...(keys.length > (form ? 1 : MAX_NAMED_KEYS)
      ? [`thresholds of ${formatCountOf(keys.length, 'key')}`]
      : keys.map(keyChange)),
    watchText(before.watch, after.watch),
  ].filter(Boolean);
  return form && parts.length > 1 ? `${parts[0]} and ${parts.length - 1} more` : parts.join('; ');
}
