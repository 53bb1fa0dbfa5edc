// Tells a reading that has no value through a fault of its own from one that has none because of its key's previous values.

import type { Batch } from './batch.ts';
import { type Block, compile, type Evaluator, filling } from './expression/evaluate.ts';
import type { Formulas, Leaf } from './formulas.ts';
import { evaluatorOf } from './leaves.ts';
import type { Values } from './values.ts';

/**
 * How far an imagined neighbour lies from a reading: numbers that no data is likely to have. The larger ones outlast
 * rounding, as of a gap to seconds, hours or days, and both signs serve an expression that needs a rise or a fall.
 */
const DISTANCES = [1, 1e4, 1e7, 1e9].flatMap((size) => [size * Math.SQRT1_2, -size * Math.SQRT1_2]);

const indexOf = (leaf: Leaf) => ('index' in leaf ? leaf.index : undefined);

const lacks = (values: Values, keepsText: boolean) =>
  Number.isNaN(values.number[0]) && !(keepsText && values.isTrue(0));

const moved = (input: Evaluator, distance: number): Evaluator =>
  filling((out, block) => {
    out.copyRows(0, input(block), 0, block.length);
    for (let row = 0; row < block.length; row++) out.number[row]! += distance;
  });

/** The value between a reading and a neighbour that differs only in the numbers that `previous` looks at. */
function valueBeside(
  { computed, remembered, value }: Formulas,
  neighbour: 'before' | 'after',
  distance: number,
): Evaluator {
  const columns: Values[] = [];
  const own = (leaf: Leaf): Evaluator => (leaf.kind === 'computed' ? () => columns[leaf.index]! : evaluatorOf(leaf));
  const evaluatorFor = (leaf: Leaf): Evaluator => {
    if (leaf.kind === 'previous') {
      const { of } = remembered[leaf.index]!;
      return neighbour === 'before' ? moved(own(of), -distance) : own(of);
    }
    const differs = remembered.some(({ of }) => of.kind === leaf.kind && indexOf(of) === indexOf(leaf));
    return neighbour === 'after' && differs ? moved(own(leaf), distance) : own(leaf);
  };
  const fields = computed.slice(0, value! + 1).map(({ expression }) => compile(expression, evaluatorFor));
  return (block) => {
    for (const [index, evaluate] of fields.entries()) columns[index] = evaluate(block);
    return columns[value!]!;
  };
}

/**
 * Whether a row would give a value both after some other reading and before one. With `price / previous(price)`,
 * 11 does, whatever came before it, but 0 and a missing price do not. Undefined where the value uses no previous one.
 */
export function usableTestOf(formulas: Formulas): ((batch: Batch, row: number) => boolean) | undefined {
  const { computed, remembered, value } = formulas;
  const used = value === undefined ? [] : computed[value]!.leaves.filter(({ kind }) => kind === 'previous');
  if (used.length === 0) return undefined;
  const sides = (['before', 'after'] as const).map((side) => DISTANCES.map((far) => valueBeside(formulas, side, far)));
  const looked = remembered.filter((_, index) => used.some((leaf) => indexOf(leaf) === index));
  const inputs = looked.map(({ of, keepsText }) => ({ input: evaluatorOf(of), keepsText }));
  return (batch, from) => {
    const block: Block = { batch, from, length: 1 };
    // Far from the reading, an expression may take a branch that hides what the reading lacks.
    const tried = inputs.some(({ input, keepsText }) => lacks(input(block), keepsText)) ? 1 : DISTANCES.length;
    return sides.every((values) => values.some((value, at) => at < tried && !Number.isNaN(value(block).number[0])));
  };
}
