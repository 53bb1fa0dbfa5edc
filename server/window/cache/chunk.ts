// A chunk is the readings of a stretch of one partition: a header that stays in memory, and a body of packed columns.
import type { Column } from '../../base/typed-arrays.ts';
import { DOUBTS, isBootTime } from '../../model/clocks.ts';
import { STILL } from '../../model/partition-clocks.ts';
import type { BadClock } from './bad-clocks.ts';

/** Rises when the layout or its meaning changes, which empties the caches on disk. */
export const CHUNK_FORMAT = 8;

export type SectionName =
  /** One number for each row. `key` and `value` are indexes into the two dictionaries. */
  | ('key' | 'value' | 'time' | 'doubt' | 'reason' | 'part' | 'stamp')
  /** In `time` and `doubt` neither a rejected row nor one of a bad clock has its own time field. In these it has. */
  | ('anyTime' | 'anyDoubt')
  /** The position minus the row's index, which leaves nothing to store where offsets follow one another. */
  | 'position'
  /**
   * Of a row's value and that of its key's reading before: the higher index, and the lower one counted from the top.
   * Both are the greatest where either value is unknown, as for a key's first in the chunk.
   */
  | ('higher' | 'lower')
  /** The distinct values, as in `SortedValues`. A row without a value has the index after the last. */
  | ('values' | 'upTo')
  /** The keys. Those that only rejected rows have come last, and such a row without one has the index after them. */
  | ('keyBytes' | 'keyEnds')
  /** As `key` and its dictionary. */
  | ('group' | 'groupBytes' | 'groupEnds')
  /** 1 for a key's first reading, in a pipeline that uses previous values. */
  | 'isFirst'
  /** What the chunk has changed of the keys' state, as in `KeyState.encode`. */
  | 'state'
  /** For the output with this index: a bit for each band in which the row would satisfy its condition. */
  | `where${number}`
  /** For the watches' input of this name: indexes into its distinct values, or the values if it lists none. */
  | (`input ${string}` | `inputValues ${string}`);

/** What is known of some rows without reading them. Times are those that rows have of their own. */
export interface RowSummary {
  length: number;
  rejected: number;
  earliest: number;
  latest: number;
  /** Without the times of clocks that had just booted. */
  earliestSet: number;
  /** Without the times that lie over an hour ahead of their record's stamp. */
  latestDue: number;
  /** Without any that lie ahead of it. */
  latestOnTime: number;
}

export interface Chunk extends RowSummary {
  partition: number;
  /** Positions, without `to` itself. */
  from: number;
  to: number;
  /** Of the rows that are not rejected, as is `groupCount`. */
  keyCount: number;
  /** A row without a time has that of the row before. So many rows at the start have none to take. */
  leading: number;
  firstTime: number;
  lastTime: number;
  /** The stamps of its last row that has a time, and of the last whose time is not ahead of that. 0 if unknown. */
  stamp: number;
  onTimeStamp: number;
  /** Whether each reading has a time that is not in doubt, is not before that of the one above, and does not stand still. */
  isRising: boolean;
  /** Whether some rows have other times than their own, and the clocks that were bad before it and at its end. */
  hasStandIns: boolean;
  badClocks: Record<'before' | 'after', BadClock[]>;
  /** In a file: what `runsNewestFirst` goes by. */
  falls: number;
  groupCount: number;
  /** How many rows are `isFirst`. */
  firsts: number;
  /** Whether its `state` replaces all that came before. */
  renewsState: boolean;
  /** `Derived.originOf` its readings, when it was built. */
  origin: number;
}

/** Within a chunk or over several, a time that lasts so long by the stamps may be part of a clock's standing still. */
export const LASTING_MS = STILL.ms / 2;

/** Whether the times of a partition's chunks never fall, stand still or are in doubt. */
export function risesThrough(all: Chunk[]): boolean {
  let [time, since] = [Number.NEGATIVE_INFINITY, 0];
  for (const { length, rejected, isRising, earliest, latest, stamp } of all) {
    if (rejected === length) continue;
    if (!isRising || earliest < time || (earliest === time && stamp - since >= LASTING_MS)) return false;
    if (latest > time) [time, since] = [latest, stamp];
  }
  return true;
}

const TYPES = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: Float64Array };

/** Numbers of `width` bytes, each to be added to `base`. With a width of 0, all equal `base`. */
interface Section {
  at: number;
  length: number;
  width: 0 | keyof typeof TYPES;
  base: number;
}
export type Layout = Record<SectionName, Section>;

/** Where a chunk's sections can be had. */
export interface Body {
  layout: Layout;
  /** Valid until the next call. Undefined if they cannot be read any more. */
  bytes(at: number, length: number): Uint8Array | undefined;
}

export interface Built {
  chunk: Chunk;
  layout: Layout;
  bytes: Uint8Array;
}

export const NO_ROWS: RowSummary = {
  length: 0,
  rejected: 0,
  earliest: Number.POSITIVE_INFINITY,
  latest: Number.NEGATIVE_INFINITY,
  earliestSet: Number.POSITIVE_INFINITY,
  latestDue: Number.NEGATIVE_INFINITY,
  latestOnTime: Number.NEGATIVE_INFINITY,
};

export function summarize(rows: { length: number; time: Float64Array; doubt: Uint8Array; reason: Uint8Array }) {
  const { length, time, doubt, reason } = rows;
  const { UNREADABLE, NONE, AHEAD } = DOUBTS;
  let { rejected, earliest, latest, earliestSet, latestDue, latestOnTime } = NO_ROWS;
  for (let row = 0; row < length; row++) {
    if (reason[row] !== 0) rejected++;
    if (doubt[row] === UNREADABLE) continue;
    const at = time[row]!;
    if (at < earliest) earliest = at;
    if (at > latest) latest = at;
    if (at < earliestSet && !isBootTime(at)) earliestSet = at;
    if (at > latestDue && doubt[row] !== AHEAD) latestDue = at;
    if (at > latestOnTime && doubt[row] === NONE) latestOnTime = at;
  }
  return { length, rejected, earliest, latest, earliestSet, latestDue, latestOnTime };
}

export const joinSummaries = (one: RowSummary, other: RowSummary): RowSummary => ({
  length: one.length + other.length,
  rejected: one.rejected + other.rejected,
  earliest: Math.min(one.earliest, other.earliest),
  latest: Math.max(one.latest, other.latest),
  earliestSet: Math.min(one.earliestSet, other.earliestSet),
  latestDue: Math.max(one.latestDue, other.latestDue),
  latestOnTime: Math.max(one.latestOnTime, other.latestOnTime),
});

const widthFor = (most: number): Section['width'] => (most === 0 ? 0 : most < 1 << 8 ? 1 : most < 1 << 16 ? 2 : 4);

/** Turns whole numbers that lie close together into their distances from the least, in place. */
function narrow(numbers: Float64Array): Pick<Section, 'width' | 'base'> {
  let least = numbers[0] ?? 0;
  let greatest = least;
  for (let at = 0; at < numbers.length; at++) {
    const number = numbers[at]!;
    if (Math.trunc(number) !== number) return { width: 8, base: 0 };
    if (number < least) least = number;
    if (number > greatest) greatest = number;
  }
  if (!(greatest - least < 2 ** 32)) return { width: 8, base: 0 };
  for (let at = 0; at < numbers.length; at++) numbers[at]! -= least;
  return { width: widthFor(greatest - least), base: least };
}

/** A column of doubles, which packing changes; or one of whole numbers from 0 with the most that any may be. */
export type Unpacked = Float64Array | [column: Uint8Array | Int32Array, most: number];

/** A column that is given under two names is stored once. */
export function pack(columns: Record<SectionName, Unpacked>): Pick<Built, 'layout' | 'bytes'> {
  let size = 0;
  const sections = new Map<Unpacked, Section>();
  const columnOf = (given: Unpacked) => (Array.isArray(given) ? given[0] : given);
  for (const given of new Set(Object.values(columns))) {
    const { length } = columnOf(given);
    const form = Array.isArray(given) ? { width: widthFor(given[1]), base: 0 } : narrow(given);
    sections.set(given, { at: size, length, ...form });
    size += Math.ceil((length * form.width) / 8) * 8;
  }
  const bytes = new Uint8Array(size);
  for (const [given, { at, length, width }] of sections)
    if (width !== 0) new TYPES[width](bytes.buffer, at, length).set(columnOf(given));
  const layout = Object.fromEntries(Object.entries(columns).map(([name, given]) => [name, sections.get(given)]));
  return { layout: layout as Layout, bytes };
}

let gathered = new Float64Array(0);

/**
 * Fills the start of a column with a section, or with some of its rows, which rise or fall. False if the body cannot be
 * read any more.
 */
export function unpack(body: Body, name: SectionName, column: Column, rows?: Int32Array): boolean {
  const { at, length, width, base } = body.layout[name]!;
  if (width === 0 || rows?.length === 0) {
    column.fill(base, 0, rows?.length ?? length);
    return true;
  }
  const first = rows ? Math.min(rows[0]!, rows.at(-1)!) : 0;
  const count = rows ? Math.abs(rows[0]! - rows.at(-1)!) + 1 : length;
  const bytes = body.bytes(at + first * width, count * width);
  if (!bytes) return false;
  const packed = new TYPES[width](bytes.buffer as ArrayBuffer, bytes.byteOffset, count);
  if (!rows) {
    column.set(packed);
    if (base !== 0) addToAll(column as Float64Array, length, base);
  } else if (column instanceof Float64Array) {
    gather(packed, first, base, rows, column);
  } else if (base === 0 && column instanceof Uint16Array && packed instanceof Uint16Array) {
    gatherIndexes(packed, first, rows, column);
  } else {
    // By way of doubles, since a loop that meets too many types of array is slow.
    if (gathered.length < rows.length) gathered = new Float64Array(rows.length * 2);
    gather(packed, first, base, rows, gathered);
    column.set(gathered.subarray(0, rows.length));
  }
  return true;
}

function addToAll(column: Float64Array, length: number, base: number): void {
  for (let at = 0; at < length; at++) column[at]! += base;
}

function gatherIndexes(packed: Uint16Array, first: number, rows: Int32Array, column: Uint16Array): void {
  for (let at = 0; at < rows.length; at++) column[at] = packed[rows[at]! - first]!;
}

function gather(packed: ArrayLike<number>, first: number, base: number, rows: Int32Array, column: Float64Array): void {
  for (let at = 0; at < rows.length; at++) column[at] = packed[rows[at]! - first]! + base;
}
