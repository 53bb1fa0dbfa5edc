// The columns of a window's readings, a piece at a time.
import { REJECTED } from '../model/batch.ts';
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
  /** Key ids. */
  only?: Set<number>;
  onlyRejected?: boolean;
  /** False where row numbers stand in for times. */
  isTimed: boolean;
  isReversed: boolean;
}

const TYPES = {
  key: Int32Array,
  value: Float64Array,
  /** A row without a time has that of the row before it. */
  time: Float64Array,
  /** See `DOUBTS`. */
  doubt: Uint8Array,
  /** `REJECTED`, or 0 until it is routed. */
  band: Uint8Array,
  /** 0, or 1 more than the index of the reason for its rejection. */
  reason: Uint8Array,
  partition: Int32Array,
  position: Float64Array,
  /** Which of the readings at its position a row is. */
  part: Int32Array,
  /** The index of its value among the chunk's distinct ones. */
  valueRank: Int32Array,
};
export type ColumnName = keyof typeof TYPES;

/** Each column may be longer than `length`, and holds something only if it was asked for. */
export type Columns = { [Name in ColumnName]: InstanceType<(typeof TYPES)[Name]> } & { length: number };

export const noColumns = (): Columns =>
  Object.fromEntries([['length', 0], ...Object.entries(TYPES).map(([name, Type]) => [name, new Type(0)])]);

/** The column, made anew if it is too short. */
export function withRoom<Name extends ColumnName>(columns: Columns, name: Name, length: number): Columns[Name] {
  if (columns[name].length < length) columns[name] = new TYPES[name](length + (length >> 3)) as Columns[Name];
  return columns[name];
}

/** Reads one piece after another into the same columns. */
export class Rows {
  piece!: Piece;
  private readonly columns = noColumns();
  private readonly loaded = new Set<ColumnName>();
  private values = new Float64Array(0);
  /** The chunk's rows that the window has, in its order. Undefined if that is all of them, as they are. */
  private picked: Int32Array | undefined;
  private picks = new Int32Array(0);

  constructor(
    private readonly cache: ChunkCache,
    private readonly keys: ChunkKeys,
    private readonly filter: Filter,
    readonly signal: AbortSignal,
  ) {}

  /** `isFiltered` is for a piece whose summary does not know of the filter yet. */
  async use(piece: Piece, isFiltered = !isWhole(piece)): Promise<void> {
    this.piece = piece;
    this.loaded.clear();
    this.picked = isFiltered || this.filter.isReversed ? await this.pick() : undefined;
    this.columns.length = this.picked?.length ?? piece.chunk.length;
  }

  /** They are valid until the next piece, and may be changed. */
  async load(...names: ColumnName[]): Promise<Columns> {
    const { columns, picked, loaded } = this;
    for (const name of names) {
      if (loaded.has(name)) continue;
      await this.unpack(name);
      loaded.add(name);
      if (picked) keepRows(columns[name], picked);
      if (this.filter.isReversed) columns[name].subarray(0, columns.length).reverse();
    }
    return columns;
  }

  private async pick(): Promise<Int32Array> {
    const { start, end, chunk } = this.piece;
    const { from, to, only, onlyRejected } = this.filter;
    const isRange = Number.isFinite(from) || Number.isFinite(to);
    if (this.picks.length < chunk.length) this.picks = new Int32Array(chunk.length * 2);
    const { picks, columns } = this;
    let count = 0;
    if (only) {
      const isChosen = Uint8Array.from(await this.keys.idsIn(chunk, this.signal), (id) => +only.has(id));
      if (!isChosen.includes(1)) return picks.subarray(0, 0);
      const [key, reason] = [await this.section('key', 'key'), await this.section('reason', 'reason')];
      for (let row = start; row < end; row++) if (isChosen[key[row]!] === 1 && reason[row] === 0) picks[count++] = row;
    } else if (onlyRejected) {
      const reason = await this.section('reason', 'reason');
      for (let row = start; row < end; row++) if (reason[row] !== 0) picks[count++] = row;
    } else {
      for (let row = start; row < end; row++) picks[count++] = row;
    }
    if (!isRange) return picks.subarray(0, count);

    await this.unpack('time');
    const { time } = columns;
    let kept = 0;
    for (let at = 0; at < count; at++) {
      const row = picks[at]!;
      if (time[row]! >= from && time[row]! <= to) picks[kept++] = row;
    }
    return picks.subarray(0, kept);
  }

  private section<Name extends ColumnName>(section: SectionName, name: Name): Promise<Columns[Name]> {
    return this.cache.section(this.piece.chunk, section, (length) => withRoom(this.columns, name, length), this.signal);
  }

  /** Fills a column with all rows of the chunk. */
  private async unpack(name: ColumnName): Promise<unknown> {
    const { chunk, timeBefore, rowsBefore } = this.piece;
    const { length } = chunk;
    switch (name) {
      case 'key':
        return lookUpIds(await this.section('key', name), await this.keys.idsIn(chunk, this.signal), length);
      case 'value':
        return this.unpackValues();
      case 'valueRank':
        return this.section('value', name);
      case 'partition':
        return withRoom(this.columns, name, length).fill(chunk.partition, 0, length);
      case 'band':
        return markRejected(await this.section('reason', name), chunk.rejected > 0 ? length : 0);
      case 'time':
        if (!this.filter.isTimed) return numberRows(withRoom(this.columns, name, length), rowsBefore + 1, length);
        return (await this.section(name, name)).fill(timeBefore, 0, chunk.leading);
      default:
        return this.section(name, name);
    }
  }

  private async unpackValues(): Promise<void> {
    const { chunk } = this.piece;
    const roomFor = (count: number) => {
      if (this.values.length <= count) this.values = new Float64Array(count * 2 + 1);
      return this.values.fill(Number.NaN, count, count + 1);
    };
    const values = await this.cache.section(chunk, 'values', roomFor, this.signal);
    this.loaded.delete('valueRank');
    lookUpValues(
      await this.section('value', 'valueRank'),
      values,
      withRoom(this.columns, 'value', chunk.length),
      chunk.length,
    );
  }
}

function keepRows(column: Columns[ColumnName], rows: Int32Array): void {
  for (let at = 0; at < rows.length; at++) column[at] = column[rows[at]!]!;
}

function lookUpIds(key: Int32Array, ids: Int32Array, length: number): void {
  for (let row = 0; row < length; row++) key[row] = ids[key[row]!]!;
}

function lookUpValues(rank: Int32Array, values: Float64Array, value: Float64Array, length: number): void {
  for (let row = 0; row < length; row++) value[row] = values[rank[row]!]!;
}

function markRejected(band: Uint8Array, length: number): void {
  for (let row = 0; row < length; row++) if (band[row] !== 0) band[row] = REJECTED;
}

function numberRows(time: Float64Array, first: number, length: number): void {
  for (let row = 0; row < length; row++) time[row] = first + row;
}
