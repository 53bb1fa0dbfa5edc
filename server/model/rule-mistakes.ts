import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Rule } from '../../shared/rule.ts';
import { kindOf, watchesOf } from '../../shared/watch.ts';
import type { Mistake, SettingPath } from '../base/errors.ts';
import { Formulas } from './formulas.ts';
import { inputsOf, watchPathOf } from './watch-inputs.ts';

/** What in a rule cannot work with a pipeline's read settings. */
export function ruleMistakes(read: ReadSettings, rule: Pick<Rule, 'groups' | 'watch' | 'bands'>): Mistake[] {
  const needsGroup = (path: SettingPath, what: string) => ({
    path,
    message: `${what} of groups need the field that names the group. Give read.group (--group)`,
  });
  const mistakes = Object.keys(rule.groups ?? {}).length > 0 ? [needsGroup(['rule', 'groups'], 'Thresholds')] : [];
  for (const [index, watch] of watchesOf(rule).entries()) {
    const kind = kindOf(watch);
    if (kind !== 'band' && typeof watch[kind] === 'object')
      mistakes.push(needsGroup([...watchPathOf(rule, index), kind], 'Limits'));
  }
  const inputs = inputsOf(rule);
  const ofInputs = inputs.length === 0 ? [] : new Formulas({ read, rule, inputs }).mistakes;
  return [...(read.group === undefined ? mistakes : []), ...ofInputs.filter(({ path }) => path[0] === 'rule')];
}
