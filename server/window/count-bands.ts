import type { Rule } from '../../shared/rule.ts';
import type { Totals } from '../../shared/status.ts';
import { REJECTED } from '../core/batch.ts';
import { totalsOf } from '../core/totals.ts';

export function countBands(band: Uint8Array, { bands }: Rule): Totals {
  const counts = new Int32Array(REJECTED + 1);
  for (let row = 0; row < band.length; row++) counts[band[row]!]!++;
  return totalsOf(bands, counts, counts[REJECTED]!);
}
