import type { Batch } from '../model/batch.ts';
import type { Source } from '../model/source.ts';

/** Passes batches on to a worker, and throws before any record that would be misread. */
export type Guard = (batches: AsyncIterable<Batch>, signal: AbortSignal) => AsyncGenerator<Batch, void>;

/** Names the optional methods too, so that none can be left out by mistake. */
type WholeSource = { [Name in keyof Required<Source>]: Source[Name] };

export const guarded = (source: Source, guard: Guard): WholeSource => ({
  extents: () => source.extents(),
  before: (...position) => source.before(...position),
  read: (from, options) => guard(source.read(from, options), options.signal),
  holds: source.holds?.bind(source),
  recheck: source.recheck?.bind(source),
  linesAt: source.linesAt?.bind(source),
  steer: source.steer?.bind(source),
  close: () => source.close(),
});
