// Finds a division by a previous value that nothing guards.

import type { Formulas, Leaf } from '../formulas.ts';
import type { Expression, Operator } from './parse.ts';

/** Each of these may give a number although one of its operands has none. */
const GUARDS: Operator[] = ['?', '||', '&&'];
const KEEPS_ZERO: Operator[] = ['*', 'abs'];

/** The index in `remembered` of a previous value whose being 0 leaves a computed field without a number. */
export function unguardedDivisor({ computed }: Formulas, field: number): number | undefined {
  // A field that many others use is searched once in each role.
  const searched = new Set<string>();
  const search = (expression: Expression<Leaf>, isDivisor: boolean): number[] => {
    if ('constant' in expression) return [];
    if ('leaf' in expression) {
      const { leaf } = expression;
      if (leaf.kind === 'previous') return isDivisor ? [leaf.index] : [];
      if (leaf.kind !== 'computed' || searched.has(`${leaf.index} ${isDivisor}`)) return [];
      searched.add(`${leaf.index} ${isDivisor}`);
      return search(computed[leaf.index]!.expression, isDivisor);
    }
    const { operator, operands } = expression;
    if (GUARDS.includes(operator)) return [];
    const divides = operator === '/' || operator === '%';
    return operands.flatMap((operand, at) =>
      search(operand, divides ? at === 1 || isDivisor : isDivisor && KEEPS_ZERO.includes(operator)),
    );
  };
  return search(computed[field]!.expression, false)[0];
}
