// Tells a reading that has no value through a fault of its own from one that has none because of its key's previous values.

import type { Batch } from './batch.ts';
import { compile, type Evaluator, filling } from './expression/evaluate.ts';
import type { Formulas, Leaf } from './formulas.ts';
import { evaluatorOf } from './leaves.ts';
import type { Values } from './values.ts';

/** How far the imagined neighbour lies from a reading. Any number would do that no data is likely to have. */
const DISTANCE = Math.SQRT1_2;

const indexOf = (leaf: Leaf) => ('index' in leaf ? leaf.index : undefined);

const moved = (input: Evaluator): Evaluator =>
  filling((out, block) => {
    out.copyRows(0, input(block), 0, block.length);
    for (let row = 0; row < block.length; row++) out.number[row]! += DISTANCE;
  });

/** The value between a reading and a neighbour that differs only in the numbers that `previous` looks at. */
function valueBeside({ computed, remembered, value }: Formulas, neighbour: 'before' | 'after'): Evaluator {
  const columns: Values[] = [];
  const own = (leaf: Leaf): Evaluator => (leaf.kind === 'computed' ? () => columns[leaf.index]! : evaluatorOf(leaf));
  const evaluatorFor = (leaf: Leaf): Evaluator => {
    if (leaf.kind === 'previous') {
      const { of } = remembered[leaf.index]!;
      return neighbour === 'before' ? moved(own(of)) : own(of);
    }
    const differs = remembered.some(({ of }) => of.kind === leaf.kind && indexOf(of) === indexOf(leaf));
    return neighbour === 'after' && differs ? moved(own(leaf)) : own(leaf);
  };
  const fields = computed.slice(0, value! + 1).map(({ expression }) => compile(expression, evaluatorFor));
  return (block) => {
    for (const [index, evaluate] of fields.entries()) columns[index] = evaluate(block);
    return columns[value!]!;
  };
}

/**
 * Whether a row would give a value both after a slightly different reading and before one. With `price / previous(price)`,
 * 11 does, whatever came before it, but 0 and a missing price do not. Undefined where the value uses no previous one.
 */
export function usableTestOf(formulas: Formulas): ((batch: Batch, row: number) => boolean) | undefined {
  const { computed, value } = formulas;
  if (value === undefined || !computed[value]!.leaves.some(({ kind }) => kind === 'previous')) return undefined;
  const values = [valueBeside(formulas, 'before'), valueBeside(formulas, 'after')];
  return (batch, from) => values.every((evaluate) => !Number.isNaN(evaluate({ batch, from, length: 1 }).number[0]));
}
