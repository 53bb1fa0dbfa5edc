/**
 * The owner of each partition, given how many records each holds. Owners get equally many partitions, give or take
 * one, and as nearly equal numbers of records as a greedy choice finds. Equal sizes are dealt out in turn.
 */
export function shareOut(sizes: number[], ownerCount: number): number[] {
  const owners = Array.from({ length: ownerCount }, (_, index) => ({ index, partitions: 0, records: 0 }));
  const ownerOf: number[] = [];
  for (const [partition, size] of [...sizes.entries()].sort(([, a], [, b]) => b - a)) {
    const [least] = owners.toSorted((a, b) => a.partitions - b.partitions || a.records - b.records);
    least!.partitions++;
    least!.records += size;
    ownerOf[partition] = least!.index;
  }
  return ownerOf;
}
