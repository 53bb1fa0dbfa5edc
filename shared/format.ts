/** Stands for a number that is not known, which must never look like zero. */
export const UNKNOWN = '–';

/** Made on first use, since the first loads locale data, which a short command would mostly wait for. */
function numbers(options: Intl.NumberFormatOptions): (number: number) => string {
  let format: Intl.NumberFormat | undefined;
  return (number) => {
    format ??= new Intl.NumberFormat('en-US', options);
    return format.format(number);
  };
}
const rounded = numbers({ maximumFractionDigits: 0 });
const whole = (number: number) =>
  Number.isSafeInteger(number) ? String(number).replace(/\B(?=(?:\d{3})+$)/g, ',') : rounded(number);
const compact = numbers({ notation: 'compact', maximumSignificantDigits: 3 });
const tenths = numbers({ maximumFractionDigits: 1 });
const sevenDigits = numbers({ maximumSignificantDigits: 7 });
const scientific = numbers({ notation: 'scientific', maximumSignificantDigits: 4 });

export const formatCount = (count: number | null | undefined) => (count == null ? UNKNOWN : whole(count));

/** `1 key`, `1,200 keys` */
export const formatCountOf = (count: number, noun: string) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

/** `12.4K/s` */
export function formatRate(perSecond: number | null | undefined): string {
  if (perSecond == null) return UNKNOWN;
  if (perSecond > 0 && perSecond < 0.1) return '<0.1/s';
  return `${perSecond < 10 ? tenths(perSecond) : compact(Math.round(perSecond))}/s`;
}

/** A reading's value, to seven digits. Thresholds are exact, and are written with `String`. */
export function formatValue(value: number | null): string {
  if (value === null) return UNKNOWN;
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-5)) return scientific(value).toLowerCase();
  return size >= 1e7 ? whole(value) : sevenDigits(value + 0);
}

/** To five digits, since a mean has more digits than its readings. */
export const formatMean = (mean: number | null) =>
  formatValue(mean !== null && Math.abs(mean) < 1e5 ? Number(mean.toPrecision(5)) : mean);

/** For a column: padded with zeros, so that the decimal points line up. */
export function formatValues(values: (number | null)[]): string[] {
  const texts = values.map(formatValue);
  if (texts.some((text) => text.includes('e'))) return texts;
  const decimals = Math.max(0, ...texts.map((text) => text.split('.')[1]?.length ?? 0));
  return texts.map((text, index) => {
    const [integer, fraction = ''] = text.split('.');
    const isExact = Number(text.replaceAll(',', '')) === values[index];
    // After a large value, zeros would pass for digits that were rounded away, or for another group of thousands.
    return decimals && (fraction || (isExact && Math.abs(values[index]!) < 1e6))
      ? `${integer}.${fraction.padEnd(decimals, '0')}`
      : text;
  });
}

/** Only none is `0%`, and only all is `100%`. */
export function formatShare(part: number, total: number): string {
  if (total === 0) return UNKNOWN;
  if (part === 0) return '0%';
  if (part === total) return '100%';
  const percent = (100 * part) / total;
  if (percent < 0.1) return '<0.1%';
  return percent > 99.9 ? '>99.9%' : `${percent.toFixed(1)}%`;
}

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

/** The two largest units: `4 min 10 s`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return ms <= 0 ? '0 s' : `${Math.floor(ms)} ms`;
  const index = UNITS.findIndex(([, size]) => ms >= size);
  const [unit, size] = UNITS[index]!;
  const next = UNITS[index + 1];
  const rest = next ? Math.floor((ms % size) / next[1]) : 0;
  return `${whole(Math.floor(ms / size))} ${unit}${rest ? ` ${rest} ${next![0]}` : ''}`;
}

/** Stands in for the time of a reading that carries none. */
export const formatRow = (row: number) => `row ${whole(row)}`;
