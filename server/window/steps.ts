// Takes the parts of a window through its keys' clocks, as a worker takes its batches.

import type { Column } from '../base/typed-arrays.ts';
import type { ClockedReadings, PartitionClocks } from '../model/partition-clocks.ts';
import { type ColumnName, type Columns, noColumns, withRoom } from './rows.ts';

interface Clocking {
  /** Without them, all steps are NaN. */
  clocks: PartitionClocks | undefined;
  isMerged: boolean;
  /** The columns that the parts have beside `time`. With clocks, `partition` is one. */
  names: ColumnName[];
  keys: { size: number };
  /** Gives a part with the times that the clocks go by. */
  timesIn?(columns: Columns): ClockedReadings;
}

function joined(names: ColumnName[], first: Columns, from: number, second = noColumns()): Columns {
  const all = { ...noColumns(), length: first.length - from + second.length };
  const fill = <Own extends Column>(column: Own, one: Column, other?: Column) => {
    column.set(one.subarray(from, first.length));
    if (other) column.set(other.subarray(0, second.length), first.length - from);
    return column;
  };
  for (const name of names) fill(withRoom(all, name, all.length), first[name], second[name]);
  all.inputs = first.inputs.map((input, index) => fill(new Float64Array(all.length), input, second.inputs[index]));
  return all;
}

/** Each part with its steps, valid until the next. The rows from a leap on that a part does not explain go into the next. */
export async function* withSteps(
  parts: AsyncIterable<Columns, void>,
  { clocks, isMerged, names, keys, timesIn = (columns) => columns }: Clocking,
): AsyncGenerator<[Columns, Float64Array], void> {
  const copied: ColumnName[] = ['time', ...names];
  let step = new Float64Array(0);
  let held: Columns | undefined;
  function* advance(columns: Columns, mayWait: boolean): Generator<[Columns, Float64Array], void> {
    if (step.length < columns.length) step = new Float64Array(columns.time.length).fill(Number.NaN);
    if (!isMerged) clocks?.enter(columns.partition[0]!);
    const readings = timesIn(columns);
    const length = clocks?.advance(readings, keys.size, step, mayWait) ?? columns.length;
    held = length < columns.length ? joined(copied, columns, length) : undefined;
    if (length > 0) yield [held ? { ...columns, length } : columns, step];
  }
  for await (const part of parts) {
    if (part.length === 0) continue;
    if (held && !isMerged && held.partition[0] !== part.partition[0]) yield* advance(held, false);
    yield* advance(held ? joined(copied, held, 0, part) : part, true);
  }
  if (held) yield* advance(held, false);
}
