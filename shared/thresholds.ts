// Apart from the schemas, so that the page can use these without loading zod.

export const MAX_BANDS = 8;

export type Threshold = number | number[];

export const isRising = (values: number[]) => values.every((value, index) => index === 0 || value > values[index - 1]!);

export const thresholdsOf = (threshold: Threshold): number[] => (Array.isArray(threshold) ? threshold : [threshold]);

export const isSameThreshold = (a: Threshold, b: Threshold): boolean => String(a) === String(b);
