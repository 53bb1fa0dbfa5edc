// Apart from the schemas, so that the page can use these without loading zod.
import type { Rule, Threshold, Watch } from './rule.ts';

const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;

/** `90s` in milliseconds, or NaN if the text is no duration. */
export function durationMs(text: string): number {
  const match = DURATION.exec(text);
  return match ? Number(match[1]) * MILLISECONDS[match[2] as keyof typeof MILLISECONDS] : Number.NaN;
}

export const isRising = (values: number[]) => values.every((value, index) => index === 0 || value > values[index - 1]!);

export const thresholdsOf = (threshold: Threshold): number[] => (Array.isArray(threshold) ? threshold : [threshold]);

const keyCounts = new WeakMap<Rule['keys'], number>();

/** How many keys have thresholds of their own. Remembered, since counting 100,000 takes longer than a frame. */
export function ownKeyCount({ keys }: Pick<Rule, 'keys'>): number {
  if (!keyCounts.has(keys)) keyCounts.set(keys, Object.keys(keys).length);
  return keyCounts.get(keys)!;
}

/** The episodes that a rule without a `watch` is previewed with. */
export const watchOf = (rule: Rule): Watch => rule.watch ?? { band: rule.bands.at(-1)!, deadband: 0, hold: '0s' };

export const MAX_BANDS = 8;
