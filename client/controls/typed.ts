import { DURATION } from '../../shared/duration.ts';

/** Text that could not be parsed. It replaces the field's value, so that the last valid one is not applied by mistake. */
interface InvalidText {
  text: string;
  problem: string;
}

/** What a field holds. */
export type Typed<T> = T | InvalidText;

export const isInvalid = (typed: unknown): typed is InvalidText => typeof typed === 'object';

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const MAYBE_GROUPED = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** Takes a point or a comma as the decimal mark, except a comma that could as well group thousands. */
export function parseNumber(text: string): Typed<number> {
  const plain = text.trim().replace('−', '-');
  const value = Number(plain.replace(',', '.'));
  if (!NUMBER.test(plain) || !Number.isFinite(value))
    return { text, problem: 'Write a number, such as 31.5 or 1200, with no unit or grouping.' };
  if (MAYBE_GROUPED.test(plain))
    return { text, problem: `${plain} can be read in two ways. Write ${plain.replace(',', '')} or ${value}.` };
  return value;
}

/** A parser of the numbers that `allows` accepts. */
export const numberWhere =
  (allows: (value: number) => boolean, problem: string) =>
  (text: string): Typed<number> => {
    const value = parseNumber(text);
    return isInvalid(value) || allows(value) ? value : { text, problem };
  };

export const parseDuration = (text: string): Typed<string> =>
  DURATION.test(text.trim())
    ? text.trim()
    : { text, problem: 'Write a number and a unit, such as 90s, 1h30m or 1.5d.' };
