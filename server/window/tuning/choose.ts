// Which of the watches that were tried to offer, and how far to trust the first.

import type { Incident } from '../../../shared/tuning.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { sum } from '../../base/arithmetic.ts';
import type { Tally } from './tally.ts';

export interface Tried {
  watch: Watch;
  holdMs: number;
  /** How far its limit is from the median. */
  distance: number;
  tally: Tally;
}

/** A limit that is so many times nearer to the median than that on the other side lies in ordinary noise. */
const NOISE_RATIO = 10;

/** A further candidate may have this many false alarms. */
export const widerAllowance = (allowed: number): number => allowed * 3 + 2;

/** The one with the least figures, by the first that differs. */
function leastBy(all: Tried[], figuresOf: (tried: Tried) => number[]): Tried | undefined {
  let best: { tried: Tried; figures: number[] } | undefined;
  for (const tried of all) {
    const figures = figuresOf(tried);
    const at = figures.findIndex((figure, index) => figure !== best?.figures[index]);
    if (!best || figures[at]! < best.figures[at]!) best = { tried, figures };
  }
  return best?.tried;
}

const caughtOf = (indexes: number[], { caught }: Tally) =>
  indexes.reduce((count, index) => count + +caught.has(index), 0);

const isAbove = ({ watch }: Tried) => 'above' in watch;

/**
 * The best watch in each direction, the recommended one first. The watch that fits past incidents most tightly misses
 * the next, which is a little milder. So of those that catch the most, the best is the most sensitive that is allowed.
 * The alarms of `leftOut` incidents count neither for a watch nor against it.
 */
function bestOf(tried: Tried[], allowed: number, leftOut: number[] = []): Tried[] {
  // Without incidents, all that a watch can show is that it fires.
  const caughtBy = ({ tally }: Tried) =>
    tally.incidents.list.length === 0 ? Math.sign(tally.alarms) : tally.caught.size - caughtOf(leftOut, tally);
  const within = tried.filter(({ tally }) => tally.falseAlarms <= allowed);
  const bestIn = (side: Tried[]) =>
    leastBy(side, (each) => [-caughtBy(each), each.holdMs, each.distance, each.tally.falseAlarms, each.watch.deadband]);
  const sides = [within.filter(isAbove), within.filter((each) => !isAbove(each))].flatMap((side) => bestIn(side) ?? []);
  const [far, near] = sides.sort((one, other) => other.distance - one.distance);
  if (!far || !near) return sides;
  // Noise may well catch one incident more by chance.
  const isNoise = near.distance * NOISE_RATIO < far.distance && caughtBy(far) > 0;
  const lead = caughtBy(near) - caughtBy(far);
  const prefersNear = isNoise ? lead > 1 : lead > 0 || (lead === 0 && near.holdMs < far.holdMs);
  return prefersNear ? [near, far] : [far, near];
}

/** Of the watches that catch as many, the one with the fewest false alarms. */
export function quietestLike(first: Tried, tried: Tried[]): Tried {
  const rivals = tried.filter((each) => each.tally.caught.size >= first.tally.caught.size);
  return leastBy(rivals, (each) => [each.tally.falseAlarms, each.holdMs, each.distance, each.watch.deadband])!;
}

/** Greater is better. Without incidents, the number of alarms takes the place of the incidents caught. */
function meritsOf({ tally }: Tried): number[] {
  const { caught, missed, falseAlarms, delayMs } = tally.figures();
  return [caught + missed === 0 ? falseAlarms : caught, -falseAlarms, -(delayMs ?? Number.POSITIVE_INFINITY)];
}

/** The recommended watch, and then others that are each better in something than all before them. */
export function offered(tried: Tried[], allowed: number): Tried[] {
  const [first, opposite] = bestOf(tried, allowed);
  if (!first) return [];
  const sameSide = tried.filter((each) => isAbove(each) === isAbove(first));
  const within = (most: number) => bestOf(sameSide, most)[0]!;
  const others = [within(Math.floor(allowed / 2)), quietestLike(first, sameSide), within(widerAllowance(allowed))];
  if (opposite && opposite.tally.caught.size >= first.tally.caught.size) others.push(opposite);
  const chosen = [first];
  for (const other of others) {
    const merits = meritsOf(other);
    const addsSomething = chosen.every((each) => meritsOf(each).some((merit, at) => merits[at]! > merit));
    if (addsSomething && merits[0]! > 0) chosen.push(other);
  }
  return chosen;
}

/** The indexes of incidents, earliest first, in sets that are left out together: those of a key that overlap. */
export function foldsOf(incidents: Incident[]): number[][] {
  const folds: number[][] = [];
  const newest = new Map<string | undefined, { to: number; fold: number[] }>();
  for (const [index, { from, to, key }] of incidents.entries()) {
    const last = newest.get(key);
    const fold = last && from <= last.to ? last.fold : [];
    if (fold.push(index) === 1) folds.push(fold);
    newest.set(key, { to: Math.max(to, last?.to ?? to), fold });
  }
  return folds;
}

/** How many incidents the recommended watch catches when it is chosen without them. */
export const caughtWhenLeftOut = (tried: Tried[], allowed: number, folds: number[][]): number =>
  sum(
    folds.flatMap((fold) =>
      bestOf(tried, allowed, fold)
        .slice(0, 1)
        .map(({ tally }) => caughtOf(fold, tally)),
    ),
  );

/** How many incidents so many alarms would catch if they came at random. Each covers a share of the readings. */
export const caughtByChance = (alarms: number, shares: number[]): number =>
  sum(shares.map((share) => 1 - Math.exp(-alarms * share)));
