// Gives the readings of a key whose clock is bad a place in ranges and charts, near the readings that came with them.

import { HOUR_MS } from '../../../shared/time-units.ts';
import { REJECTED } from '../../model/batch.ts';
import { DOUBTS } from '../../model/clocks.ts';
import type { KeyTable } from '../../model/key-table.ts';
import { type ClockedReadings, PartitionClocks, STAND_INS, STILL, UPTIMES_END } from '../../model/partition-clocks.ts';

/** A key, and the last time that its bad clock showed, or null for none. */
export type BadClock = [key: string, time: number | null];

/** A header lists so many at most. They serve short chunks, which have too few readings of a key to show its clock. */
const MAX_LISTED = 1000;

type Rows = Omit<ClockedReadings, 'band'> & { reason: Uint8Array };

const isAlike = (time: number, shown: number) => Object.is(time, shown) || (time < UPTIMES_END && shown < UPTIMES_END);

/** In place of 1 among the marks: the row's clock is fast, though its stamp does not show that. */
const FAST_MARK = 2;

/** By row: 1 where the time is missing, or is what a bad clock showed, in these rows or in the `known` ones before. */
export function findBadClocks(rows: Rows, keys: KeyTable, known: BadClock[]) {
  const { length, key, time, reason } = rows;
  const shown = new Map(known.map(([text, at]) => [keys.idOfText(text), at ?? Number.NaN]));
  const clocks = new PartitionClocks();
  const timed = time.slice(0, length);
  const band = new Uint8Array(length);
  for (let row = 0; row < length; row++) if (reason[row] !== 0) band[row] = REJECTED;
  clocks.advance({ ...rows, band, time: timed }, keys.size, new Float64Array(length));
  if (clocks.leads.size + shown.size === 0 && !clocks.standsIn.includes(STAND_INS.TIME)) return undefined;

  // A time that is less than an hour off is near enough.
  const isOff = (row: number) => clocks.standsIn[row]! > 0 && !(Math.abs(timed[row]! - time[row]!) <= HOUR_MS);
  for (let row = length - 1; row >= 0; row--) if (isOff(row)) shown.set(key[row]!, time[row]!);
  const marks = new Uint8Array(length);
  const listed = new Map(shown);
  for (let row = 0; row < length; row++) {
    const id = key[row]!;
    if (clocks.leads.has(id) && rows.doubt[row] === DOUBTS.NONE) marks[row] = FAST_MARK;
    if (reason[row] !== 0 || !shown.has(id)) continue;
    marks[row] = +(isOff(row) || isAlike(time[row]!, shown.get(id)!));
    if (marks[row]) listed.set(id, time[row]!);
    else listed.delete(id);
  }
  const list = [...listed].slice(0, MAX_LISTED);
  return { marks, list: list.map(([id, at]): BadClock => [keys.textOf(id), Number.isNaN(at) ? null : at]) };
}

/** A marked row takes the time of the last good one, or of the first, moved as its stamp is from theirs. */
export function replaceTimes({ length, time, doubt, reason, stamp }: Rows, marks: Uint8Array): void {
  const isGood = (row: number) => marks[row] === 0 && reason[row] === 0 && doubt[row] === DOUBTS.NONE;
  let good = marks.findIndex((_, row) => isGood(row));
  for (let row = 0; row < length; row++) {
    if (isGood(row)) good = row;
    if (marks[row] === FAST_MARK && reason[row] === 0) doubt[row] = DOUBTS.FAST;
    if (marks[row] !== 1) continue;
    const waited = stamp[row]! - stamp[good]!;
    time[row] = good < 0 ? stamp[row]! : time[good]! + (Math.abs(waited) < STILL.ms ? 0 : waited);
    doubt[row] = good >= 0 || stamp[row] !== 0 ? DOUBTS.NONE : DOUBTS.UNREADABLE;
  }
}
