import { keyChangesBetween } from './draft.ts';
import { ownValue } from './own-value.ts';
import type { Rule } from './rule.ts';
import { isSameThreshold } from './thresholds.ts';
import { kindOf, severityOf, watchesOf } from './watch.ts';
import type { Watch } from './watch-schema.ts';

const MAX_LISTED = 50;

export interface RuleDifference {
  /** Such as `threshold`, `keys.pump_7` or `watch.humid.hold`. */
  setting: string;
  /** Null where it is not set. */
  from: string | null;
  to: string | null;
}

/** `GET /api/pipelines/NAME/rule/differences`, from the rule that the pipeline was started with to the newest. */
export interface RuleDifferenceList {
  /** The first 50. */
  differences: RuleDifference[];
  total: number;
}

function textOf(value: unknown): string | null {
  if (value === undefined) return null;
  if (typeof value !== 'object') return String(value);
  if (Array.isArray(value)) return value.join(', ');
  return Object.entries(value!)
    .map(([name, each]) => `${name}: ${each}`)
    .sort()
    .join(', ');
}

/** Setting by setting. The order of keys, groups and watches makes no difference. */
export function ruleDifferences(from: Rule, to: Rule): RuleDifferenceList {
  const differences: RuleDifference[] = [];
  let total = 0;
  const compare = (setting: string, before: unknown, after: unknown) => {
    const difference = { setting, from: textOf(before), to: textOf(after) };
    if (difference.from !== difference.to && total++ < MAX_LISTED) differences.push(difference);
  };
  if (!isSameThreshold(from.threshold, to.threshold)) compare('threshold', from.threshold, to.threshold);
  compare('bands', from.bands, to.bands);
  compare('equal', from.equal, to.equal);

  const [watchesBefore, watchesAfter] = [watchesOf(from), watchesOf(to)];
  for (const name of new Set([...watchesBefore, ...watchesAfter].map((watch) => watch.name))) {
    const setting = name === undefined ? 'watch' : `watch.${name}`;
    const [before, after] = [watchesBefore, watchesAfter].map((list) => list.find((watch) => watch.name === name));
    if (before && after) {
      const [one, other] = [before, after].map((watch) => ({ ...watch, severity: severityOf(watch) }));
      for (const part of Object.keys({ ...one, ...other }) as (keyof Watch)[])
        compare(`${setting}.${part}`, one![part], other![part]);
    } else {
      const summaryOf = (watch?: Watch) => watch && `${kindOf(watch)} ${textOf(watch[kindOf(watch)])}`;
      compare(setting, summaryOf(before), summaryOf(after));
    }
  }
  for (const part of ['groups', 'keys'] as const) {
    const [before, after] = [from[part] ?? {}, to[part] ?? {}];
    for (const name of Object.keys(keyChangesBetween(before, after)))
      compare(`${part}.${name}`, ownValue(before, name), ownValue(after, name));
  }
  return { differences, total };
}
