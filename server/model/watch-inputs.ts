// What watches need to know of a reading beside its key, time, value and band, each as a column of numbers.

import type { Field } from '../../shared/read-settings.ts';
import type { Rule } from '../../shared/rule.ts';
import { watchesOf } from '../../shared/watch.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import type { SettingPath } from '../base/errors.ts';
import type { Batch } from './batch.ts';
import { earlyMsOf } from './clocks.ts';
import { Conditions } from './conditions.ts';
import { BLOCK_ROWS, type Block, compile, type Evaluator, filling } from './expression/evaluate.ts';
import type { Expression } from './expression/parse.ts';
import type { Formulas, Leaf } from './formulas.ts';
import { evaluatorOf } from './leaves.ts';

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

/** True where the record has what an expression tests. Of the sides of `||` or the branches of `?`, one is enough. */
function presenceOf(expression: Expression<Leaf>): Expression<Leaf> {
  if ('constant' in expression) return { constant: true };
  if ('leaf' in expression) return expression;
  const [first, ...others] = expression.operands.map(presenceOf);
  const join = (operator: '&&' | '||', all: Expression<Leaf>[]) =>
    all.reduce((one, other) => ({ operator, operands: [one, other] }));
  if (expression.operator === '?') return join('&&', [first!, join('||', others)]);
  const tested = [first!, ...others].filter((each) => !('constant' in each));
  return tested.length === 0 ? first! : join(expression.operator === '||' ? '||' : '&&', tested);
}

function isPresent(leaf: Leaf): Evaluator {
  const input = leaf.kind === 'field' || leaf.kind === 'computed' ? evaluatorOf(leaf) : undefined;
  return filling(({ number: out }, block) => {
    if (!input) return void out.fill(1, 0, block.length);
    const { number, start, end } = input(block);
    for (let row = 0; row < block.length; row++)
      out[row] = +(!Number.isNaN(number[row]) || (start[row]! >= 0 && end[row]! > start[row]!));
  });
}

type Fill = (block: Block, out: Float64Array, at: number) => void;

/** Evaluates `formulas.inputs` on batches that a reader with its fields has read, and that `Computer` has run on. */
export class InputColumns {
  private readonly fills: Fill[];

  constructor(formulas: Formulas, bands: string[]) {
    const conditions = new Conditions({ conditions: formulas.inputs.map(({ formula }) => formula) }, bands);
    this.fills = formulas.inputs.map(({ kind, formula }, index): Fill => {
      if (!formula) {
        return ({ batch, from, length }, out, at) => {
          for (let row = 0; row < length; row++) out[at + row] = earlyMsOf(batch, from + row);
        };
      }
      if (kind === 'value') {
        const evaluate = compile(formula.expression, evaluatorOf);
        return (block, out, at) => out.set(evaluate(block).number.subarray(0, block.length), at);
      }
      const presence = kind === 'when' && compile(presenceOf(formula.expression), isPresent);
      return (block, out, at) => {
        const { batch, from, length } = block;
        conditions.markBands(index, batch, from, from + length, out, at);
        if (!presence) return;
        const { number } = presence(block);
        for (let row = 0; row < length; row++) if (number[row] === 0) out[at + row] = LACKING;
      };
    });
  }

  /** Fills `out`, from `at` on, with some rows of the input that has this index. */
  fill(index: number, batch: Batch, from: number, to: number, out: Float64Array, at = 0): void {
    for (let start = from; start < to; start += BLOCK_ROWS)
      this.fills[index]!({ batch, from: start, length: Math.min(BLOCK_ROWS, to - start) }, out, at + start - from);
  }
}
