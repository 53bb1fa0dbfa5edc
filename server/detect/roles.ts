import type { SampledField } from './survey.ts';

/** Names that mark the value, the clearest first. */
const VALUE_NAMES = [
  /^(?:value|val|v|reading|measurement)$/,
  /^(?:temperature|temp|price)(?: (?:°?[cf]|celsius|usd|eur))?$/,
];

export const KEY_NAMES = [
  /^(?:sensor|device|station|machine|host|hostname|symbol|ticker|product|meter|location|city)(?: (?:id|name))?$/,
  /^(?:key|k|id)$/,
  /^name$/,
  / (?:id|key|name)$/,
];

export function rankIn(names: RegExp[], { words }: SampledField): number {
  const rank = names.findIndex((name) => name.test(words));
  return rank < 0 ? Number.POSITIVE_INFINITY : rank;
}

/** Lower for a clearer name; infinite for a name that does not suggest a value. */
export const valueRank = (field: SampledField): number =>
  field.isMetadata ? Number.POSITIVE_INFINITY : rankIn(VALUE_NAMES, field);

export const hasValueName = (field: SampledField): boolean => Number.isFinite(valueRank(field));

/** Whether the name is a usual one for a value, a key or a time. */
export const hasKnownName = (field: SampledField): boolean =>
  field.hasTimeName || hasValueName(field) || Number.isFinite(rankIn(KEY_NAMES, field));

/** The middle column of `id, time, value` lines without a header, whose times may also be small counts. */
export function timeByPlace(fields: SampledField[]): SampledField | undefined {
  const middle = fields[1];
  if (fields.length !== 3 || fields.some(({ name }) => name !== '') || fields[0]!.isTime || !middle) return undefined;
  if (middle.isTime) return middle;
  const counts = middle.values.map((value) => (/^\d+$/.test(String(value)) ? Number(value) : Number.NaN));
  const isRising = counts.length > 1 && counts.every((count, index) => count >= (counts[index - 1] ?? 0));
  return isRising && counts[0]! < counts.at(-1)! && !fields[0]!.isNumber ? middle : undefined;
}
