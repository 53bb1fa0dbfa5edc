/** Ignores inherited properties, since a name that users chose may be `constructor` or the like. */
export const ownValue = <Value>(values: Record<string, Value>, name: string): Value | undefined =>
  Object.hasOwn(values, name) ? values[name] : undefined;
