import type { Totals } from '../../shared/status.ts';

export const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** `byBand` is in the order of `names`. Anything after those is left out. */
export function totalsOf(names: string[], byBand: ArrayLike<number>, rejected: number): Totals {
  const bands = Object.fromEntries(names.map((name, band) => [name, byBand[band]!]));
  return { in: sum(Object.values(bands)) + rejected, bands, rejected };
}
