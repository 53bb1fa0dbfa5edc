const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = '(\\d+(?:\\.\\d+)?) ?(ms|s|m|h|d)';
export const DURATION = new RegExp(`^${AMOUNT}(?: ?${AMOUNT})*$`);
export const DURATION_ADVICE = 'Write a number and a unit, such as 90s, 60m, 2h or 1d';

/** `90s` or `1h30m` in milliseconds, or NaN if the text is no duration. */
export function durationMs(text: string): number {
  if (!DURATION.test(text)) return Number.NaN;
  return [...text.matchAll(new RegExp(AMOUNT, 'g'))].reduce(
    (sum, [, count, unit]) => sum + Number(count) * MILLISECONDS[unit as keyof typeof MILLISECONDS],
    0,
  );
}
