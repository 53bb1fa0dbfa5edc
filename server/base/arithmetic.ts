/** Equal shares of `total`, except that what one has no room for goes to the others. */
export function shares(total: number, room: number[]): number[] {
  const given = room.map(() => 0);
  const smallestFirst = [...room.keys()].sort((one, other) => room[one]! - room[other]! || one - other);
  let left = total;
  for (const [served, index] of smallestFirst.entries()) {
    given[index] = Math.min(room[index]!, Math.floor(left / (room.length - served)));
    left -= given[index];
  }
  return given;
}

/** The first index below `length` that has `reached` something, or else `length`. All later ones must have too. */
export function firstIndex(length: number, reached: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** Faster than `Math.min` and `Math.max` in a loop over rows. */
export function clamp(number: number, least: number, greatest: number): number {
  if (number < least) return least;
  if (number > greatest) return greatest;
  return number;
}
