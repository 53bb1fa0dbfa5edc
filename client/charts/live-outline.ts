import type { LiveStore } from '../connection/live-store.ts';
import { unlessEqual } from '../connection/use-live.ts';
import { axisAround, type ValueAxis } from './value-axis.ts';

/** More keys than this are drawn as dots, since their lines would only hide each other. */
const MAX_LINES = 24;

/** What the live charts share, and what must be said about them. */
export interface LiveOutline {
  values: ValueAxis;
  /** The keys on the charts; null if there are too many for lines. */
  keys: string[] | null;
  /** By band: whether there is anything to draw. */
  filled: boolean[];
  sampled: boolean;
  catchingUp: boolean;
}

export function outlineOf(
  { ticks, view }: LiveStore,
  only: ReadonlySet<string> | null,
  previous?: LiveOutline,
): LiveOutline {
  const values: number[] = [];
  const keys = new Set<string>();
  const filled = view.rule?.bands.map(() => false) ?? [];
  const include = (value: number, band: number) => {
    values.push(value);
    filled[band] = true;
  };
  for (const { bands, points } of ticks) {
    if (only) {
      for (const [key, value, band] of points) if (only.has(key)) include(value, band);
      continue;
    }
    bands.forEach((envelope, band) => {
      if (envelope) for (const value of [envelope.min, envelope.max]) include(value, band);
    });
    if (keys.size <= MAX_LINES) for (const [key] of points) keys.add(key);
  }
  const thresholds = view.steps.flatMap((step) => step.thresholds);
  const shown = only ?? keys;
  const outline = {
    values: axisAround(values, thresholds, previous?.values),
    keys: shown.size <= MAX_LINES ? [...shown].sort() : null,
    filled,
    sampled: ticks.some((tick) => tick.sampled),
    catchingUp: ticks.some((tick) => tick.catchingUp),
  };
  return unlessEqual(outline, previous);
}
