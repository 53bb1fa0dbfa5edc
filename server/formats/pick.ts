export const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !(value instanceof Uint8Array);

/** What a decoded record holds at the end of a path, or undefined. */
export function pick(record: unknown, names: readonly string[]): unknown {
  let value = record;
  for (const name of names) {
    if (!isContainer(value) || !Object.hasOwn(value, name)) return undefined;
    value = value[name];
  }
  return value;
}
