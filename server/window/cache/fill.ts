// Reads stretches of a source into chunks, in whichever thread.
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { failureOf, SidestreamError } from '../../base/errors.ts';
import type { Plan } from '../../model/plan.ts';
import type { Source } from '../../model/source.ts';
import type { Input } from '../../model/watch/inputs.ts';
import { ChunkBuilder } from './builder.ts';
import type { Built } from './chunk.ts';
import { Derived } from './derived.ts';

const SOURCE_CHANGED = 'history_changed';

export const sourceChanged = () =>
  new SidestreamError('transient', SOURCE_CHANGED, 'The source changed while it was being read. Try again.');

export const isSourceChanged = (error: unknown) => failureOf(error).code === SOURCE_CHANGED;

/** The positions of one partition from `from` up to `to`. */
export interface Stretch {
  partition: number;
  from: number;
  to: number;
}

export interface MarkedStretch extends Stretch {
  mark: string;
  /** Whether the partition ends at `to`. */
  isLast: boolean;
}

export type OpenReading = (plan: Plan, read: ReadSettings, inputs: Input[]) => Promise<{ source: Source }>;

export async function* readStretches(source: Source, stretches: MarkedStretch[], signal: AbortSignal) {
  const from = new Map(stretches.map(({ partition, from, mark }) => [partition, { position: from, mark }]));
  const until = new Map(stretches.map(({ partition, to }) => [partition, to]));
  for await (const batch of source.read(from, { until, signal })) {
    if (batch.gap || batch.rotated) throw sourceChanged();
    yield batch;
  }
  signal.throwIfAborted();
}

export interface FillListener {
  onChunk(built: Built): void;
  onRead?(partition: number, rows: number, positions: number): void;
}

/** Takes one hole for each partition at most, and returns where the source's readings in each of them ended. */
export async function fillHoles(
  source: Source,
  holes: (MarkedStretch & { builder: ChunkBuilder })[],
  chunkRows: number,
  signal: AbortSignal,
  { onChunk, onRead }: FillListener,
): Promise<number[]> {
  const readings = new Map(holes.map((hole) => [hole.partition, { ...hole, reached: hole.from }]));
  for await (const batch of readStretches(source, holes, signal)) {
    const reading = readings.get(batch.partition)!;
    const { to, isLast, builder, reached } = reading;
    const rows = batch.rowAt(to);
    builder.add(batch, 0, rows);
    // The last record of a growing file may have been finished since its end was looked up.
    reading.reached = Math.max(reached, isLast ? batch.next : Math.min(batch.next, to));
    if (builder.length >= chunkRows) onChunk(builder.finish(reading.reached));
    onRead?.(batch.partition, rows, reading.reached - reached);
  }
  return [...readings.values()].map(({ to, isLast, builder, reached }) => {
    // At the source's end, the rest may be a record that is still being written.
    const end = isLast ? reached : to;
    if (end > builder.from) onChunk(builder.finish(end));
    return end;
  });
}

/** All that another thread needs to fill some holes, if no reading's outcome depends on those before it. */
export interface FillJob {
  plan: Plan;
  read: ReadSettings;
  inputs: Input[];
  holes: MarkedStretch[];
  chunkRows: number;
}

/** As `fillHoles`. It takes one job at a time. */
export type Filler = (job: FillJob, signal: AbortSignal, onChunk: FillListener['onChunk']) => Promise<number[]>;

export const fillerOf =
  (open: OpenReading): Filler =>
  async ({ plan, read, inputs, holes, chunkRows }, signal, onChunk) => {
    const derived = new Derived(plan, {}, inputs);
    const builderOf = ({ partition, from }: Stretch) =>
      new ChunkBuilder(partition, from, read.time != null, derived, derived.computer.newState());
    const withBuilders = holes.map((hole) => ({ ...hole, builder: builderOf(hole) }));
    const { source } = await open(plan, read, inputs);
    return fillHoles(source, withBuilders, chunkRows, signal, { onChunk }).finally(() => source.close());
  };
