import type { Pace } from '../../shared/fleet.ts';
import { LIVE_SPAN_MS, type Tick } from '../../shared/protocol.ts';
import { DEFAULT_WINDOW_READINGS } from '../../shared/read-defaults.ts';
import { DAY_MS, HOUR_MS } from '../../shared/time-units.ts';
import type { WindowSpec } from '../../shared/window.ts';

const SPANS_MS = [
  LIVE_SPAN_MS,
  ...[5, 15].map((minutes) => minutes * 60_000),
  ...[1, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 3, 7, 30].map((days) => days * DAY_MS),
];
/** How many readings of a key a span should hold. The span on show has wider bounds, so that the choice is stable. */
const READINGS = { wanted: 25, fewestKept: 18, mostKept: 180 };
/** From so many readings a second, a minute fills the charts whatever the number of keys. */
const FAST_RATE = 500;
/** The share of the minute that its readings must reach across, to be shown and to stay on show. */
const REACH = { wanted: 0.9, kept: 0.5 };
/** Fewer ticks than this are a burst, such as an upload of the past, and no stream. */
const STREAM_TICKS = 20;

/** What frames have brought in the last minute. */
interface Minute {
  readings: number;
  /** How far back they reach, as a share of the minute. A backlog at its beginning does not count. */
  reach: number;
  /** Its first readings are a backlog, which may be hours long, and later ones are not. */
  beginsWithBacklog?: boolean;
  /** Apart from any backlog, it has more readings than the newest stretch of the source would. */
  isCrowded?: boolean;
}

const readingsIn = (ticks: Tick[]) =>
  ticks.flatMap(({ bands }) => bands).reduce((sum, envelope) => sum + (envelope?.count ?? 0), 0);

export function minuteOf(ticks: Tick[], now: number): Minute {
  const timely = ticks.filter(({ catchingUp }) => !catchingUp);
  const first = timely[0] ?? ticks[0];
  return {
    readings: readingsIn(ticks),
    reach: first ? (now - first.at) / LIVE_SPAN_MS : 0,
    beginsWithBacklog: first !== ticks[0],
    isCrowded: timely.length >= STREAM_TICKS && readingsIn(timely) >= DEFAULT_WINDOW_READINGS,
  };
}

const AS_ARRIVED: WindowSpec = { live: true };
/** With `last`, which spares the server from reading all of the source for the sake of a short span. */
const newest = (spanMs?: number): WindowSpec => ({ last: DEFAULT_WINDOW_READINGS, spanMs });
const roundSpanMs = (wantedMs: number) => SPANS_MS.find((spanMs) => spanMs >= wantedMs) ?? SPANS_MS.at(-1)!;

/**
 * What Live shows: the minute that frames bring if that fills the charts, and else the newest stretch of the source.
 * `now` is the server's clock.
 */
export function liveWindow({ intervalMs, covered }: Pace, minute: Minute, now: number, previous?: WindowSpec) {
  const { from, to, readings } = covered;
  if (from === null || to === null) return AS_ARRIVED;
  if (!intervalMs || to - from <= LIVE_SPAN_MS) return minute.readings > 0 ? AS_ARRIVED : newest();
  const isFull =
    minute.isCrowded ||
    (previous?.live ? minute.reach >= REACH.kept : minute.reach >= REACH.wanted && !minute.beginsWithBacklog);
  const fastRate = FAST_RATE * (previous?.spanMs ? 1.2 : 1);

  // The times of a replay say nothing of how fast it arrives.
  if (Math.abs(now - to) > Math.max(DAY_MS, intervalMs * READINGS.wanted)) {
    const keys = (readings * intervalMs) / (to - from);
    const enough = Math.min(keys * (previous?.live ? READINGS.fewestKept : READINGS.wanted), fastRate * 60);
    return isFull && minute.readings >= enough ? AS_ARRIVED : newest(roundSpanMs(intervalMs * READINGS.mostKept));
  }

  const previousMs = previous?.spanMs ?? LIVE_SPAN_MS;
  const isKept = previousMs / intervalMs >= READINGS.fewestKept && previousMs / intervalMs <= READINGS.mostKept;
  const isFast = (readings * 1000) / (to - from) >= fastRate;
  const spanMs = isFast ? LIVE_SPAN_MS : isKept ? previousMs : roundSpanMs(intervalMs * READINGS.wanted);
  if (spanMs > LIVE_SPAN_MS) return { spanMs };
  return isFull ? AS_ARRIVED : newest(spanMs);
}
