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
