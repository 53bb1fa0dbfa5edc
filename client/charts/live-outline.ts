import { MAX_LINES, type Tick } from '../../shared/protocol.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { unlessEqual } from '../connection/use-live.ts';
import { axisAround, type ValueAxis } from './value-axis.ts';

/** How long readings that have scrolled off may still affect the outline. */
const RESCAN_MS = 2000;

/** The only keys to show, or null for all. */
export type KeyFilter = ReadonlySet<string> | null;

/** The axis, keys and caption flags that the live charts share. */
export interface LiveOutline {
  values: ValueAxis;
  /** The keys on the charts; null if there are too many for lines. */
  keys: string[] | null;
  /** By band: whether there is anything to draw. */
  filled: boolean[];
  sampled: boolean;
  catchingUp: boolean;
}

/** The values of a tick that the axis must hold. */
function visitValues({ bands, points }: Tick, only: KeyFilter, visit: (value: number, band: number) => void): void {
  if (only) for (const [key, value, band] of points) only.has(key) && visit(value, band);
  else
    bands.forEach((envelope, band) => {
      if (envelope) for (const value of [envelope.min, envelope.max]) visit(value, band);
    });
}

function scanTicks({ ticks, view }: LiveStore, only: KeyFilter, previous?: LiveOutline): LiveOutline {
  const values: number[] = [];
  const keys = new Set(only);
  const filled = view.rule?.bands.map(() => false) ?? [];
  const include = (value: number, band: number) => {
    values.push(value);
    filled[band] = true;
  };
  for (const tick of ticks) {
    visitValues(tick, only, include);
    if (!only && keys.size <= MAX_LINES) for (const [key] of tick.points) keys.add(key);
  }
  const thresholds = view.steps.flatMap((step) => step.thresholds);
  return {
    values: axisAround(values, thresholds, previous?.values),
    keys: keys.size <= MAX_LINES || only ? [...keys].sort() : null,
    filled,
    sampled: ticks.some((tick) => tick.sampled),
    catchingUp: ticks.some((tick) => tick.catchingUp),
  };
}

function fits(tick: Tick, only: KeyFilter, { values, keys, filled, sampled, catchingUp }: LiveOutline): boolean {
  let isWithin = true;
  visitValues(tick, only, (value, band) => {
    isWithin &&= !!filled[band] && value >= values.range[0] && value <= values.range[1];
  });
  const hasNewKey = !only && !!keys && tick.points.some(([key]) => !keys.includes(key));
  return isWithin && !hasNewKey && (sampled || !tick.sampled) && (catchingUp || !tick.catchingUp);
}

/** A selector for `useLive`. It scans the whole minute every `RESCAN_MS`, or at once if a new tick does not fit. */
export function outlineSelector(only: KeyFilter) {
  let last: { at: number; steps: unknown; newest: Tick | undefined } | undefined;
  return (store: LiveStore, previous?: LiveOutline): LiveOutline => {
    const { now, ticks, view } = store;
    if (previous && last?.steps === view.steps && Math.abs(now - last.at) < RESCAN_MS) {
      const newTicks = ticks.slice(last.newest ? ticks.lastIndexOf(last.newest) + 1 : 0);
      last.newest = ticks.at(-1);
      if (newTicks.every((tick) => fits(tick, only, previous))) return previous;
    }
    last = { at: now, steps: view.steps, newest: ticks.at(-1) };
    const next = scanTicks(store, only, previous);
    // An axis that is the same object spares the charts from being drawn again.
    return unlessEqual({ ...next, values: unlessEqual(next.values, previous?.values) }, previous);
  };
}
