// A pipeline's expressions, with each name resolved. This decides which fields the reader makes columns of.

import { durationMs } from '../../shared/duration.ts';
import { type EpisodeEvent, EVENT_FIELDS } from '../../shared/episode-event.ts';
import type { OutputConfig } from '../../shared/pipeline.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import type { Rule } from '../../shared/rule.ts';
import { shortDigest } from '../base/digest.ts';
import type { Mistake, SettingPath } from '../base/errors.ts';
import { suggest } from '../base/nearest.ts';
import { atCharacter, type Expression, ExpressionMistake, type Name, parseExpression } from './expression/parse.ts';
import type { ReaderSettings } from './source.ts';
import { numberOfText } from './values.ts';
import type { Input } from './watch/inputs.ts';

export const MAX_FIELDS = 100;

/** Names that mean a fact of the reading in every expression, so that no computed field may have them. */
const RESERVED_NAMES = ['key', 'time', 'band', 'reason', 'true', 'false', 'null', 'in'];

export type Leaf =
  /** An index into `fields`, `computed` or `remembered`. */
  | { kind: 'field' | 'computed' | 'previous'; index: number }
  | { kind: 'key' | 'time' | 'value' | 'band' | 'reason' }
  | { kind: 'event'; name: keyof EpisodeEvent };

export interface Formula {
  expression: Expression<Leaf>;
  /** All that it depends on, also through computed fields and previous values. */
  leaves: Leaf[];
}

export interface Condition extends Formula {
  isOnEvents?: boolean;
}

/** What `previous` needs of each key. Where only arithmetic uses it, its text is not kept. */
export interface Remembered {
  name: string;
  /** As it stands in `previous(…)`. */
  field: Field;
  of: Leaf;
  keepsText: boolean;
}

/** Where a setting names a field of the record. */
export interface FieldUse extends Partial<Name> {
  field: Field;
  index: number;
  path: SettingPath;
}

export interface FormulaSettings {
  read: Pick<ReadSettings, 'value' | 'key' | 'time' | 'group' | 'compute' | 'late'>;
  outputs?: Record<string, Pick<OutputConfig, 'takes' | 'where'>>;
  rule?: Pick<Rule, 'bands'>;
  /** Their fields come after all others, which so keep their indexes whatever is watched. */
  inputs?: Input[];
}

export const isComputed = ({ compute = {} }: Pick<ReadSettings, 'compute'>, field: unknown): field is string =>
  typeof field === 'string' && Object.hasOwn(compute, field);

export class Formulas {
  readonly fields: Field[] = [];
  readonly uses: FieldUse[] = [];
  /** Each comes after those that it uses. */
  readonly computed: (Formula & { name: string })[] = [];
  readonly remembered: Remembered[] = [];
  /** By output. */
  readonly conditions: (Condition | undefined)[];
  readonly inputs: (Input & { formula: Formula | undefined })[];
  readonly group: Leaf | undefined;
  /** The index in `computed` of the pipeline's value, if it is one of them. */
  readonly value: number | undefined;
  readonly lateMs: number | undefined;
  /** Differs whenever what is remembered of keys would mean something else. Undefined where nothing is. */
  readonly stateId: string | undefined;
  /** With any of these, the rest is not to be used. */
  readonly mistakes: Mistake[] = [];
  private readonly bands: string[] | undefined;
  private readonly read: FormulaSettings['read'];
  /** The computed fields that are being resolved, outermost first. */
  private readonly open: string[] = [];

  constructor({ read, outputs = {}, rule, inputs = [] }: FormulaSettings) {
    this.bands = rule?.bands;
    this.read = read;
    this.lateMs = read.late === undefined ? undefined : durationMs(read.late);
    const names = Object.keys(read.compute ?? {});
    if (names.length > MAX_FIELDS) this.refuse(['read', 'compute'], `Compute at most ${MAX_FIELDS} fields`);
    else for (const name of names) this.computedIndexOf(name);
    this.value = isComputed(read, read.value) ? this.computed.findIndex(({ name }) => name === read.value) : undefined;
    this.group = this.mistakes.length === 0 ? this.groupLeaf() : undefined;
    this.conditions = Object.entries(outputs).map(([name, { takes, where }]) => {
      const path = ['outputs', name, 'where'];
      if (where === undefined || names.length > MAX_FIELDS) return undefined;
      const isOnEvents = [takes].flat().includes('episodes');
      const resolve = isOnEvents ? eventLeafOf : (name: Name) => this.conditionLeafOf(name, path);
      return { ...this.parse(where, path, resolve), isOnEvents };
    });
    this.inputs =
      names.length > MAX_FIELDS ? [] : inputs.map((input) => ({ ...input, formula: this.formulaOf(input) }));
    this.stateId = this.isStateful ? this.digestOfState() : undefined;
    this.refuseOtherSpelling(read.value, (message) => this.refuse(['read', 'value'], message));
    for (const role of ['key', 'time'] as const) {
      if ([read[role]].flat().some((field) => isComputed(read, field)))
        this.refuse(['read', role], `The ${role} is a field of the record, and cannot be computed`);
    }
  }

  /** Whether a reading's outcome depends on those before it. */
  get isStateful(): boolean {
    return this.remembered.length > 0 || this.lateMs !== undefined;
  }

  get hasConditions(): boolean {
    return this.conditions.some(Boolean);
  }

  /** The computed fields that neither the value, the group, a condition nor a watch depends on. */
  get unused(): string[] {
    const roots: Leaf[] = this.value === undefined ? [] : [{ kind: 'computed', index: this.value }];
    if (this.group) roots.push(this.group);
    const leaves = [
      ...roots.flatMap((leaf) => (leaf.kind === 'computed' ? [leaf, ...this.computed[leaf.index]!.leaves] : [])),
      ...this.conditions.flatMap((formula) => formula?.leaves ?? []),
      ...this.inputs.flatMap(({ formula }) => formula?.leaves ?? []),
    ];
    return this.computed.flatMap(({ name }, index) =>
      leaves.some((leaf) => leaf.kind === 'computed' && leaf.index === index) ? [] : name,
    );
  }

  /** Whether any result depends on the readings' keys, or on their times. */
  needs(fact: string): boolean {
    const isNamed = [...this.computed, ...this.conditions].some((formula) =>
      formula?.leaves.some(({ kind }) => kind === fact),
    );
    return isNamed || this.lateMs !== undefined || (fact === 'key' && this.isStateful);
  }

  /** The indexes of the fields that the value is, or is computed from. */
  valueFields(value = this.read.value): number[] {
    if (this.value === undefined) return this.fields.flatMap((field, index) => (field === value ? index : []));
    return [...new Set(this.computed[this.value]!.leaves.flatMap((leaf) => (leaf.kind === 'field' ? leaf.index : [])))];
  }

  /** `read` has what was detected. */
  forReader(read: ReadSettings): ReaderSettings {
    if (this.fields.length === 0 && this.value === undefined) return read;
    const ofValue = this.valueFields(read.value);
    const fields = this.fields.map((field, index) => ({ field, isOfValue: ofValue.includes(index) }));
    return { ...read, fields, value: this.value === undefined ? read.value : undefined };
  }

  private digestOfState(): string {
    const { read, remembered, lateMs } = this;
    const meanings = remembered.map(({ name, of }) => [name, of.kind === 'computed' && this.meaningOf(of)]);
    const facts = [read.key, read.time, lateMs !== undefined, meanings];
    return shortDigest(JSON.stringify(facts), 12);
  }

  /** The expressions that a computed field rests on. */
  private meaningOf(leaf: Leaf & { index: number }): string[] {
    const used = [leaf, ...this.computed[leaf.index]!.leaves].flatMap((each) =>
      each.kind === 'computed' ? this.computed[each.index]!.name : [],
    );
    return used.map((name) => this.read.compute![name]!);
  }

  /** Letter case does not matter in the names of a record's fields, so that name would silently be the record's. */
  private refuseOtherSpelling(field: Field | undefined, refuse: (message: string) => void): void {
    if (isComputed(this.read, field)) return;
    const isAlike = (name: string) => name !== this.open.at(-1) && name.toLowerCase() === String(field).toLowerCase();
    const meant = Object.keys(this.read.compute ?? {}).find(isAlike);
    if (meant) refuse(`Write ${meant} for the computed field, or give that another name than the record's ${field}`);
  }

  /** Such a comparison could never hold. */
  private checkCompared(leaf: Leaf, text: string, at: number): void {
    if (leaf.kind === 'time' && Number.isNaN(numberOfText(text))) {
      throw new ExpressionMistake(
        at,
        "time is a number of epoch milliseconds. For the record's own text, write field('time') or its name",
      );
    }
    const choices: readonly string[] | undefined =
      leaf.kind === 'reason' ? REJECT_REASONS : leaf.kind === 'band' ? this.bands : undefined;
    if (choices && !choices.includes(text))
      throw new ExpressionMistake(at, `There is no such ${leaf.kind}. ${suggest(text, [...choices])}`);
  }

  private formulaOf(input: Input): Formula | undefined {
    if (input.kind === 'early') return undefined;
    const { path } = input;
    if (input.kind !== 'value') return this.parse(input.text, path, (name) => this.conditionLeafOf(name, path));
    const leaf = this.fieldLeafOf({ field: input.field }, path);
    return {
      expression: { leaf },
      leaves: [leaf, ...(leaf.kind === 'computed' ? this.computed[leaf.index]!.leaves : [])],
    };
  }

  private refuse(path: SettingPath, message: string): void {
    this.mistakes.push({ path, message });
  }

  private parse(text: string, path: SettingPath, resolve: (name: Name) => Leaf): Formula {
    const leaves = new Set<Leaf>();
    const note = (leaf: Leaf): Leaf => {
      leaves.add(leaf);
      if (leaf.kind === 'computed') for (const inner of this.computed[leaf.index]!.leaves) leaves.add(inner);
      if (leaf.kind === 'previous') note(this.remembered[leaf.index]!.of);
      return leaf;
    };
    try {
      return {
        expression: parseExpression(text, {
          leafOf: (name) => note(resolve(name)),
          checkCompared: (...compared) => this.checkCompared(...compared),
        }),
        leaves: [...leaves],
      };
    } catch (error) {
      if (!(error instanceof ExpressionMistake)) throw error;
      this.refuse(path, error.message);
      return { expression: { constant: false }, leaves: [] };
    }
  }

  private computedIndexOf(name: string, at = 0): number {
    const known = this.computed.findIndex((each) => each.name === name);
    if (known >= 0) return known;
    if (this.open.includes(name)) {
      const circle = [...this.open.slice(this.open.indexOf(name)), name].join(', ');
      throw new ExpressionMistake(at, `These fields depend on each other in a circle: ${circle}`);
    }
    const path = ['read', 'compute', name];
    if (RESERVED_NAMES.includes(name)) this.refuse(path, `A computed field cannot be called ${name}`);
    this.open.push(name);
    const formula = this.parse(this.read.compute![name]!, path, (used) => this.computeLeafOf(used, path));
    this.open.pop();
    return this.computed.push({ name, ...formula }) - 1;
  }

  private computeLeafOf(name: Name, path: SettingPath): Leaf {
    if (name.field === 'band' && !name.isQuoted)
      throw new ExpressionMistake(name.at, "The band is not known yet. For a field of that name, write field('band')");
    const of = this.leafOf(name, path);
    if (!name.isPrevious) return of;
    const keepsText = !name.isNumber;
    const label = `${of.kind} ${name.field} ${keepsText ? 'whole' : 'number'}`;
    const known = this.remembered.findIndex((each) => each.name === label);
    const index = known >= 0 ? known : this.remembered.push({ name: label, field: name.field, of, keepsText }) - 1;
    return { kind: 'previous', index };
  }

  private conditionLeafOf(name: Name, path: SettingPath): Leaf {
    const { field, at, isQuoted, isPrevious } = name;
    if (isPrevious) throw new ExpressionMistake(at, ONLY_IN_COMPUTE);
    return !isQuoted && (field === 'value' || field === 'band' || field === 'reason')
      ? { kind: field }
      : this.leafOf(name, path);
  }

  private leafOf(name: Name, path: SettingPath): Leaf {
    const { field, isQuoted } = name;
    if (!isQuoted && (field === 'key' || field === 'time')) return { kind: field };
    const isGroup =
      !isQuoted && field === 'group' && !isComputed(this.read, field) && this.read.group !== this.open.at(-1);
    return (isGroup && this.groupLeaf(name.at)) || this.fieldLeafOf(name, path);
  }

  private groupLeaf(at?: number): Leaf | undefined {
    const { group } = this.read;
    if (isComputed(this.read, group)) return { kind: 'computed', index: this.computedIndexOf(group, at) };
    return group === undefined ? undefined : this.fieldLeafOf({ field: group }, ['read', 'group']);
  }

  /** In its own expression, a computed field's name means the record's field, which it replaces for all others. */
  private fieldLeafOf(name: Partial<Name> & { field: Field }, path: SettingPath): Leaf {
    const { field, at, isQuoted } = name;
    if (isComputed(this.read, field) && field !== this.open.at(-1) && !(isQuoted && field === 'value'))
      return { kind: 'computed', index: this.computedIndexOf(field, at) };
    if (!isQuoted)
      this.refuseOtherSpelling(field, (message) =>
        this.refuse(path, at === undefined ? message : atCharacter(at, message)),
      );
    if (!this.fields.includes(field) && this.fields.push(field) === MAX_FIELDS + 1)
      this.refuse(path, `All expressions together may name at most ${MAX_FIELDS} fields`);
    const index = this.fields.indexOf(field);
    if (!this.uses.some((use) => use.index === index && String(use.path) === String(path)))
      this.uses.push({ ...name, index, path });
    return { kind: 'field', index };
  }
}

const ONLY_IN_COMPUTE = 'previous works only in read.compute. Compute a field with it, and use that';

function eventLeafOf({ field, at, isPrevious }: Name): Leaf {
  const name = EVENT_FIELDS.find((each) => each === field);
  if (isPrevious) throw new ExpressionMistake(at, ONLY_IN_COMPUTE);
  if (!name) throw new ExpressionMistake(at, `An event has no field ${field}. ${suggest(String(field), EVENT_FIELDS)}`);
  return { kind: 'event', name };
}

/** False only where a condition cannot hold, given which texts each leaf can be. */
export function mayHold(expression: Expression<Leaf>, canBe: (leaf: Leaf, text: string) => boolean): boolean {
  if (!('operator' in expression)) return true;
  const { operator, operands } = expression;
  if (operator === '&&') return operands.every((each) => mayHold(each, canBe));
  if (operator === '||') return operands.some((each) => mayHold(each, canBe));
  if (operator !== '==' && operator !== 'in') return true;
  const [subject, ...others] = operator === '==' && 'constant' in operands[0]! ? operands.toReversed() : operands;
  if (!('leaf' in subject!)) return true;
  return others.some(
    (each) => !('constant' in each) || typeof each.constant !== 'string' || canBe(subject.leaf, each.constant),
  );
}
