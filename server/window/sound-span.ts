// The first and last time of a window. One wrong clock must not stretch it over decades.

import { DAY_MS, YEAR_MS } from '../../shared/time-units.ts';
import type { Coverage } from '../../shared/window.ts';
import { Clocks, isBootTime, ODD } from '../model/clocks.ts';
import type { RowSummary } from './cache/chunk.ts';
import type { Columns } from './rows.ts';

/** The part of a window that this needs. */
interface Readings {
  summary: RowSummary;
  keyCount(): number;
  /** With key, band, time and doubt, each key's in order. */
  parts(): Promise<AsyncIterable<Columns>>;
}

/** The earliest sound time, and each key's newest in rising order. */
async function byClocks({ parts, keyCount }: Readings) {
  const clocks = new Clocks();
  let step = new Float64Array(0);
  let earliest = Number.POSITIVE_INFINITY;
  for await (const columns of await parts()) {
    const { length, time } = columns;
    if (step.length < length) step = new Float64Array(time.length);
    clocks.reserve(keyCount());
    clocks.advance(columns, step);
    for (let row = 0; row < length; row++)
      if (time[row]! < earliest && step[row] !== ODD && !isBootTime(time[row]!)) earliest = time[row]!;
  }
  const newest = Float64Array.from({ length: keyCount() }, (_, key) => clocks.newestOf(key));
  return { earliest, newest: newest.filter((time) => !Number.isNaN(time)).sort() };
}

/**
 * A time ahead of its stamp is the end only if it is a key's newest sound time, and at most a day past the rest or past
 * most keys' newest. An odd time is the start only if it is within a year of the sound ones.
 */
export async function soundSpanOf(readings: Readings): Promise<Pick<Coverage, 'from' | 'to'>> {
  const { earliest, earliestSet, latest, latestDue } = readings.summary;
  if (latest === latestDue && !(latest - earliestSet > YEAR_MS))
    return { from: latest > YEAR_MS ? earliestSet : earliest, to: latest };

  const sound = await byClocks(readings);
  const usual = Math.max(latestDue, sound.newest[(sound.newest.length - 1) >> 1] ?? latestDue);
  const end = Math.max(latestDue, sound.newest.findLast((time) => time <= usual + DAY_MS) ?? latestDue);
  const to = Number.isFinite(end) ? end : latest;
  const isStray = sound.earliest <= to && sound.earliest - earliestSet > YEAR_MS;
  return { from: to > YEAR_MS ? Math.min(isStray ? sound.earliest : earliestSet, to) : earliest, to };
}
