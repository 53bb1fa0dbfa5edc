import type { PublishedRevision } from '../../shared/rule.ts';
import type { Stored } from '../support/judge.ts';

type Reading = Pick<Stored, 'partition' | 'offset' | 'value'>;

export const NO_FLAWS = { missing: 0, repeated: 0, invented: 0, wrongSide: 0, outOfOrder: 0 };

/** The side that the published cut-overs predict; undefined if they do not cover the reading. */
function sideOf({ partition, offset, value }: Reading, revisions: PublishedRevision[]) {
  const judgedBy = revisions.findLast(({ cutovers }) =>
    cutovers.some((cutover) => cutover.partition === partition && cutover.offset <= offset),
  );
  const { type, temperature } = JSON.parse(value!);
  return judgedBy && (temperature > Number(judgedBy.groups?.[type] ?? judgedBy.threshold) ? 'high' : 'low');
}

/** Compares the outputs with the source, all of whose values differ. Each list is in the order of its offsets. */
export function audit(source: Reading[], outputs: Record<'high' | 'low', Reading[]>, revisions: PublishedRevision[]) {
  const flaws = { ...NO_FLAWS };
  const origins = new Map(source.map((reading) => [reading.value, reading]));
  const seen = new Set<Reading>();
  for (const [side, records] of Object.entries(outputs)) {
    const lastOffsets = new Map<number, number>();
    for (const { partition, value } of records) {
      const origin = origins.get(value);
      if (!origin) flaws.invented++;
      else if (seen.has(origin)) flaws.repeated++;
      else {
        seen.add(origin);
        if (sideOf(origin, revisions) !== side) flaws.wrongSide++;
        if (partition !== origin.partition || origin.offset < (lastOffsets.get(partition) ?? 0)) flaws.outOfOrder++;
        lastOffsets.set(partition, origin.offset);
      }
    }
  }
  return { ...flaws, missing: source.length - seen.size };
}

/** The readings that are warmer than their device's one before. */
export function risingIn(source: Reading[]): Reading[] {
  const previous = new Map<string, number>();
  return source.filter(({ value }) => {
    const { device, temperature } = JSON.parse(value!);
    const before = previous.get(device) ?? temperature;
    previous.set(device, temperature);
    return temperature > before;
  });
}
