import type { Batch } from '../model/batch.ts';
import type { Source } from '../model/source.ts';

/** Passes batches on to a worker, and throws before any record that would be misread. */
export type Guard = (batches: AsyncIterable<Batch>, signal: AbortSignal) => AsyncGenerator<Batch, void>;

export const guarded = (source: Source, guard: Guard): Source => ({
  extents: () => source.extents(),
  before: (...position) => source.before(...position),
  close: () => source.close(),
  steer: (action) => source.steer?.(action),
  read: (from, options) => guard(source.read(from, options), options.signal),
});
