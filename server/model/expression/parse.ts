// From the text of an expression to its tree. The library parses JavaScript, of which only a small part is accepted.

import { createRequire } from 'node:module';
import type * as Acorn from 'acorn';
import type { Field } from '../../../shared/read-settings.ts';
import { suggest } from '../../base/nearest.ts';
import { numberOfText } from '../values.ts';

const MAX_LEVELS = 50;

export const ARITHMETIC = ['+', '-', '*', '/', '%', 'abs', 'min', 'max', 'round'] as const;
export const COMPARISONS = ['==', '!=', '<', '<=', '>', '>='] as const;
export type Arithmetic = (typeof ARITHMETIC)[number];
export type Comparison = (typeof COMPARISONS)[number];
export type Operator = Arithmetic | Comparison | '!' | '&&' | '||' | '?' | 'in' | 'startsWith';

export type Expression<Leaf> =
  { constant: number | string | boolean } | { leaf: Leaf } | { operator: Operator; operands: Expression<Leaf>[] };

export interface Name {
  field: Field;
  /** Where it stands in the text, from 0. */
  at: number;
  /** It is written as `field(…)`. */
  isQuoted: boolean;
  /** It stands in `previous(…)`. */
  isPrevious: boolean;
  /** It is an operand of arithmetic. */
  isNumber: boolean;
}

/** The message begins with the place. */
export class ExpressionMistake extends Error {
  constructor(at: number, message: string) {
    super(atCharacter(at, message));
  }
}

export const atCharacter = (at: number, message: string): string => `At character ${at + 1}: ${message}`;

/** The least and the most arguments of each. */
const FUNCTIONS = new Map([
  ['abs', [1, 1]],
  ['min', [2, Number.POSITIVE_INFINITY]],
  ['max', [2, Number.POSITIVE_INFINITY]],
  ['round', [1, 2]],
  ['startsWith', [2, 2]],
  ['field', [1, 1]],
  ['previous', [1, 1]],
]);
const OTHER_SPELLINGS: [RegExp, string][] = [
  [/^and\b/i, 'Write && for and'],
  [/^or\b/i, 'Write || for or'],
  [/^["']/, 'This quote is not closed, or an operator is missing before it'],
  [/^[‘’“”]/, "Write texts in plain quotes, as in 'EUR'"],
  [/^\.\d/, 'Write an element of an array as in items[0]'],
  [/^$/, 'The expression ends too early'],
];
const TOO_DEEP = `An expression is at most ${MAX_LEVELS} levels deep`;
const UNEXPECTED = "This is not expected here. A name with spaces or signs is written as field('T (degC)')";

const isAmong = <Word extends string>(words: readonly Word[], word: string): word is Word =>
  words.includes(word as Word);
const isComparison = (node: Acorn.AnyNode) => node.type === 'BinaryExpression' && /^[<>=!]/.test(node.operator);

let Parser: typeof Acorn.Parser | undefined;

/** Loaded on first use, since most pipelines have no expression. */
function parser(): typeof Acorn.Parser {
  Parser ??= class extends (createRequire(import.meta.url)('acorn') as typeof Acorn).Parser {
    /** So that a field may be called `class` or `new`. */
    keywords = /^(?:true|false|null|in)$/;
  };
  return Parser;
}

function syntaxTreeOf(text: string): Acorn.Expression {
  const unexpected = (at: number) => {
    const rest = text.slice(at).trimStart();
    const advice = OTHER_SPELLINGS.find(([start]) => start.test(rest))?.[1];
    return new ExpressionMistake(text.length - rest.length, advice ?? UNEXPECTED);
  };
  let tree: Acorn.Expression;
  const comments: Acorn.Comment[] = [];
  try {
    tree = parser().parseExpressionAt(text, 0, {
      ecmaVersion: 2020,
      allowReserved: true,
      preserveParens: true,
      onComment: comments,
    });
  } catch (error) {
    const { pos = 0, message } = error as { pos?: number; message: string };
    throw /stack/i.test(message) ? new ExpressionMistake(pos, TOO_DEEP) : unexpected(pos);
  }
  if (comments.length > 0 || text.slice(tree.end).trim() !== '') throw unexpected(comments[0]?.start ?? tree.end);
  return tree;
}

/** Both may throw an `ExpressionMistake`. */
export interface Names<Leaf> {
  leafOf(name: Name): Leaf;
  /** Hears of each text that a name is compared with. */
  checkCompared(leaf: Leaf, text: string, at: number): void;
}

class Translator<Leaf> {
  constructor(private readonly names: Names<Leaf>) {}

  translate(node: Acorn.AnyNode, level: number, isNumber = false): Expression<Leaf> {
    const refuse = (message: string, at = node.start) => new ExpressionMistake(at, message);
    if (level > MAX_LEVELS) throw refuse(TOO_DEEP);
    switch (node.type) {
      case 'ParenthesizedExpression':
        return this.translate(node.expression, level + 1, isNumber);
      case 'Literal':
        return { constant: constantOf(node, isNumber) };
      case 'UnaryExpression':
        if (node.operator === '!') return this.operation('!', [node.argument], level);
        if (node.operator !== '-' && node.operator !== '+') throw refuse(UNEXPECTED);
        return { operator: node.operator, operands: [{ constant: 0 }, this.translate(node.argument, level + 1, true)] };
      case 'ConditionalExpression':
        return this.operation('?', [node.test, node.consequent, node.alternate], level);
      case 'LogicalExpression':
      case 'BinaryExpression':
        return this.binary(node, level);
      case 'AssignmentExpression':
        throw refuse('Write == to compare', node.left.end);
      case 'SequenceExpression':
        throw refuse('A comma is not expected here. Write decimals with a point, as in 0.9', node.expressions[0]!.end);
      case 'CallExpression':
        return this.call(node, level, isNumber);
      default:
        return { leaf: this.names.leafOf({ ...nameOf(node), isPrevious: false, isNumber }) };
    }
  }

  /** Parentheses count for themselves, and a row such as `a + b + c` is one level however long it is. */
  private operation(operator: Operator, nodes: Acorn.AnyNode[], level: number) {
    const levelOf = ({ type }: Acorn.AnyNode) => (/^(?:Unary|Call|Conditional)/.test(type) ? level + 1 : level);
    return {
      operator,
      operands: nodes.map((node) => this.translate(node, levelOf(node), isAmong(ARITHMETIC, operator))),
    };
  }

  private binary({ left, right, operator: written }: Acorn.BinaryExpression | Acorn.LogicalExpression, level: number) {
    const refuse = (message: string) => new ExpressionMistake(left.end, message);
    const operator = written.replace(/^([=!]=)=$/, '$1');
    if (operator === 'in') {
      if (right.type !== 'ArrayExpression' || right.elements.includes(null))
        throw refuse("Write a list after in, as in ['a', 'b']");
      if (left.type === 'UnaryExpression' && left.operator === '!')
        throw refuse('Put the comparison in parentheses, as in !(x in [1, 2])');
      return this.comparison(operator, [left, ...(right.elements as Acorn.AnyNode[])], level);
    }
    if (!isAmong([...ARITHMETIC, ...COMPARISONS, '&&', '||'] as const, operator))
      throw refuse(`There is no operator ${operator}. There are + - * / %, comparisons, && || ! and ? :`);
    if (isAmong(COMPARISONS, operator) && (isComparison(left) || isComparison(right)))
      throw refuse('Join two comparisons with &&, as in 1 < x && x < 5');
    if (operator === '||' && isComparison(left) && right.type === 'Literal' && typeof right.value !== 'boolean')
      throw refuse("This is always true. For one of several, write x in ['a', 'b']");
    return isAmong(COMPARISONS, operator)
      ? this.comparison(operator, [left, right], level)
      : this.operation(operator, [left, right], level);
  }

  private comparison(operator: Operator, nodes: Acorn.AnyNode[], level: number): Expression<Leaf> {
    const comparison = this.operation(operator, nodes, level);
    const [leaf] = comparison.operands.flatMap((operand) => ('leaf' in operand ? [operand.leaf] : []));
    for (const node of nodes)
      if (leaf && node.type === 'Literal' && typeof node.value === 'string')
        this.names.checkCompared(leaf, node.value, node.start);
    return comparison;
  }

  private call(node: Acorn.CallExpression, level: number, isNumber: boolean): Expression<Leaf> {
    const { callee, arguments: given, start } = node;
    const name = callee.type === 'Identifier' ? callee.name : '';
    const [least, most] = FUNCTIONS.get(name) ?? [];
    if (least === undefined)
      throw new ExpressionMistake(start, `There is no such function. ${suggest(name, [...FUNCTIONS.keys()])}`);
    if (given.length < least || given.length > most!) {
      const count = least === most ? least : `${least} or ${most === least + 1 ? most : 'more'}`;
      throw new ExpressionMistake(start, `${name} takes ${count} argument${most === 1 ? '' : 's'}`);
    }
    const isPrevious = name === 'previous';
    if (!isPrevious && name !== 'field') return this.operation(name as Operator, given, level);
    if (isPrevious && /^(?:Binary|Logical|Unary|Conditional|Literal)/.test(given[0]!.type))
      throw new ExpressionMistake(
        given[0]!.start,
        'previous takes a name. Compute this as a field of its own, and give that',
      );
    return { leaf: this.names.leafOf({ ...nameOf(isPrevious ? given[0]! : node), isPrevious, isNumber }) };
  }
}

function constantOf({ value, start, raw }: Acorn.Literal, isNumber: boolean): number | string | boolean {
  const refuse = (message: string) => new ExpressionMistake(start, message);
  if (value === null) throw refuse('There is no null. A field that a record lacks is false, so write !name');
  if (typeof value === 'object' || typeof value === 'bigint' || value === undefined) throw refuse(UNEXPECTED);
  if (typeof value === 'string' && isNumber && Number.isNaN(numberOfText(value)))
    throw refuse("This text is no number, and texts cannot be joined. A field's name has no quotes");
  // JavaScript reads 010 as 8, and rounds a long id.
  if (
    typeof value === 'number' &&
    (/^0\d/.test(raw!) || !Number.isFinite(value) || (/^\d+$/.test(raw!) && !Number.isSafeInteger(value)))
  )
    throw refuse('Put this number in quotes, so that it keeps its digits');
  return value;
}

function nameOf(node: Acorn.AnyNode): Pick<Name, 'field' | 'at' | 'isQuoted'> {
  const at = node.start;
  if (node.type === 'Identifier') return { field: node.name, at, isQuoted: false };
  if (node.type === 'MemberExpression') {
    const { object, property, computed } = node;
    const step = computed ? property.type === 'Literal' && property.value : (property as Acorn.Identifier).name;
    if (typeof step === 'string' || typeof step === 'number') {
      const outer = nameOf(object);
      return { ...outer, field: `${outer.field}.${step}` };
    }
  }
  if (node.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === 'field') {
    const [first, ...others] = node.arguments;
    const field = first?.type === 'Literal' && others.length === 0 && first.value;
    if (field && (typeof field === 'string' || Number.isSafeInteger(field)))
      return { field: field as Field, at, isQuoted: true };
    throw new ExpressionMistake(at, 'field takes a name in quotes, or a column number from 1');
  }
  throw new ExpressionMistake(at, 'A field, a number or a text is expected here');
}

export const parseExpression = <Leaf>(text: string, names: Names<Leaf>): Expression<Leaf> =>
  new Translator(names).translate(syntaxTreeOf(text), 0);
