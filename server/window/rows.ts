// The columns of a window's readings, a piece at a time.

import type { Column } from '../base/typed-arrays.ts';
import { REJECTED } from '../model/batch.ts';
import { COMMON, type CompiledRule, route } from '../model/route.ts';
import type { Input } from '../model/watch/inputs.ts';
import type { ChunkCache } from './cache/cache.ts';
import type { Chunk, RowSummary, SectionName } from './cache/chunk.ts';
import type { ChunkKeys } from './cache/keys.ts';

/** A window's share of one chunk: those of the rows from `start` up to `end` that pass its filter. */
export interface Piece {
  chunk: Chunk;
  start: number;
  end: number;
  /** The time of the chunk's leading rows. */
  timeBefore: number;
  /** How many rows of the partition come before the chunk. */
  rowsBefore: number;
  summary: RowSummary;
}

export const isWhole = ({ chunk, summary }: Piece): boolean => summary.length === chunk.length;

/** Which rows of its pieces a window has, and how it takes them. */
export interface Filter {
  from: number;
  to: number;
  /** Key ids. Neither they nor a group pass a rejected row. */
  only?: Set<number>;
  /** A group's id. */
  group?: number;
  onlyRejected?: boolean;
  /** False where row numbers stand in for times. */
  isTimed: boolean;
  isReversed: boolean;
  /** Of a whole file whose rows are in no time order. */
  isUnsorted?: boolean;
}

const TYPES = {
  key: Int32Array,
  /** The chunk's own number for the key. */
  ownKey: Uint16Array,
  /** An id from the same table as `key`. */
  group: Int32Array,
  ownGroup: Uint16Array,
  isFirst: Uint8Array,
  value: Float64Array,
  /** A row without a time has that of the row before it. So has a rejected one, if there is a time field. */
  time: Float64Array,
  /** See `DOUBTS`. */
  doubt: Uint8Array,
  /** See `ClockedReadings`. */
  stamp: Float64Array,
  /** As `key`, `time` and `doubt`, but true of rejected rows and bad clocks too. One without a key has -1. */
  anyKey: Int32Array,
  anyTime: Float64Array,
  anyDoubt: Uint8Array,
  /** `REJECTED`, or 0 until it is routed. */
  band: Uint8Array,
  /** 0, or 1 more than the index of the reason for its rejection. */
  reason: Uint8Array,
  partition: Int32Array,
  position: Float64Array,
  /** Which of the readings at its position a row is. */
  part: Int32Array,
  /** The index of its value among the chunk's distinct ones. */
  valueRank: Uint16Array,
  /** See `SectionName`. */
  higher: Uint16Array,
  lower: Uint16Array,
};
export type ColumnName = keyof typeof TYPES;
type IndexName = 'ownKey' | 'ownGroup' | 'valueRank' | 'higher' | 'lower';
export type Indexes = Uint16Array | Int32Array;

/** Each column may be longer than `length`, and holds something only if it was asked for. */
export type Columns = { [Name in Exclude<ColumnName, IndexName>]: InstanceType<(typeof TYPES)[Name]> } & Record<
  IndexName,
  Indexes
> & { length: number; inputs: Float64Array[] };

export const noColumns = (): Columns =>
  Object.fromEntries([
    ['length', 0],
    ['inputs', []],
    ...Object.entries(TYPES).map(([name, Type]) => [name, new Type(0)]),
  ]);

/** The column, made anew if it is too short. */
export function withRoom<Name extends ColumnName>(columns: Columns, name: Name, length: number): Columns[Name] {
  if (columns[name].length < length) columns[name] = new TYPES[name](length + (length >> 3)) as Columns[Name];
  return columns[name];
}

/** With `anyTime` and `anyDoubt` for the times, as the live run saw them. */
export const ownTimesIn = (columns: Columns): Columns => ({
  ...columns,
  time: columns.anyTime,
  doubt: columns.anyDoubt,
});

/** The place of the thresholds that all readings which pass a filter have, if that is certain. */
export function solePlaceOf(rule: CompiledRule, { group }: Filter): number | undefined {
  if (rule.hasKeys) return undefined;
  if (group !== undefined) return rule.placeOfGroup(group);
  return rule.hasGroups ? undefined : COMMON;
}

/** The columns that a rule needs beside values and bands. */
export const idColumnsOf = ({ hasKeys, hasGroups }: CompiledRule): ColumnName[] => [
  ...(hasKeys ? (['key'] as const) : []),
  ...(hasGroups ? (['group'] as const) : []),
];

/** Reads one piece after another into the same columns. */
export class Rows {
  piece!: Piece;
  private readonly columns = noColumns();
  private readonly loaded = new Set<ColumnName>();
  private loadedInputs: Input[] = [];
  private distinct: Float64Array | undefined;
  private values = new Float64Array(0);
  /** The chunk's rows that are at hand, in the window's order. Undefined if that is all of them, as they are. */
  private picked: Int32Array | undefined;
  private picks = new Int32Array(0);
  private kept = new Int32Array(0);
  private marks = new Uint8Array(0);

  constructor(
    private readonly cache: ChunkCache,
    private readonly keys: ChunkKeys,
    private readonly filter: Filter,
    readonly signal: AbortSignal,
  ) {}

  /** `isFiltered` is for a piece whose summary does not know of the filter yet. */
  async use(piece: Piece, isFiltered = !isWhole(piece)): Promise<void> {
    const { start, end, chunk } = piece;
    this.piece = piece;
    this.loaded.clear();
    this.loadedInputs = [];
    this.distinct = this.picked = undefined;
    this.columns.length = end - start;
    if (this.picks.length < chunk.length)
      [this.picks, this.kept] = [new Int32Array(chunk.length * 2), new Int32Array(chunk.length * 2)];
    if (end - start < chunk.length || this.filter.isReversed) {
      this.picked = this.picks.subarray(0, end - start);
      countFrom(start, this.picked);
      if (this.filter.isReversed) this.picked.reverse();
    }
    if (isFiltered) await this.applyFilter();
  }

  /** They are valid until the next piece, and may be changed. */
  async load(...names: ColumnName[]): Promise<Columns> {
    for (const name of names) {
      if (!this.loaded.has(name)) await this.unpack(name);
      this.loaded.add(name);
    }
    return this.columns;
  }

  /** As `load`, for `columns.inputs`, which then has these in their order. */
  async loadInputs(inputs: Input[]): Promise<Columns> {
    const { cache, columns, signal, picked } = this;
    const { chunk } = this.piece;
    for (const [index, { name }] of inputs.entries()) {
      if (this.loadedInputs[index]?.name === name) continue;
      const columnFor = (length: number) => {
        if ((columns.inputs[index]?.length ?? -1) < length)
          columns.inputs[index] = new Float64Array(length + (length >> 3));
        return columns.inputs[index]!;
      };
      const newColumn = (length: number) => new Float64Array(length);
      const values = await cache.section(chunk, `inputValues ${name}`, newColumn, signal, undefined, inputs);
      const column = await cache.section(chunk, `input ${name}`, columnFor, signal, picked, inputs);
      if (values.length > 0) lookUpInPlace(column, values, columns.length);
    }
    this.loadedInputs = inputs;
    return columns;
  }

  /** By `ownKey`. */
  keyIds(): Promise<Int32Array> {
    return this.keys.idsIn(this.piece.chunk, this.signal);
  }

  /** By `ownGroup`. */
  groupIds(): Promise<Int32Array> {
    return this.keys.idsIn(this.piece.chunk, this.signal, 'group');
  }

  /** For each row, a bit for each band in which it would satisfy an output's condition. Valid until the next call. */
  marksOf(output: number): Promise<Uint8Array> {
    const columnFor = (length: number) => {
      if (this.marks.length < length) this.marks = new Uint8Array(length * 2);
      return this.marks;
    };
    return this.cache.section(this.piece.chunk, `where${output}`, columnFor, this.signal, this.picked);
  }

  /** By `valueRank`. The last is NaN. */
  async distinctValues(): Promise<Float64Array> {
    const columnFor = (count: number) => {
      if (this.values.length <= count) this.values = new Float64Array(count * 2 + 1);
      return this.values.subarray(0, count + 1).fill(Number.NaN, count);
    };
    this.distinct ??= await this.cache.section(this.piece.chunk, 'values', columnFor, this.signal);
    return this.distinct;
  }

  /** Leaves only the rows that `choose` lists, in their order. It returns their number. */
  keep(choose: (kept: Int32Array) => number): void {
    const kept = this.kept.subarray(0, choose(this.kept));
    if (kept.length === this.columns.length) return;
    for (const name of ['higher', 'lower'] as const) this.loaded.delete(name);
    for (const name of this.loaded) keepRows(this.columns[name], kept);
    for (const index of this.loadedInputs.keys()) keepRows(this.columns.inputs[index]!, kept);
    if (this.picked) keepRows(this.picked, kept);
    else this.picks.set(kept);
    this.picked = this.picks.subarray(0, kept.length);
    this.columns.length = kept.length;
  }

  /** Fills `band`, from `start` up to `end`. Where all readings have the same thresholds, each distinct value is routed once. */
  async route(rule: CompiledRule, start = 0, end = this.columns.length): Promise<void> {
    const columns = await this.load('value', 'band', ...idColumnsOf(rule));
    const place = solePlaceOf(rule, this.filter);
    const values = await this.distinctValues();
    if (place === undefined || rule.thresholdCount === 0 || values.length * 2 > end - start) {
      const [key, group, value, band] = [
        columns.key.subarray(start),
        columns.group.subarray(start),
        columns.value.subarray(start),
        columns.band.subarray(start),
      ];
      return route({ length: end - start, key, group, value, band }, rule);
    }
    const bandOf = new Uint8Array(values.length).fill(REJECTED);
    for (let rank = 0; rank < values.length - 1; rank++) bandOf[rank] = rule.bandAt(place, values[rank]!);
    lookUpBands(columns.valueRank, bandOf, columns.band, start, end);
  }

  private async applyFilter(): Promise<void> {
    const { from, to, only, group, onlyRejected } = this.filter;
    if (group !== undefined) await this.keepChosen('ownGroup', await this.groupIds(), (id) => id === group);
    if (only) await this.keepChosen('ownKey', await this.keyIds(), (id) => only.has(id));
    if (onlyRejected) {
      const columns = await this.load('reason');
      this.keep((kept) => listRejected(columns, kept));
    }
    if (Number.isFinite(from) || Number.isFinite(to)) {
      // In an unsorted file, the row above says nothing of when a rejected one was.
      const name = this.filter.isUnsorted ? 'anyTime' : 'time';
      const columns = await this.load(name);
      this.keep((kept) => listBetween(columns, columns[name], from, to, kept));
    }
  }

  private async keepChosen(name: 'ownKey' | 'ownGroup', ids: Int32Array, chooses: (id: number) => boolean) {
    // `Uint8Array.from` is many times slower, and a chunk may have tens of thousands of keys.
    const isChosen = new Uint8Array(ids.length);
    for (let at = 0; at < ids.length; at++) isChosen[at] = +chooses(ids[at]!);
    if (!isChosen.includes(1)) return this.keep(() => 0);
    const columns = await this.load(name, 'reason');
    this.keep((kept) => listChosen(columns, columns[name], isChosen, kept));
  }

  private section<Name extends ColumnName>(section: SectionName, name: Name): Promise<Columns[Name]> {
    const columnFor = (length: number) => withRoom(this.columns, name, length);
    return this.cache.section(this.piece.chunk, section, columnFor, this.signal, this.picked);
  }

  /** Two bytes are copied from a chunk as they are. A dictionary needs more only if one batch was huge. */
  private indexes(section: SectionName, name: IndexName, entries: number): Promise<Indexes> {
    const { columns } = this;
    const Type = entries > 1 << 16 ? Int32Array : Uint16Array;
    const columnFor = (length: number) => {
      if (!(columns[name] instanceof Type) || columns[name].length < length) columns[name] = new Type(length * 2);
      return columns[name];
    };
    return this.cache.section(this.piece.chunk, section, columnFor, this.signal, this.picked);
  }

  private async unpack(name: ColumnName): Promise<unknown> {
    const { columns } = this;
    const { length } = columns;
    const { chunk } = this.piece;
    switch (name) {
      case 'key':
      case 'anyKey':
        return lookUpIds(
          (await this.load('ownKey')).ownKey,
          await this.keys.idsIn(chunk, this.signal, 'key', name === 'anyKey'),
          withRoom(columns, name, length),
          length,
        );
      case 'ownKey':
        return this.indexes('key', name, chunk.keyCount + chunk.rejected);
      case 'group':
        return lookUpIds(
          (await this.load('ownGroup')).ownGroup,
          await this.groupIds(),
          withRoom(columns, name, length),
          length,
        );
      case 'ownGroup':
        return this.indexes('group', name, chunk.groupCount + chunk.rejected);
      case 'value':
        return lookUpValues(
          (await this.load('valueRank')).valueRank,
          await this.distinctValues(),
          withRoom(columns, name, length),
          length,
        );
      case 'valueRank':
        return this.indexes('value', name, (await this.distinctValues()).length);
      case 'higher':
      case 'lower':
        return this.indexes(name, name, (await this.distinctValues()).length);
      case 'partition':
        return withRoom(columns, name, length).fill(chunk.partition, 0, length);
      case 'band':
        return markRejected(await this.section('reason', name), chunk.rejected > 0 ? length : 0);
      case 'position':
        return addRows(await this.section(name, name), this.picked, length);
      case 'time':
      case 'anyTime':
        return this.unpackTimes(name);
      default:
        return this.section(name, name);
    }
  }

  private async unpackTimes(name: 'time' | 'anyTime'): Promise<void> {
    const { picked, filter } = this;
    const { chunk, timeBefore, rowsBefore } = this.piece;
    const time = await this.section(name, name);
    if (filter.isTimed && (chunk.leading === 0 || name === 'anyTime')) return;
    for (let at = 0; at < this.columns.length; at++) {
      const row = picked ? picked[at]! : at;
      if (!filter.isTimed) time[at] = rowsBefore + row + 1;
      else if (row < chunk.leading) time[at] = timeBefore;
    }
  }
}

// Each loop is a function of its own, which V8 compiles better than a part of an async method.

function countFrom(first: number, rows: Int32Array): void {
  for (let at = 0; at < rows.length; at++) rows[at] = first + at;
}

function addRows(column: Float64Array, rows: Int32Array | undefined, length: number): void {
  for (let at = 0; at < length; at++) column[at]! += rows ? rows[at]! : at;
}

function keepRows(column: Column, rows: Int32Array): void {
  for (let at = 0; at < rows.length; at++) column[at] = column[rows[at]!]!;
}

function listChosen({ length, reason }: Columns, own: Indexes, isChosen: Uint8Array, rows: Int32Array): number {
  let count = 0;
  for (let row = 0; row < length; row++) if (isChosen[own[row]!] === 1 && reason[row] === 0) rows[count++] = row;
  return count;
}

function listRejected({ length, reason }: Columns, rows: Int32Array): number {
  let count = 0;
  for (let row = 0; row < length; row++) if (reason[row] !== 0) rows[count++] = row;
  return count;
}

function listBetween({ length }: Columns, time: Float64Array, from: number, to: number, rows: Int32Array): number {
  let count = 0;
  for (let row = 0; row < length; row++) if (time[row]! >= from && time[row]! <= to) rows[count++] = row;
  return count;
}

function lookUpIds(ownKey: Indexes, ids: Int32Array, key: Int32Array, length: number): void {
  for (let row = 0; row < length; row++) key[row] = ids[ownKey[row]!]!;
}

function lookUpValues(rank: Indexes, values: Float64Array, value: Float64Array, length: number): void {
  for (let row = 0; row < length; row++) value[row] = values[rank[row]!]!;
}

function lookUpInPlace(column: Float64Array, values: Float64Array, length: number): void {
  for (let row = 0; row < length; row++) column[row] = values[column[row]! | 0]!;
}

function lookUpBands(rank: Indexes, bandOf: Uint8Array, band: Uint8Array, start: number, end: number): void {
  for (let row = start; row < end; row++) band[row] = bandOf[rank[row]!]!;
}

function markRejected(band: Uint8Array, length: number): void {
  for (let row = 0; row < length; row++) if (band[row] !== 0) band[row] = REJECTED;
}
