/** The significant digits that a double holds for certain. */
export const DIGITS = 15;

/** Drops the noise of binary fractions, so that 3 × 0.1 is 0.3. */
export const rounded = (value: number): number => Number(value.toPrecision(DIGITS));

export const powerOfTenUpTo = (value: number): number => 10 ** Math.floor(Math.log10(value));
