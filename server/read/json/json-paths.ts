import type { Field } from '../../../shared/read.ts';

/** HistorySnapshot this many steps, a dot in a path always separates two names. */
const MAX_STEPS_WITH_DOTTED_NAMES = 6;

/** One step on the way to some wanted fields. */
export class PathStep {
  readonly bytes: Buffer;
  readonly length: number;
  readonly children: PathStep[] = [];
  /** The cells of the fields that end here. */
  readonly cells: number[] = [];
  /** The cells of the fields that end here or further down. */
  readonly allCells: number[] = [];
  /** The scan that last came by, to notice a name that occurs twice. */
  lastScan = 0;

  constructor(
    readonly name: string,
    /** The array element that this step stands for, or NaN. */
    readonly index: number,
  ) {
    this.bytes = Buffer.from(name);
    this.length = this.bytes.length;
  }

  /** A dot may separate two names or be part of one, so `a.b` finds both `{"a":{"b":1}}` and `{"a.b":1}`. */
  add(names: string[], cell: number): void {
    this.allCells.push(cell);
    if (names.length === 0) this.cells.push(cell);
    const longest = names.length > MAX_STEPS_WITH_DOTTED_NAMES ? 1 : names.length;
    for (let length = 1; length <= longest; length++) {
      const name = names.slice(0, length).join('.');
      this.child(name, /^\d+$/.test(name) ? Number(name) : Number.NaN).add(names.slice(length), cell);
    }
  }

  child(name: string, index: number): PathStep {
    const known = this.children.find((child) => child.name === name);
    return known ?? this.children[this.children.push(new PathStep(name, index)) - 1]!;
  }
}

/** Field `n` goes to cell `n`. In a path, array elements count from 0; a field that is a number counts from 1. */
export function pathTree(fields: readonly (Field | undefined)[]): PathStep {
  const root = new PathStep('', Number.NaN);
  fields.forEach((field, cell) => {
    if (typeof field === 'string') root.add(field.split('.'), cell);
    else if (field !== undefined) root.child(String(field), field - 1).add([], cell);
  });
  return root;
}

export const unescapeString = (text: string): string => JSON.parse(`"${text}"`);

export function childNamed({ children }: PathStep, bytes: Buffer, start: number, end: number): PathStep | undefined {
  const length = end - start;
  for (let index = 0; index < children.length; index++) {
    const child = children[index]!;
    if (child.length !== length) continue;
    const name = child.bytes;
    let same = 0;
    while (same < length && name[same] === bytes[start + same]) same++;
    if (same === length) return child;
  }
  return undefined;
}

export function childWithEscapedName(step: PathStep, bytes: Buffer, start: number, end: number): PathStep | undefined {
  const name = unescapeString(bytes.toString('utf8', start, end));
  return step.children.find((child) => child.name === name);
}

export const elementOf = (step: PathStep, index: number) => step.children.find((child) => child.index === index);
