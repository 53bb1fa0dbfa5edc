// The first and last time of a window. One wrong clock must not stretch it over decades.

import { DAY_MS, YEAR_MS } from '../../shared/time-units.ts';
import type { Coverage } from '../../shared/window.ts';
import { grown } from '../base/typed-arrays.ts';
import { DOUBTS, isBootTime, ODD } from '../model/clocks.ts';
import { PartitionClocks } from '../model/partition-clocks.ts';
import type { RowSummary } from './cache/chunk.ts';
import type { Columns } from './rows.ts';

/** The part of a window that this needs. */
interface Readings {
  summary: RowSummary;
  /** By the stamps: for how long records have gone on coming since the last that was on time. */
  sinceOnTimeMs: number;
  keys: { size: number };
  /** With key and time, each key's in order, and the steps that `clocks` gives them. */
  parts(clocks: PartitionClocks): Promise<AsyncIterable<[Columns, Float64Array]>>;
  /** With key, time and doubt, in any order: at least all readings from a time on. */
  partsFrom(time: number): AsyncIterable<Columns>;
}

/**
 * Whether the keys that are ahead of their stamps are fewer than those that were on time as shortly before. Not once those
 * have all stopped for longer than the others are ahead.
 */
async function areFewAhead({ summary, sinceOnTimeMs, partsFrom }: Readings): Promise<boolean> {
  const { latest, latestOnTime } = summary;
  if (!Number.isFinite(latestOnTime) || latest - latestOnTime <= 2 * sinceOnTimeMs) return false;
  const from = latestOnTime - Math.min(latest - latestOnTime, DAY_MS);
  const [recent, ahead] = [new Set<number>(), new Set<number>()];
  for await (const { length, key, time, doubt } of partsFrom(from)) {
    for (let row = 0; row < length; row++) {
      if (time[row]! < from || doubt[row] === DOUBTS.UNREADABLE) continue;
      recent.add(key[row]!);
      if (time[row]! > latestOnTime) ahead.add(key[row]!);
    }
  }
  return ahead.size * 2 < recent.size;
}

/** The earliest sound time of the keys whose clocks are not bad, and each key's newest in rising order. */
async function byClocks({ parts, keys }: Readings) {
  const clocks = new PartitionClocks();
  let firsts = new Float64Array(0);
  for await (const [{ length, key, time }, step] of await parts(clocks)) {
    if (firsts.length < keys.size) firsts = grown(firsts, keys.size * 2).fill(Number.POSITIVE_INFINITY, firsts.length);
    for (let row = 0; row < length; row++)
      if (time[row]! < firsts[key[row]!]! && step[row] !== ODD && !isBootTime(time[row]!))
        firsts[key[row]!] = time[row]!;
  }
  for (const key of clocks.bad) firsts[key] = Number.POSITIVE_INFINITY;
  const earliest = firsts.reduce((least, time) => Math.min(least, time), Number.POSITIVE_INFINITY);
  const newest = Float64Array.from({ length: keys.size }, (_, key) => clocks.own.newestOf(key));
  return { earliest, newest: newest.filter((time) => !Number.isNaN(time)).sort() };
}

/**
 * A few keys that are ahead of their stamps do not set the end. Where many are, a time over an hour ahead is the end only
 * if it is a key's newest sound time, and at most a day past the rest or past most keys' newest. An odd time is the start
 * only if it is within a year of the sound ones.
 */
export async function soundSpanOf(readings: Readings): Promise<Pick<Coverage, 'from' | 'to'>> {
  const { earliest, earliestSet, latest, latestDue, latestOnTime } = readings.summary;
  const plainEnd = (await areFewAhead(readings)) ? latestOnTime : latest === latestDue ? latest : undefined;
  if (plainEnd !== undefined && !(plainEnd - earliestSet > YEAR_MS))
    return { from: plainEnd > YEAR_MS ? earliestSet : earliest, to: plainEnd };

  const sound = await byClocks(readings);
  const usual = Math.max(latestDue, sound.newest[(sound.newest.length - 1) >> 1] ?? latestDue);
  const end = Math.max(latestDue, sound.newest.findLast((time) => time <= usual + DAY_MS) ?? latestDue);
  const to = plainEnd ?? (Number.isFinite(end) ? end : latest);
  const isStray = sound.earliest <= to && sound.earliest - earliestSet > YEAR_MS;
  return { from: to > YEAR_MS ? Math.min(isStray ? sound.earliest : earliestSet, to) : earliest, to };
}
