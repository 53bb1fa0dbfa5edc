// Puts the readings of an unsorted file in time order.

import { type ColumnName, type Columns, noColumns, withRoom } from './rows.ts';

const SORTED_ROWS = 16_384;

/** Copies the parts, which have `count` rows in all, into one set of columns. */
export async function joinParts(
  parts: AsyncIterable<Columns, void>,
  count: number,
  names: ColumnName[],
  inputCount = 0,
): Promise<Columns> {
  const all = noColumns();
  all.inputs = Array.from({ length: inputCount }, () => new Float64Array(count));
  for await (const part of parts) {
    const { length } = part;
    for (const name of names) withRoom(all, name, count).set(part[name].subarray(0, length), all.length);
    for (const [index, column] of all.inputs.entries()) column.set(part.inputs[index]!.subarray(0, length), all.length);
    all.length += length;
  }
  return all;
}

/** The rows by rising time. Those of equal times keep their order. */
export const orderOf = ({ length, anyTime }: Columns): Int32Array =>
  new Int32Array(length).map((_, row) => row).sort((one, other) => anyTime[one]! - anyTime[other]! || one - other);

/** Each part is valid until the next. */
export function* partsInOrder(all: Columns, order: Int32Array, names: ColumnName[]): Generator<Columns, void> {
  const part = noColumns();
  part.inputs = all.inputs.map(() => new Float64Array(SORTED_ROWS));
  const pairs = [
    ...names.map((name) => [withRoom(part, name, SORTED_ROWS), all[name]] as const),
    ...part.inputs.map((column, index) => [column, all.inputs[index]!] as const),
  ];
  for (let start = 0; start < order.length; start += SORTED_ROWS) {
    const rows = order.subarray(start, start + SORTED_ROWS);
    for (const [column, source] of pairs) for (let at = 0; at < rows.length; at++) column[at] = source[rows[at]!]!;
    yield Object.assign(part, { length: rows.length });
  }
}
