export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

const ascending = (values: number[]) => Float64Array.from(values).sort();

export function median(values: number[]): number {
  const sorted = ascending(values);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** By nearest rank, so always a value that was seen. */
export function p95(values: number[]): number {
  if (values.length === 0) throw new Error('Nothing was measured. Try a larger --scale.');
  return ascending(values)[Math.ceil(values.length * 0.95) - 1]!;
}

export async function timed<T>(work: () => Promise<T>): Promise<[ms: number, result: T]> {
  const began = performance.now();
  const result = await work();
  return [performance.now() - began, result];
}
