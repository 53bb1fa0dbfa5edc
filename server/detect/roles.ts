import type { SampledField } from './survey.ts';

/** Names that mark the value, the clearest first. */
const VALUE_NAMES = [
  /^(?:value|val|v|reading|measurement)$/,
  /^(?:temperature|temp|price)(?: (?:°?[cf]|celsius|usd|eur))?$/,
];

const KEY_NAMES = [
  /^(?:sensor|device|station|machine|host|hostname|symbol|ticker|product|meter|location|city)(?: (?:id|name))?$/,
  /^(?:key|k|id)$/,
  /^name$/,
  / (?:id|key|name)$/,
];

const CLOCK = /^\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d)(?:\s?[ap]\.?m\.?)?(?:\s?(?:Z|UTC|[-+][\d:]+))?$/i;

function rankIn(names: RegExp[], { words }: SampledField): number {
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
function timeByPlace(fields: SampledField[]): SampledField | undefined {
  const middle = fields[1];
  if (fields.length !== 3 || fields.some(({ name }) => name !== '') || fields[0]!.isTime || !middle) return undefined;
  if (middle.isTime) return middle;
  const counts = middle.values.map((value) => (/^\d+$/.test(String(value)) ? Number(value) : Number.NaN));
  const isRising = counts.length > 1 && counts.every((count, index) => count >= (counts[index - 1] ?? 0));
  return isRising && counts[0]! < counts.at(-1)! && !fields[0]!.isNumber ? middle : undefined;
}

/** The fields that could be the value. It is chosen only if there is exactly one. */
export function valueCandidates(fields: SampledField[], scaled: boolean): SampledField[] {
  if (timeByPlace(fields)) return fields.slice(2).filter((field) => field.isNumber);
  const named = fields.filter(hasValueName);
  // A field with a value's name stays a candidate while it is still empty, so that no other is chosen instead.
  const usable = named.filter((field) => field.isNumber || scaled || field.values.length === 0);
  const best = Math.min(...usable.map(valueRank));
  if (usable.length > 0) return usable.filter((field) => valueRank(field) === best);
  const measurements = fields.filter((field) => field.isMeasurement);
  return measurements.length > 0 && named.length > 0 ? [...named, ...measurements] : measurements;
}

/** Whether a field is the value by its name or by its place after a time, and not just as the only number. */
export const isObviousValue = (field: SampledField, fields: SampledField[]): boolean =>
  hasValueName(field) || (field.name === '' && fields[fields.indexOf(field) - 1]?.isTime === true);

/** Leaves out fields that occur in one record only, unless they alone offer a value or a value's name. */
export function withoutRareFields(fields: SampledField[]): SampledField[] {
  const common = fields.filter(({ occurrences }) => occurrences > 1);
  const suffices =
    valueCandidates(common, false).length > 0 && (common.some(hasValueName) || !fields.some(hasValueName));
  return suffices ? common : fields;
}

/** One field, or a date and a clock, or none. */
export function guessTime(fields: SampledField[], value: SampledField | undefined): SampledField[] {
  const others = fields.filter((field) => field !== value && !field.isMetadata);
  const times = others.filter((field) => field.isTime);
  const date = times.find((field) => field.hasTimeName) ?? times[0] ?? timeByPlace(fields);
  if (!date || date === value) return [];
  const isDay = date.isMostly(
    (text) => !String(text).includes(':') && (!date.isNumber || /^\d{8}$/.test(String(text))),
  );
  const clock = others.find((field) => field !== date && field.isMostly((text) => CLOCK.test(String(text))));
  return isDay && clock ? [date, clock] : [date];
}

const repeats = ({ values }: SampledField) => new Set(values).size < values.length;

/** A field whose name says that it is the key. Text beats numbers, and values that repeat beat serial numbers. */
export function namedKey(free: SampledField[]): SampledField | undefined {
  const cost = (field: SampledField) => rankIn(KEY_NAMES, field) + (repeats(field) ? 0 : 0.5) + +field.isNumber / 4;
  const named = free.filter((field) => field.values.length > 0 && Number.isFinite(cost(field)));
  return named.sort((a, b) => cost(a) - cost(b))[0];
}

/** The first field of text, or the first of `id, time, value`. */
export function likelyKey(free: SampledField[], all: SampledField[]): SampledField | undefined {
  if (timeByPlace(all) && free.includes(all[0]!)) return all[0];
  const isFlag = (value: unknown) => value === 'true' || value === 'false';
  return free.find((field) => field.values.length > 0 && !field.isNumber && !field.isTime && !field.isMostly(isFlag));
}
