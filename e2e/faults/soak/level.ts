export const TOLERATED_GROWTH = 0.05;
/** In a shorter run, a worker's table of keys has not yet been full. */
export const LEAST_MINUTES = 10;

/**
 * How far the peak of a series' last third lies above that of its middle third, as a share. The first third is for
 * warming up. Peaks, because bounded tables and garbage both rise and fall.
 */
export function growthOf(samples: number[]): number {
  const third = Math.floor(samples.length / 3);
  return Math.max(...samples.slice(-third)) / Math.max(...samples.slice(-2 * third, -third)) - 1;
}
