// Evaluates the inputs of watches on a batch.

import type { Batch } from '../batch.ts';
import { earlyMsOf, fillStamps } from '../clocks.ts';
import { Conditions } from '../conditions.ts';
import { BLOCK_ROWS, type Block, compile, type Evaluator, filling } from '../expression/evaluate.ts';
import type { Expression } from '../expression/parse.ts';
import type { Formulas, Leaf } from '../formulas.ts';
import { evaluatorOf } from '../leaves.ts';
import { LACKING } from './inputs.ts';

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
          const { time } = batch;
          fillStamps(batch, from, from + length, out, at);
          for (let row = 0; row < length; row++) out[at + row] = earlyMsOf(time[from + row]!, out[at + row]!);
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
