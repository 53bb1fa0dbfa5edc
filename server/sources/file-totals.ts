import { type Batch, REJECTED } from '../core/batch.ts';

const TOTALS = /^[ \t,;|"]{0,80}(?:(?:grand )?totals?|sum|summe|gesamt):?"? ?[,;|\t]/im;
const TOTALS_LABEL_BYTES = 100;

/** Whether a row that looks like totals has more rows after it, which makes its label an ordinary key. */
export function hasTotalsAsKey({ data }: Batch, from: number): boolean {
  const text = data.bytes.toString('latin1', from, data.size);
  const index = text.search(TOTALS);
  return index >= 0 && /[\r\n][^\r\n]*\d/.test(text.slice(index));
}

/** A spreadsheet's last row may add up the others, and would pass for a very high reading. */
export function endsInTotals({ length, band, start, end, data }: Batch): boolean {
  const row = length - 1;
  if (row < 0 || band[row] === REJECTED) return false;
  return TOTALS.test(data.bytes.toString('latin1', start[row], Math.min(end[row]!, start[row]! + TOTALS_LABEL_BYTES)));
}

export function rejectTotals(batch: Batch, hasTime: boolean): void {
  const row = batch.length - 1;
  if (hasTime && Number.isNaN(batch.time[row])) batch.untimed--;
  batch.reject(row, 'malformed', 'A last row of totals is not a reading');
}
