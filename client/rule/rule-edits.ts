import { formatCountOf } from '../../shared/format.ts';
import type { Draft, Rule, Threshold, Watch } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/rule-parts.ts';

/** The rule that a draft stands for, for display. The server checks it. */
export function ruleWith(rule: Rule, { watch = rule.watch, ...changes }: Draft): Rule {
  return { ...rule, ...changes, watch: watch ?? undefined };
}

/** One of several thresholds replaced, in the form that the rule was written in. */
export const withThreshold = (threshold: Threshold, index: number, value: number): Threshold =>
  Array.isArray(threshold) ? threshold.with(index, value) : value;

export const ownThresholds = ({ keys }: Rule, key: string) =>
  Object.hasOwn(keys, key) ? thresholdsOf(keys[key]!) : undefined;

export const thresholdText = (threshold: Threshold) => thresholdsOf(threshold).join(', ');

const watchText = ({ band, deadband, hold }: Watch) => `watch ${band}, deadband ${deadband}, hold ${hold}`;

/** What differs between two rules, in a few words for each difference. */
export function differences(before: Rule, after: Rule): string[] {
  const found: string[] = [];
  const [was, is] = [thresholdText(before.threshold), thresholdText(after.threshold)];
  if (was !== is) found.push(`threshold ${was} → ${is}`);
  if (before.equal !== after.equal) found.push(`equal values go ${after.equal === 'high' ? 'up' : 'down'}`);

  const own = (rule: Rule, key: string) => ownThresholds(rule, key)?.join(', ') ?? 'shared';
  const keys = Object.keys({ ...before.keys, ...after.keys }).filter((key) => own(before, key) !== own(after, key));
  if (keys.length > 3) found.push(`thresholds of ${formatCountOf(keys.length, 'key')}`);
  else found.push(...keys.map((key) => `${key} ${own(before, key)} → ${own(after, key)}`));

  const [watched, watches] = [before, after].map(({ watch }) => (watch ? watchText(watch) : 'watch nothing'));
  if (watched !== watches) found.push(watches!);
  return found;
}
