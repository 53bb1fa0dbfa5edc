// Evaluates an expression a column at a time. Each operation has a column of its own, one block long.

import type { Batch } from '../batch.ts';
import { VALUE_MARKS, type Value, Values } from '../values.ts';
import type { Arithmetic, Comparison, Expression, Operator } from './parse.ts';

const { BOOLEAN } = VALUE_MARKS;

/** Short enough for the columns of an expression to stay in the processor's cache. */
export const BLOCK_ROWS = 512;

/** At most `BLOCK_ROWS` rows of a batch. */
export interface Block {
  batch: Batch;
  from: number;
  length: number;
}

/** The result counts from the block's first row, and is valid until the next call. May append to the batch's data. */
export type Evaluator = (block: Block) => Values;

/** Makes an evaluator of a function that fills its column. */
export function filling(fill: (out: Values, block: Block) => void): Evaluator {
  const out = new Values(BLOCK_ROWS);
  return (block) => {
    fill(out, block);
    return out;
  };
}

/** Gives some fixed values as a column, whose texts it puts into each batch once. */
export function placed(list: readonly Value[]): (batch: Batch) => Values {
  const values = new Values(list.length);
  let last: { batch: Batch; filling: number } | undefined;
  return (batch) => {
    if (last?.batch !== batch || last.filling !== batch.filling) {
      for (const [index, value] of list.entries()) values.write(index, value, batch.data);
      last = { batch, filling: batch.filling };
    }
    return values;
  };
}

function constant(value: Value): Evaluator {
  const place = placed([value]);
  return filling((out, { batch, length }) => {
    const { number, start, end } = place(batch);
    out.number.fill(number[0]!, 0, length);
    out.start.fill(start[0]!, 0, length);
    out.end.fill(end[0]!, 0, length);
  });
}

/** Halves go away from zero. Going through 15 digits makes 1.005 the half that it was written as. */
function round(number: number, places: number): number {
  const scale = 10 ** Math.trunc(places);
  const scaled = Math.abs(number) * scale;
  const isNearHalf = scale !== 1 && scaled < 1e14 && Math.abs((scaled % 1) - 0.5) < 0.01;
  return (Math.sign(number) * Math.round(isNearHalf ? Number(scaled.toPrecision(15)) : scaled)) / scale;
}

function calculate(operator: Arithmetic, left: Float64Array, right: Float64Array, out: Float64Array, length: number) {
  for (let row = 0; row < length; row++) {
    const one = left[row]!;
    const other = right[row]!;
    let result: number;
    if (operator === '*') result = one * other;
    else if (operator === '-') result = one - other;
    else if (operator === '+') result = one + other;
    else if (operator === '/') result = one / other;
    else if (operator === 'abs') result = Math.abs(one);
    else if (operator === 'min') result = Math.min(one, other);
    else if (operator === 'max') result = Math.max(one, other);
    else if (operator === '%') result = one % other;
    else result = round(one, other);
    // Turns an infinite result into NaN, and leaves any other.
    out[row] = result + (result - result);
  }
}

/** Negative, zero or positive, as the first text comes before, equals or follows the other. */
function compareTexts(bytes: Uint8Array, start: number, end: number, otherStart: number, otherEnd: number): number {
  for (; start < end && otherStart < otherEnd; start++, otherStart++)
    if (bytes[start] !== bytes[otherStart]) return bytes[start]! - bytes[otherStart]!;
  return end - start - (otherEnd - otherStart);
}

function isEqual(bytes: Uint8Array, left: Values, right: Values, row: number): boolean {
  const start = left.start[row]!;
  const otherStart = right.start[row]!;
  if (start < 0 || otherStart < 0) return left.number[row] === right.number[row];
  return compareTexts(bytes, start, left.end[row]!, otherStart, right.end[row]!) === 0;
}

/** An empty text is something beside a text, and missing beside a number. */
function areBothThere(left: Values, right: Values, row: number): boolean {
  if (left.start[row]! >= 0 && right.start[row]! >= 0) return true;
  return (left.isTrue(row) || left.number[row] === 0) && (right.isTrue(row) || right.number[row] === 0);
}

/** NaN unless both are numbers, or both are texts that are neither numbers nor empty. */
function orderOf(bytes: Uint8Array, left: Values, right: Values, row: number): number {
  const one = left.number[row]!;
  const other = right.number[row]!;
  if (!Number.isNaN(one) || !Number.isNaN(other) || !left.isTrue(row) || !right.isTrue(row)) return one - other;
  return compareTexts(bytes, left.start[row]!, left.end[row]!, right.start[row]!, right.end[row]!);
}

function compare(
  operator: Comparison,
  bytes: Uint8Array,
  left: Values,
  right: Values,
  out: Float64Array,
  length: number,
) {
  for (let row = 0; row < length; row++) {
    if (operator === '==') out[row] = +isEqual(bytes, left, right, row);
    else if (operator === '!=') out[row] = +(areBothThere(left, right, row) && !isEqual(bytes, left, right, row));
    else {
      const order = orderOf(bytes, left, right, row);
      out[row] = +(operator === '>'
        ? order > 0
        : operator === '<'
          ? order < 0
          : operator === '>='
            ? order >= 0
            : order <= 0);
    }
  }
}

/** Makes a row's number or boolean the text that it is written as, and a missing value the empty text. */
export function makeText(values: Values, row: number, { data }: Batch): void {
  if (values.start[row]! >= 0) return;
  values.write(row, String(values.valueAt(row, data) ?? ''), data);
}

function startsWith(batch: Batch, text: Values, prefix: Values, row: number, pair: Values): boolean {
  pair.copy(0, text, row);
  pair.copy(1, prefix, row);
  const { number, start, end } = pair;
  if ((start[0]! < 0 && Number.isNaN(number[0])) || (start[1]! < 0 && Number.isNaN(number[1]))) return false;
  makeText(pair, 0, batch);
  makeText(pair, 1, batch);
  const stop = Math.min(end[0]!, start[0]! + end[1]! - start[1]!);
  return compareTexts(batch.data.bytes, start[0]!, stop, start[1]!, end[1]!) === 0;
}

function testing(fill: (out: Float64Array, block: Block) => void): Evaluator {
  const out = new Values(BLOCK_ROWS);
  out.start.fill(BOOLEAN);
  return (block) => {
    fill(out.number, block);
    return out;
  };
}

function choosing(test: Evaluator, ifTrue: Evaluator | undefined, ifFalse: Evaluator | undefined): Evaluator {
  return filling((out, block) => {
    const tested = test(block);
    const one = ifTrue?.(block) ?? tested;
    const other = ifFalse?.(block) ?? tested;
    for (let row = 0; row < block.length; row++) out.copy(row, tested.isTrue(row) ? one : other, row);
  });
}

function operation(operator: Operator, operands: Evaluator[]): Evaluator {
  const [first, second = constant(0), third] = operands as [Evaluator, ...Evaluator[]];
  switch (operator) {
    case '?':
      return choosing(first, second, third);
    case '&&':
      return choosing(first, second, undefined);
    case '||':
      return choosing(first, undefined, second);
    case '!':
      return testing((out, block) => {
        const values = first(block);
        for (let row = 0; row < block.length; row++) out[row] = +!values.isTrue(row);
      });
    case 'in':
      return testing((out, block) => {
        const values = first(block);
        out.fill(0, 0, block.length);
        for (let index = 1; index < operands.length; index++) {
          const item = operands[index]!(block);
          const { bytes } = block.batch.data;
          for (let row = 0; row < block.length; row++) if (isEqual(bytes, values, item, row)) out[row] = 1;
        }
      });
    case 'startsWith': {
      const pair = new Values(2);
      return testing((out, block) => {
        const [text, prefix] = [first(block), second(block)];
        for (let row = 0; row < block.length; row++) out[row] = +startsWith(block.batch, text, prefix, row, pair);
      });
    }
    case '==':
    case '!=':
    case '<':
    case '<=':
    case '>':
    case '>=':
      return testing((out, block) => {
        const [left, right] = [first(block), second(block)];
        compare(operator, block.batch.data.bytes, left, right, out, block.length);
      });
    default:
      if (third) return operands.reduce((result, next) => operation(operator, [result, next]));
      return filling((out, block) =>
        calculate(operator, first(block).number, second(block).number, out.number, block.length),
      );
  }
}

export function compile<Leaf>(expression: Expression<Leaf>, evaluatorOf: (leaf: Leaf) => Evaluator): Evaluator {
  if ('constant' in expression) return constant(expression.constant);
  if ('leaf' in expression) return evaluatorOf(expression.leaf);
  return operation(
    expression.operator,
    expression.operands.map((operand) => compile(operand, evaluatorOf)),
  );
}
