// What watches need to know of a reading beside its key, time, value and band, each as a column of numbers.

import type { Field } from '../../../shared/read-settings.ts';
import type { Rule } from '../../../shared/rule.ts';
import { watchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import type { SettingPath } from '../../base/errors.ts';

/**
 * `value` is a field's number, or NaN. `when` and `unless` have a bit for each band in which the expression would be
 * true, and `when` is `LACKING` where the record lacks what it tests. `early` is `earlyMsOf`.
 */
export type Input = { name: string; path: SettingPath } & (
  | { kind: 'value'; field: Field }
  | { kind: 'when' | 'unless'; text: string }
  | { kind: 'early' }
);
export const LACKING = -1;

/** An input's name says all that it depends on, beside the read settings. */
export function inputsOfWatch({ value, when, unless, silent }: Watch, bands: string[], path: SettingPath = []) {
  const test = (kind: 'when' | 'unless', text: string | undefined): Input | undefined =>
    text === undefined ? undefined : { kind, text, name: JSON.stringify([kind, text, bands]), path: [...path, kind] };
  const tested: Input | undefined =
    value !== undefined
      ? { kind: 'value', field: value, name: JSON.stringify(['value', value]), path: [...path, 'value'] }
      : silent !== undefined
        ? { kind: 'early', name: 'early', path }
        : test('when', when);
  return { tested, unless: test('unless', unless) };
}

export const watchPathOf = ({ watch }: Pick<Rule, 'watch'>, index: number): SettingPath =>
  Array.isArray(watch) ? ['rule', 'watch', index] : ['rule', 'watch'];

/** Each once, in the order of the watches. */
export function inputsOf(rule: Pick<Rule, 'watch' | 'bands'>): Input[] {
  const all = watchesOf(rule).flatMap((watch, index) => {
    const { tested, unless } = inputsOfWatch(watch, rule.bands, watchPathOf(rule, index));
    return [tested ?? [], unless ?? []].flat();
  });
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index);
}
