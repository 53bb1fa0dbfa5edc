import { roundTo, stepOf } from '../charts/scale.ts';

const SUGGESTED_SHARE = 0.9;

/** A round number that about the highest tenth lies above, and that leaves neither side empty if values differ. */
export function suggestThreshold(percentiles: number[]): number | undefined {
  const most = percentiles.at(-1)!;
  const exact = percentiles.slice(0, Math.ceil(percentiles.length * SUGGESTED_SHARE)).findLast((value) => value < most);
  if (exact === undefined) return percentiles[0];
  const least = percentiles[0]!;
  const bulkFrom = percentiles[Math.floor(percentiles.length * (1 - SUGGESTED_SHARE))]!;
  const round = exact > bulkFrom ? roundTo(exact, stepOf([bulkFrom, exact]) * 10) : exact;
  return round >= least && round < most ? round : exact;
}
