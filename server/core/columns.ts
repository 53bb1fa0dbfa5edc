export type Column = Uint8Array | Int32Array | Float64Array;

/** A longer column of the same type that starts with this one's contents. */
export function grown<T extends Column>(column: T, length: number): T {
  const longer = new (column.constructor as new (length: number) => T)(length);
  longer.set(column);
  return longer;
}
