import { startsAsNumber } from './width.ts';

/** Whether a row is the header again, in any order: it has most of the names, and no number that is not one of them. */
export function repeatsHeader(row: readonly string[], header: readonly string[]): boolean {
  const names = new Set(header.filter(Boolean));
  const shared = new Set(row.filter((cell) => names.has(cell)));
  return shared.size * 2 > names.size && !row.some((cell) => !names.has(cell) && startsAsNumber(Buffer.from(cell)));
}

/** Empty names at the end make no difference. */
export const isSameHeader = (one: readonly string[], other: readonly string[]): boolean =>
  (one.length > other.length ? one : other).every((_, cell) => (one[cell] ?? '') === (other[cell] ?? ''));

/** Whether a column has another place, which it has not if others were only added or removed after it. */
export const movesColumns = (row: readonly string[], header: readonly string[]): boolean =>
  header.some((name, cell) => name !== '' && row[cell] !== name && row.includes(name));
