// A window's values in order, without holding them all: each piece has its own sorted list.
import { firstIndex } from '../../base/arithmetic.ts';
import { type SortedValues, totalOf, ValueCounts } from '../cache/value-counts.ts';
import { isWhole, type Piece, type Rows } from '../rows.ts';
import type { Window } from '../window.ts';

/** Lists with more are read again each time, since a few would push out all others. */
const MAX_KEPT_VALUES = 16_384;
/** About so many distinct values lie between two splitters. */
const VALUES_IN_BUCKET = 1024;
const MAX_SPLITTERS = 65_536;

export type ValueLists = () => AsyncIterable<SortedValues> | Iterable<SortedValues>;

/** How many readings come before the first value that has `reached` something. */
export function countBefore({ values, upTo }: SortedValues, reached: (value: number) => boolean): number {
  const index = firstIndex(values.length, (at) => reached(values[at]!));
  return index > 0 ? upTo[index - 1]! : 0;
}

/** `rank` counts from 1. */
export const valueAt = ({ values, upTo }: SortedValues, rank: number): number =>
  values[firstIndex(values.length, (at) => upTo[at]! >= rank)]!;

async function valuesOfPicked(rows: Rows, all: Float64Array): Promise<SortedValues> {
  const { length, valueRank } = await rows.load('valueRank');
  const counts = new Float64Array(all.length + 1);
  for (let row = 0; row < length; row++) counts[valueRank[row]!]!++;
  const upTo = counts.subarray(0, all.length).filter((count) => count > 0);
  for (let at = 1; at < upTo.length; at++) upTo[at]! += upTo[at - 1]!;
  return { values: all.filter((_, rank) => counts[rank]! > 0), upTo };
}

/** Each list is valid until the next. */
export async function* valuesByPiece(window: Window, signal: AbortSignal): AsyncGenerator<SortedValues> {
  const { cache, answers } = window.stores;
  const subjectOf = (piece: Piece) => (isWhole(piece) ? piece.chunk : piece);
  const unknown: Piece[] = [];
  for (const piece of window.pieces) {
    const known = answers.get(subjectOf(piece));
    if (known) yield known.answer as SortedValues;
    else unknown.push(piece);
  }

  const reused = { values: new Float64Array(0), upTo: new Float64Array(0) };
  for await (const rows of window.scan(signal, unknown)) {
    const { piece } = rows;
    const read = (name: keyof SortedValues) => {
      const columnFor = (length: number) => {
        if (length <= MAX_KEPT_VALUES) return new Float64Array(length);
        if (reused[name].length < length) reused[name] = new Float64Array(length * 2);
        return reused[name].subarray(0, length);
      };
      return cache.section(piece.chunk, name, columnFor, signal);
    };
    const values = await read('values');
    const list = isWhole(piece) ? { values, upTo: await read('upTo') } : await valuesOfPicked(rows, values);
    if (list.values.length <= MAX_KEPT_VALUES)
      answers.set(subjectOf(piece), { version: null, answer: list, bytes: list.values.byteLength * 2 });
    yield list;
  }
}

/** One list for all, or undefined if that would have too many distinct values. */
export async function merged(lists: ValueLists, most: number): Promise<SortedValues | undefined> {
  const counts = new ValueCounts();
  for await (const list of lists()) {
    counts.addAll(list);
    if (counts.size > most) return undefined;
  }
  return counts.sorted();
}

/** Values that part all others into buckets of a similar size. The last is above them all. */
async function splittersOf(lists: ValueLists, readings: number): Promise<Float64Array> {
  const stride = Math.max(
    Math.min(VALUES_IN_BUCKET, Math.ceil(Math.sqrt(readings))),
    Math.ceil(readings / MAX_SPLITTERS),
  );
  const splitters = new ValueCounts();
  let at = 0;
  for await (const { values } of lists()) {
    for (; at < values.length; at += stride) splitters.add(values[at]!, 1);
    // Another place in each list, or similar lists would all give the same splitters.
    at = Math.floor((at - values.length + stride * Math.SQRT1_2) % stride);
  }
  splitters.add(Number.POSITIVE_INFINITY, 1);
  return splitters.sorted().values;
}

/** The values at some ranks, exactly. Only the buckets that hold those ranks are ever sorted. */
export async function valuesAt(lists: ValueLists, readings: number, ranksOf: (total: number) => number[]) {
  const splitters = await splittersOf(lists, readings);
  const buckets = { values: splitters, upTo: new Float64Array(splitters.length) };
  for await (const { values, upTo } of lists()) {
    for (let bucket = 0, at = 0; bucket < splitters.length; bucket++) {
      while (at < values.length && values[at]! <= splitters[bucket]!) at++;
      if (at > 0) buckets.upTo[bucket]! += upTo[at - 1]!;
    }
  }

  const ranks = ranksOf(totalOf(buckets));
  const wanted = [...new Set(ranks.map((rank) => firstIndex(splitters.length, (at) => buckets.upTo[at]! >= rank)))];
  const found = new ValueCounts();
  for await (const list of lists()) {
    const indexAbove = (value: number) => firstIndex(list.values.length, (at) => list.values[at]! > value);
    for (const bucket of wanted)
      found.addAll(list, bucket > 0 ? indexAbove(splitters[bucket - 1]!) : 0, indexAbove(splitters[bucket]!));
  }
  // Each other bucket stands as its splitter, with all its readings.
  const isWanted = new Set(wanted);
  for (let bucket = 0; bucket < splitters.length; bucket++)
    if (!isWanted.has(bucket)) found.addAll(buckets, bucket, bucket + 1);
  const sorted = found.sorted();
  return ranks.map((rank) => valueAt(sorted, rank));
}
