export const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !(value instanceof Uint8Array);

/** What a decoded record holds at the end of a path, or undefined. */
export function pick(record: unknown, names: readonly string[]): unknown {
  let value = record;
  for (let index = 0; index < names.length; index++) {
    if (!isContainer(value)) return undefined;
    const part = value[names[index]!];
    // All that a record inherits is a function or its prototype, so plain values need no slow test.
    if ((typeof part === 'function' || typeof part === 'object') && !Object.hasOwn(value, names[index]!))
      return undefined;
    value = part;
  }
  return value;
}
