// A lookup in a large table waits for memory several times, and its branches keep the next from starting meanwhile.
// So a loop without branches first reads what some lookups will need, and the processor waits for many at once.

export type Column = Uint8Array | Uint16Array | Int32Array | Float64Array;

/** Doubles every column that an object has. */
export function growColumns(table: object): void {
  for (const [name, column] of Object.entries(table))
    if (ArrayBuffer.isView(column)) Reflect.set(table, name, grown(column as Column, (column as Column).length * 2));
}

/** A longer column of the same type that starts with this one's contents. */
export function grown<T extends Column>(column: T, length: number): T {
  const longer = new (column.constructor as new (length: number) => T)(length);
  longer.set(column);
  return longer;
}

/** For a column beside a batch's. It is ample from the start, as V8 compiles a loop anew when its column first grows. */
export const roomFor = (rows: number): number => Math.max(rows * 2, 16_384);

/** Tables of up to this many keys stay in the processor's cache anyway. */
export const CACHED_KEYS = 4096;
export const PREFETCHED_ROWS = 256;

const kept = new Float64Array(1);

/** V8 would remove a loop whose result is not used. */
export function keep(result: number): void {
  kept[0] = result;
}
