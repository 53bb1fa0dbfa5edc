import type { Field } from '../../shared/read.ts';

/** A name without what people vary: letter case, spaces, underscores and the way accents are stored. */
export const plainName = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_\u200b-]+/g, '');

/** The index of a field among named columns, or -1. A number past the last column may be a name, such as 2024. */
export function columnOf(field: Field, columns: readonly string[]): number {
  const name = String(field);
  const exact = columns.indexOf(name);
  if (typeof field === 'number') return field > columns.length && exact >= 0 ? exact : field - 1;
  if (exact >= 0) return exact;
  const loose = columns.map(plainName).indexOf(plainName(name));
  return loose < 0 && /^[1-9]\d*$/.test(name) ? Number(name) - 1 : loose;
}
