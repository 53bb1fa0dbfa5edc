import type { SampledField } from './survey.ts';

/** Names that mark the value, the clearest first. */
const VALUE_NAMES = [
  /^(?:value|val|v|reading|measurement)$/,
  /^(?:temperature|temp|price)(?: (?:°?[cf]|celsius|usd|eur))?$/,
];

export const KEY_NAMES = [
  /^(?:sensor|device|station|machine|host|hostname|symbol|ticker|product|meter|location|city)(?: (?:id|name))?$/,
  /^(?:key|k|id)$/,
  /^(?:name|imei|serial(?: (?:number|no))?)$/,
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

/** Whether another number has as good a claim as a weak name: any letter but `t` beside `v`, or `room_temp` beside `temp`. */
export function rivalsName(other: SampledField, named: SampledField): boolean {
  if (named.words !== 'v') return valueRank(named) > 0 && other.words.endsWith(` ${named.words}`);
  // An integer too long for a double is an id.
  return /^[a-su-z]$/.test(other.words) && !other.isMostly((value) => Number(value) > Number.MAX_SAFE_INTEGER);
}

/** Whether a field is in an object that does not hold the value, as `old.time` is for `new.load`. */
export const isApartFrom = (value: SampledField | undefined, { name }: SampledField): boolean =>
  value !== undefined && !value.name.startsWith(name.slice(0, name.lastIndexOf('.') + 1));

/** No epoch time, compact date or spreadsheet's day is as small. */
const LARGEST_TEMPERATURE = 10_000;

/** Whether a field named `T` or `t` has numbers that could be temperatures. */
export const mayBeTemperature = (field: SampledField): boolean =>
  field.words === 't' &&
  field.isNumber &&
  !field.isMetadata &&
  field.isMostly((value) => Math.abs(Number.parseFloat(String(value))) < LARGEST_TEMPERATURE);

/** The numbers that are no times and no ids. A small `t` is the time only if it never falls and there is no other. */
export function measurementsOf(fields: SampledField[]): SampledField[] {
  const isClock = (field: SampledField) => {
    const numbers = field.values.map((value) => Number.parseFloat(String(value)));
    const neverFalls = numbers.every((number, at) => number >= (numbers[at - 1] ?? 0));
    const isOnlyTime = !fields.some((other) => other !== field && other.isTime);
    return neverFalls && isOnlyTime && !/T$|°|deg|[([][CFK][)\]]/.test(field.name);
  };
  return fields.filter((field) => field.isMeasurement || (mayBeTemperature(field) && !isClock(field)));
}

/** All that could be chosen as the value. Numbers that are named like ids come last. */
export function numbersOf(fields: SampledField[]): SampledField[] {
  const numbers = fields.filter(
    (field) => field.isNumber && !field.isMetadata && (!field.isTime || mayBeTemperature(field)),
  );
  return [...new Set([...measurementsOf(fields), ...numbers])];
}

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
