import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import { ascii } from '../base/bytes.ts';
import { REJECTED } from './batch.ts';
import { type Block, type Evaluator, filling } from './expression/evaluate.ts';
import type { Leaf } from './formulas.ts';
import type { Values } from './values.ts';

const { isDigit, ZERO } = ascii;
const LATE = REJECT_REASONS.indexOf('late');

function copyBlock(out: Values, values: Values, { from, length }: Block): void {
  for (let row = 0; row < length; row++) out.copy(row, values, from + row);
}

/** A key is text, and a number too if it is all digits. */
function copyKeys(out: Values, { batch: { data, keyStart, keyEnd }, from, length }: Block): void {
  const { bytes } = data;
  for (let row = 0; row < length; row++) {
    const start = keyStart[from + row]!;
    const end = keyEnd[from + row]!;
    let number = start < end ? 0 : Number.NaN;
    for (let at = start; at < end && number >= 0; at++)
      number = isDigit(bytes[at]!) ? number * 10 + bytes[at]! - ZERO : Number.NaN;
    out.set(row, Number.isFinite(number) ? number : Number.NaN, start, end);
  }
}

/** For the leaves that are columns of a batch. The others are their user's to give. */
export function evaluatorOf(leaf: Leaf): Evaluator {
  switch (leaf.kind) {
    case 'field':
      return filling((out, block) => copyBlock(out, block.batch.fields[leaf.index]!, block));
    case 'computed':
      return filling((out, block) => copyBlock(out, block.batch.computed[leaf.index]!, block));
    case 'key':
      return filling(copyKeys);
    case 'time':
      return filling(({ number }, { batch, from, length }) => {
        for (let row = 0; row < length; row++) number[row] = batch.timeOf(from + row);
      });
    default:
      return filling(({ number }, { batch: { band, reason, value }, from, length }) => {
        for (let row = from; row < from + length; row++)
          number[row - from] = band[row] !== REJECTED || reason[row] === LATE ? value[row]! : Number.NaN;
      });
  }
}
