import type { Crash } from '../../shared/demo.ts';
import { type Plot, xOf } from '../charts/plot.ts';

/** Catching up is often over in a moment, and so is an outage on a long range. */
const LEAST_PIXELS = 4;

/**
 * Where a crash's outage and recovery begin and end, in pixels; null if neither is in the plot's time. A plot that
 * follows new readings stalls before the outage, so there one that goes on is marked at the edge.
 */
export function spansOf(plot: Plot, { killedAt, resumedAt, caughtUpAt, failure }: Crash, followsReadings: boolean) {
  const isReached = (time: number | undefined) => time !== undefined && xOf(plot, time) <= plot.width;
  const hasBegun = isReached(killedAt) || (followsReadings && !resumedAt);
  const xOrEnd = (time: number | undefined) => (time === undefined ? plot.width : xOf(plot, time));
  const resumed = xOrEnd(resumedAt);
  const killed = Math.min(xOf(plot, killedAt), resumed - LEAST_PIXELS);
  const caughtUp = Math.max(xOrEnd(caughtUpAt), resumed + LEAST_PIXELS);
  if ((failure && !caughtUpAt) || caughtUp < 0 || !hasBegun) return null;
  return { killed, resumed, caughtUp, showsRecovery: isReached(resumedAt) };
}
