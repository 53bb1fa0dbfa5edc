// From what a query asks for to the readings that it is about.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { DEFAULT_WINDOW_READINGS } from '../../shared/read-defaults.ts';
import { DAY_MS } from '../../shared/time-units.ts';
import { type WindowSpec, windowSchema } from '../../shared/window.ts';
import { sum } from '../base/arithmetic.ts';
import { SidestreamError, tryOr } from '../base/errors.ts';
import { DOUBTS } from '../model/clocks.ts';
import type { Plan } from '../model/plan.ts';
import { Disorder, runsNewestFirst } from '../model/time-order.ts';
import { type Chunk, risesThrough } from './cache/chunk.ts';
import type { Stretch } from './cache/fill.ts';
import { ALL, type Cut, type Held, quotasOf } from './loader.ts';
import { type Piece, Rows } from './rows.ts';
import { type Stores, Window } from './window.ts';

const rangeSchema = windowSchema.pick({
  last: true,
  spanMs: true,
  from: true,
  to: true,
  all: true,
  live: true,
  positions: true,
  revision: true,
});
export type Range = z.infer<typeof rangeSchema>;

export function rangeOf({ last, spanMs, from, to, all, live, positions, revision }: WindowSpec): Range {
  const refuse = (message: string) => new SidestreamError('usage', 'invalid_window', message);
  const ways = [last ?? spanMs, from ?? to, all || undefined, live || undefined, positions, revision];
  if (ways.filter((way) => way !== undefined).length > 1)
    throw refuse('Give only one of last or spanMs or both, from with to, all, live, positions, and revision.');
  if (from !== undefined && to !== undefined && from > to) throw refuse('Give a from that is not later than to.');
  return JSON.parse(
    JSON.stringify({ last, spanMs, from, to, all: all || undefined, live: live || undefined, positions, revision }),
  );
}

/** A pin holds all that is needed to make its window again, so it outlives the thread and the process. */
const pinSchema = z.object({
  lineage: z.string(),
  range: rangeSchema,
  ends: z.array(z.int().min(0)).min(1),
  /** Only of a live window. */
  starts: z.array(z.int().min(0)).optional(),
});
export type Pin = z.infer<typeof pinSchema>;

export const encodePin = ({ lineage, range, ends, starts }: Pin): string =>
  Buffer.from(JSON.stringify({ lineage, range, ends, starts })).toString('base64url');

export const decodePin = (text = ''): Pin | undefined =>
  tryOr(() => pinSchema.parse(JSON.parse(Buffer.from(text, 'base64url').toString())), undefined);

/** How many of the newest readings a range is about. Any reading of the source may lie in a range of time. */
export const countOf = (range: Range): number =>
  range.last ?? (range.live || Object.keys(range).length === 0 ? DEFAULT_WINDOW_READINGS : ALL);

const firstTimeIn = (cuts: Cut[]) => cuts.find(({ chunk }) => chunk.leading < chunk.length)?.chunk.firstTime;

export const hasTimes = (held: Held[]): boolean => held.some(({ cuts }) => firstTimeIn(cuts) !== undefined);

/** Each partition's, in the order of positions. */
export function piecesIn(held: Held[]): Piece[][] {
  const anyTime = firstTimeIn(held.flatMap(({ cuts }) => cuts)) ?? 0;
  return held.map(({ cuts }) => piecesOf(cuts, anyTime));
}

function piecesOf(cuts: Cut[], anyTime: number): Piece[] {
  let timeBefore = firstTimeIn(cuts) ?? anyTime;
  let rowsBefore = 0;
  return cuts.map((cut) => {
    const { chunk } = cut;
    const piece = { ...cut, timeBefore, rowsBefore, summary: chunk };
    if (chunk.leading < chunk.length) timeBefore = chunk.lastTime;
    rowsBefore += chunk.length;
    return piece;
  });
}

/** The last `count` rows, of pieces that are in the window's order. */
function newestOf(pieces: Piece[], count: number, isReversed: boolean): Piece[] {
  let left = count;
  const kept = pieces.toReversed().map((piece) => {
    const rows = Math.min(left, piece.end - piece.start);
    left -= rows;
    return isReversed ? { ...piece, end: piece.start + rows } : { ...piece, start: piece.end - rows };
  });
  return kept.reverse();
}

/** A file whose keys' times mostly fall, or whose times do where no key has two. */
function isNewestFirst({ cuts }: Held): boolean {
  const timed = cuts.map(({ chunk }) => chunk).filter(({ leading, length }) => leading < length);
  const falls = sum(timed.map((chunk) => chunk.falls));
  return falls === 0 ? (timed[0]?.firstTime ?? 0) > (timed.at(-1)?.lastTime ?? 0) : runsNewestFirst(falls);
}

/** Calls `visit` with the key and time of each reading that has a time of its own. */
async function forEachTime(
  { cache, keys }: Stores,
  pieces: Piece[],
  signal: AbortSignal,
  visit: (key: number, time: number) => void,
): Promise<void> {
  const rows = new Rows(cache, keys, { from: -ALL, to: ALL, isTimed: true, isReversed: false }, signal);
  for (const piece of pieces) {
    await nextTurn(undefined, { signal });
    await rows.use(piece);
    const { length, key, time, doubt } = await rows.load('key', 'time', 'doubt');
    for (let row = 0; row < length; row++) if (doubt[row] !== DOUBTS.UNREADABLE) visit(key[row]!, time[row]!);
  }
}

/** By a file's last chunk, with the number of its rows. Every range of the file needs the answer. */
const knownUnsorted = new WeakMap<Chunk, { rows: number; isUnsorted: boolean }>();

async function isUnsortedFile(stores: Stores, file: Held, signal: AbortSignal): Promise<boolean> {
  const chunks = file.cuts.map(({ chunk }) => chunk);
  if (!stores.cache.hasTimeField || risesThrough(chunks)) return false;
  const known = knownUnsorted.get(chunks.at(-1)!);
  if (known?.rows === file.rows) return known.isUnsorted;
  const disorder = new Disorder(isNewestFirst(file) ? -1 : 1);
  await forEachTime(stores, piecesIn([file])[0]!, signal, (key, time) => disorder.add(key, time));
  knownUnsorted.set(chunks.at(-1)!, { rows: file.rows, isUnsorted: disorder.isUnsorted });
  return disorder.isUnsorted;
}

/** The time from which an unsorted file has its newest `count` readings. */
async function startOfNewest(stores: Stores, file: Held, count: number, signal: AbortSignal): Promise<number> {
  const times = new Float64Array(file.rows).fill(-ALL);
  let at = 0;
  await forEachTime(stores, piecesIn([file])[0]!, signal, (_, time) => {
    times[at++] = time;
  });
  return times.sort().at(-count) ?? -ALL;
}

interface Selection {
  plan: Plan;
  range: Range;
  /** By partition, as `held` is: the positions that were asked for, before any were found to be gone. */
  asked: Stretch[];
  held: Held[];
  pin: string;
  partial: boolean;
  /** Of a window by revision: whether a later one has routed readings, and whether the source was replaced since. */
  hasEnded?: boolean;
  isReplaced?: boolean;
}

export async function select(stores: Stores, selection: Selection, signal: AbortSignal): Promise<Window> {
  const { plan, range, asked, held, pin, partial, isReplaced } = selection;
  const isTimed = hasTimes(held) || held.every(({ rows }) => rows === 0);
  if (!isTimed && range.spanMs !== undefined) {
    const message = 'The readings carry no time. Give last, all, or row numbers in from and to.';
    throw new SidestreamError('usage', 'no_times', message);
  }
  const { wholeFile } = plan.shown.source;
  const isUnsorted = wholeFile && (await isUnsortedFile(stores, held[0]!, signal));
  const isReversed = wholeFile && !isUnsorted && isNewestFirst(held[0]!);
  const count = countOf(range);
  const quotas = quotasOf(isUnsorted ? ALL : count, held);
  const start = isUnsorted && count < held[0]!.rows ? await startOfNewest(stores, held[0]!, count, signal) : -ALL;
  const partitions = piecesIn(held).map((pieces, at) =>
    newestOf(isReversed ? pieces.reverse() : pieces, quotas[at]!, isReversed),
  );

  const cutOff = held.filter(
    ({ hole }, at) =>
      !hole && Math.min(stores.cache.extentOf(asked[at]!.partition).first, asked[at]!.to) > asked[at]!.from,
  );
  const lacksFrom = (time: number) => cutOff.some(({ cuts }) => (firstTimeIn(cuts) ?? ALL) > time);
  const isShort = cutOff.length > 0 && sum(held.map(({ rows }) => rows)) < count;
  const { revision } = range;
  const goesOn = revision !== undefined && selection.hasEnded === true;
  const filter = { from: start, to: ALL, isTimed, isReversed, isUnsorted };
  const whole = await Window.of(
    stores,
    partitions,
    filter,
    { pin, partial, cutShort: isShort || isReplaced ? 'source' : null, goesOn, revision },
    signal,
  );
  if ((range.spanMs ?? range.from ?? range.to) === undefined) return whole;

  const newest = whole.covered.to ?? 0;
  // The newest readings of a fast clock belong to the last hours too.
  const last = { from: newest - (range.spanMs ?? 0), to: newest + DAY_MS };
  const { from = -ALL, to = ALL } = range.spanMs === undefined ? range : last;
  return whole.narrowed(
    { from: Math.max(from, start), to },
    { cutShort: lacksFrom(from) ? 'source' : null, goesOn: to < newest },
    signal,
  );
}
