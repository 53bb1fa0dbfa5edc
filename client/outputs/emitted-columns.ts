import { ownValue } from '../../shared/own-value.ts';
import type { Envelope, Tick } from '../../shared/protocol.ts';

const COLUMN_MS = 500;

/** `age` is negative, in milliseconds. */
export type Column = Omit<Envelope, 'mean'> & { age: number };

/** What the process function emitted to an output, by half second, oldest first. */
export function emittedColumns(ticks: Tick[], output: string, now: number): Column[] {
  const columns: Column[] = [];
  for (const { at, emitted } of ticks) {
    const envelope = emitted && ownValue(emitted, output);
    if (!envelope) continue;
    const age = (Math.floor(at / COLUMN_MS) - Math.floor(now / COLUMN_MS)) * COLUMN_MS;
    const { count, min, max } = columns.at(-1)?.age === age ? columns.pop()! : { ...envelope, count: 0 };
    columns.push({
      age,
      count: count + envelope.count,
      min: Math.min(min, envelope.min),
      max: Math.max(max, envelope.max),
    });
  }
  return columns;
}
