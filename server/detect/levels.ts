// The fields of decoded records, level by level: the records' own, and those of the elements of each array in them.

import { isContainer, pick } from '../read/fields.ts';
import { wrappedNumberIn } from '../read/json/extended.ts';
import { parseQuoted } from '../read/json/fields.ts';
import { EACH } from '../read/json/unpacker.ts';
import { isLongInteger } from '../read/numbers.ts';
import type { Sampled } from '../read/sample.ts';
import { hasValueName } from './roles.ts';
import { SampledField, takeEvenly } from './survey.ts';

const MAX_FIELDS = 1000;
const MAX_LEVELS = 50;
const MAX_DEPTH = 12;
/** How many elements of an array are looked at by their number. */
const NUMBERED_ELEMENTS = 8;
const TUPLE_COLUMNS = 100;
const SURVEYED_ELEMENTS = 1000;

const CONNECT_METADATA = /^schema\./;
const DEBEZIUM_METADATA = /^(?:payload\.)?(?:(?:before|source|transaction)\.|op$)/;

/** A record, or an element of an array. */
interface Item {
  value: unknown;
  holder?: Item;
  leaves: Map<string, Sampled>;
}

const itemOf = (value: unknown, holder?: Item): Item => ({ value, holder, leaves: new Map() });

/** The number that MongoDB's extended JSON has wrapped in an object, as the reader takes it; or else the value. */
function unwrapped(value: unknown): unknown {
  const isTyped = isContainer(value) && !Array.isArray(value) && Object.keys(value)[0]?.startsWith('$number');
  const text = isTyped ? wrappedNumberIn(JSON.stringify(value))?.text : undefined;
  if (text === undefined) return value;
  return Number.isFinite(Number(text)) && !isLongInteger(text) ? Number(text) : text;
}

const sampledOf = (value: unknown): Sampled =>
  typeof value === 'number' ? value : value instanceof Uint8Array ? '' : String(value ?? '').trim();

const has = (record: unknown, ...names: string[]) => isContainer(record) && names.every((name) => name in record);

function append<T>(lists: Map<string, T[]>, path: string, item: T): void {
  if (!lists.get(path)?.push(item)) lists.set(path, [item]);
}

/** An array of plain values, with the elements of all records as one field. */
export interface PlainArray {
  /** From the top of the record; empty if the record is the array. */
  path: string;
  elements: SampledField;
  lengths: number[];
}

/** Whether columns are the parts of one reading, as in `[1700000000, "35"]`, or there is only one. */
const areOneReading = (columns: SampledField[]) =>
  columns.length === 1 ||
  (columns.some(({ isTime }) => isTime) && columns.filter(({ isMeasurement }) => isMeasurement).length === 1);

export class Level {
  /** What may be guessed or offered. None is one element of many. */
  readonly fields: SampledField[];
  /** What can only be given by its path, such as `history.0.load`. */
  readonly unlisted: SampledField[];
  readonly arrays: PlainArray[] = [];
  private readonly items: Item[];
  private readonly paths = { listed: new Set<string>(), unlisted: new Set<string>(), quoted: new Set<string>() };
  private readonly lists = new Map<string, { elements: unknown[]; holder: Item }[]>();
  private readonly plainArrays = new Map<string, unknown[][]>();

  constructor(
    items: Item[],
    private readonly isJson: boolean,
    /** The setting `rows` that reads this level; undefined for the records themselves. */
    readonly rows?: string,
    readonly outer?: Level,
  ) {
    this.items = takeEvenly(
      items.flatMap((item) => this.flatten(item, 0)),
      SURVEYED_ELEMENTS,
    );
    for (const item of this.items) this.visit(item, item.value, '', 0, true, false);
    this.unlisted = [...this.paths.unlisted].map((path) => new SampledField(path, path, this.valuesAt(path)));
    this.fields = this.ownFields();
    for (const [path, arrays] of this.plainArrays) this.classifyArray(path, arrays);
  }

  static of(records: unknown[], isJson: boolean): Level {
    return new Level(
      records.map((record) => itemOf(record)),
      isJson,
    );
  }

  get values(): unknown[] {
    return this.items.map(({ value }) => value);
  }

  /** How many items of the level above have this array. */
  get holders(): number {
    return new Set(this.items.map(({ holder }) => holder)).size;
  }

  /** A path of this level as it is written from the top of the record, such as `features[].properties.mag`. */
  pathOf(field: string | number): string {
    return this.rows === undefined ? String(field) : `${this.rows}${EACH}${field}`;
  }

  /** This level and all below it, the outer ones first. */
  withInner(): Level[] {
    const levels: Level[] = [this];
    for (const level of levels) {
      for (const [path, lists] of level.lists) {
        const items = lists.flatMap(({ elements, holder }) => elements.map((element) => itemOf(element, holder)));
        if (levels.length < MAX_LEVELS) levels.push(new Level(items, this.isJson, level.pathOf(path), level));
      }
    }
    return levels;
  }

  /** The level of the array at any path, also one that goes through a numbered element. */
  at(path: string): Level {
    const items = this.items.flatMap((holder) => {
      const list = pick(holder.value, path.split('.'));
      return Array.isArray(list) ? list.map((element) => itemOf(element, holder)) : [];
    });
    return new Level(items, this.isJson, this.pathOf(path), this);
  }

  /** The keys and times that stand beside the arrays, with a value for each element as the reader gives them. */
  inherited(): SampledField[] {
    const fields = new Map<string, SampledField>();
    let holders = this.items;
    for (let { outer } = this as Level; outer; outer = outer.outer) {
      holders = holders.map(({ holder }) => holder!);
      for (const { field, name, isMeasurement, isMetadata } of outer.fields) {
        if (isMeasurement || fields.has(name) || this.fields.some((own) => own.name === name)) continue;
        const path = typeof field === 'number' ? String(field - 1) : field;
        fields.set(name, new SampledField(field, name, this.valuesAt(path, holders), isMetadata));
      }
    }
    return [...fields.values()];
  }

  /** Whether a field of the level above is this level's too, in the records that come without the array. */
  continues({ field }: SampledField): boolean {
    const isBeside = this.items.some(({ holder }) => holder?.leaves.has(String(field)));
    return !isBeside && this.paths.listed.has(String(field));
  }

  private valuesAt(path: string, items = this.items): Sampled[] {
    return items.flatMap(({ leaves }) => leaves.get(path) ?? []);
  }

  private opened(value: unknown): unknown {
    return (this.isJson && typeof value === 'string' && parseQuoted(value)) || value;
  }

  /** An array of records stands for its elements. */
  private flatten({ value, holder }: Item, depth: number): Item[] {
    const opened = this.opened(value);
    const isList = Array.isArray(opened) && (opened.length === 0 || isContainer(this.opened(opened[0])));
    if (!isList || depth === MAX_DEPTH) return [itemOf(opened, holder)];
    return opened.flatMap((element) => this.flatten(itemOf(element, holder), depth + 1));
  }

  private visit(item: Item, given: unknown, path: string, depth: number, isListed: boolean, isQuoted: boolean): void {
    const value = this.opened(given);
    const wasQuoted = value !== given && isContainer(value);
    const leaf = this.isJson && path !== '' ? unwrapped(given) : given;
    if (path !== '' && !isContainer(leaf)) {
      const paths = isListed && !wasQuoted ? this.paths.listed : this.paths.unlisted;
      if (paths.size < MAX_FIELDS) paths.add(path);
      if (paths.has(path)) item.leaves.set(path, sampledOf(leaf));
      if (isQuoted) this.paths.quoted.add(path);
    }
    if (!isContainer(value) || depth === MAX_DEPTH || (path === 'schema' && has(item.value, 'payload'))) return;
    const isInnerArray = Array.isArray(value) && depth > 0;
    if (isInnerArray && isListed) {
      const holdsRecords = value.some((element) => isContainer(unwrapped(this.opened(element))));
      if (holdsRecords) append(this.lists, path, { elements: value, holder: item });
      else if (value.length > 0) append(this.plainArrays, path, value.map(unwrapped));
    }
    const parts = Array.isArray(value) ? value.slice(0, isInnerArray ? NUMBERED_ELEMENTS : TUPLE_COLUMNS) : value;
    for (const [name, inner] of Object.entries(parts)) {
      const innerPath = depth === 0 ? name : `${path}.${name}`;
      this.visit(item, inner, innerPath, depth + 1, isListed && !isInnerArray && leaf === given, isQuoted || wasQuoted);
    }
  }

  private ownFields(): SampledField[] {
    const { values, paths } = this;
    const isConnect = values.some((record) => has(record, 'schema', 'payload'));
    const isDebezium = values.some((record) => has(pick(record, ['payload']) ?? record, 'before', 'after'));
    const areTuples = values.length > 0 && values.every(Array.isArray);
    const fields = [...paths.listed].flatMap((path) => {
      if (isConnect && CONNECT_METADATA.test(path)) return [];
      if (areTuples && /^\d+$/.test(path)) return new SampledField(Number(path) + 1, '', this.valuesAt(path));
      return new SampledField(path, path, this.valuesAt(path), isDebezium && DEBEZIUM_METADATA.test(path));
    });
    if (areTuples && isRunOfNumbers(values, fields)) {
      this.addArray('', values);
      this.unlisted.push(...fields);
      return [];
    }
    // A record that has its value outside a string only quotes what is inside.
    const isQuoted = ({ name }: SampledField) => paths.quoted.has(name);
    if (!fields.some((field) => field.isNumber && hasValueName(field) && !isQuoted(field))) return fields;
    this.unlisted.push(...fields.filter(isQuoted));
    return fields.filter((field) => !isQuoted(field));
  }

  private classifyArray(path: string, arrays: unknown[][]): void {
    const columns = this.unlisted.filter(({ name }) => name.replace(/\.\d+$/, '') === path && name !== path);
    const isShort = arrays.every(({ length }) => length === columns.length && length < NUMBERED_ELEMENTS);
    const isTuple = isShort && areOneReading(columns);
    if (isTuple) this.fields.push(...columns);
    // Arrays of one element may still be parallel ones that are to grow.
    if (!isTuple || columns.length === 1) this.addArray(path, arrays);
  }

  private addArray(path: string, arrays: unknown[][]): void {
    const elements = takeEvenly(arrays.flat(), SURVEYED_ELEMENTS).map(sampledOf);
    const name = path || (this.rows ?? '');
    this.arrays.push({
      path: path === '' ? name : this.pathOf(path),
      elements: new SampledField(name, name, elements),
      lengths: arrays.map(({ length }) => length),
    });
  }
}

/** Arrays of nothing but numbers have columns only if there are several arrays, all short and equally long. */
function isRunOfNumbers(tuples: unknown[][], columns: SampledField[]): boolean {
  if (columns.length < 2 || !columns.every((column) => column.isMeasurement || column.values.length === 0))
    return false;
  return tuples.length === 1 || tuples.some(({ length }) => length !== columns.length || length > NUMBERED_ELEMENTS);
}
