import { type ColumnName, type Columns, noColumns, withRoom } from './rows.ts';

const MERGED_ROWS = 16_384;

interface Cursor {
  parts: AsyncIterator<Columns, void>;
  columns: Columns;
  row: number;
}

async function advance(cursor: Cursor): Promise<boolean> {
  const { value, done } = await cursor.parts.next();
  if (!done) Object.assign(cursor, { columns: value, row: 0 });
  return !done;
}

/**
 * Merges the partitions' readings by time. Each keeps its order, even where its times step back, and of equal times
 * the first partition's comes first. No part may be empty, and each must have `time`, the named columns and the inputs.
 */
export async function* mergeByTime(
  partitions: AsyncIterable<Columns, void>[],
  names: ColumnName[],
  inputCount: number,
): AsyncGenerator<Columns, void> {
  if (partitions.length === 1) return yield* partitions[0]!;
  const merged = noColumns();
  merged.inputs = Array.from({ length: inputCount }, () => new Float64Array(MERGED_ROWS));
  const cursors: Cursor[] = [];
  for (const parts of partitions) {
    const cursor = { parts: parts[Symbol.asyncIterator](), columns: merged, row: 0 };
    if (await advance(cursor)) cursors.push(cursor);
  }
  const [fromCursor, fromRow] = [new Int32Array(MERGED_ROWS), new Int32Array(MERGED_ROWS)];

  while (cursors.length > 0) {
    const next = Float64Array.from(cursors, ({ columns, row }) => columns.time[row]!);
    let length = 0;
    let first = 0;
    do {
      first = 0;
      for (let other = 1; other < next.length; other++) if (next[other]! < next[first]!) first = other;
      const cursor = cursors[first]!;
      fromCursor[length] = first;
      fromRow[length++] = cursor.row++;
      if (cursor.row === cursor.columns.length) break;
      next[first] = cursor.columns.time[cursor.row]!;
    } while (length < MERGED_ROWS);

    for (const name of names) {
      const [column, sources] = [withRoom(merged, name, MERGED_ROWS), cursors.map(({ columns }) => columns[name])];
      for (let row = 0; row < length; row++) column[row] = sources[fromCursor[row]!]![fromRow[row]!]!;
    }
    for (const [index, column] of merged.inputs.entries()) {
      const sources = cursors.map(({ columns }) => columns.inputs[index]!);
      for (let row = 0; row < length; row++) column[row] = sources[fromCursor[row]!]![fromRow[row]!]!;
    }
    yield Object.assign(merged, { length });
    const cursor = cursors[first]!;
    if (cursor.row === cursor.columns.length && !(await advance(cursor))) cursors.splice(first, 1);
  }
}
