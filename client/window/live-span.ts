import type { Pace } from '../../shared/fleet.ts';
import { LIVE_SPAN_MS } from '../../shared/protocol.ts';
import { DAY_MS, HOUR_MS } from '../../shared/time-units.ts';

const SPANS_MS = [
  LIVE_SPAN_MS,
  ...[5, 15].map((minutes) => minutes * 60_000),
  ...[1, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 3, 7, 30].map((days) => days * DAY_MS),
];
/** Of one key. A span that is on show is kept within wider bounds, so that it does not go back and forth. */
const READINGS = { wanted: 25, fewestKept: 18, mostKept: 180 };
/** From so many readings a second, a minute fills the charts whatever the number of keys. */
const FAST_RATE = 500;

/** How far back Live reaches, from the pace of the newest readings. `now` is the server's clock. */
export function liveSpanMs({ intervalMs, covered }: Pace, now: number, previous = LIVE_SPAN_MS): number {
  const { from, to, readings } = covered;
  if (!intervalMs || from === null || to === null) return LIVE_SPAN_MS;
  const isFast = (readings * 1000) / (to - from) >= FAST_RATE * (previous > LIVE_SPAN_MS ? 1.2 : 1);
  // The times of a replay say nothing of how fast it arrives.
  const isOfAnotherTime = Math.abs(now - to) > Math.max(DAY_MS, intervalMs * READINGS.wanted);
  if (isFast || isOfAnotherTime || to - from <= LIVE_SPAN_MS) return LIVE_SPAN_MS;
  const shown = previous / intervalMs;
  if (shown >= READINGS.fewestKept && shown <= READINGS.mostKept) return previous;
  return SPANS_MS.find((spanMs) => spanMs >= intervalMs * READINGS.wanted) ?? SPANS_MS.at(-1)!;
}
