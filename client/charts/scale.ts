import { scaleLinear } from 'd3-scale';

export type Range = [from: number, to: number];

export const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);
export const shareOf = ([from, to]: Range, value: number) => (value - from) / (to - from);
export const valueAt = ([from, to]: Range, share: number) => from + share * (to - from);

/** A round range around a few values. Keeps `previous` while that holds them and is not far too wide. */
export function steadyRange(values: number[], previous?: Range, slack = 0.04): Range {
  if (values.length === 0) return previous ?? [0, 100];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least) * slack || Math.abs(most) * 0.1 || 1;
  const from = least > 0 ? Math.max(least - margin, 0) : least - margin;
  const next = scaleLinear([from, most + margin], [0, 1])
    .nice(20)
    .domain() as Range;
  if (!previous || least < previous[0] || most > previous[1]) return next;
  return next[1] - next[0] < (previous[1] - previous[0]) * 0.6 ? next : previous;
}

/** Moves rising places apart to at least `gap`, each group about its middle, and keeps them from 0 to `length`. */
export function spread(places: number[], gap: number, length: number): number[] {
  const pushedUp = places.map((_, at) =>
    Math.max(...places.slice(0, at + 1).map((place, from) => place + (at - from) * gap)),
  );
  const pushedDown = places.map((_, at) => Math.min(...places.slice(at).map((place, steps) => place - steps * gap)));
  return places.map((_, at) =>
    clamp((pushedUp[at]! + pushedDown[at]!) / 2, at * gap, length - (places.length - 1 - at) * gap),
  );
}

/** The power of ten that a dragged value moves by: from 100 to 1,000 steps across the range. */
export const stepOf = ([from, to]: Range) => Number(`1e${Math.floor(Math.log10((to - from) / 100))}`);

/** Without the stray digits that binary fractions leave. */
export const roundTo = (value: number, step: number) => Number((Math.round(value / step) * step).toPrecision(15));
