import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isEndlessGenerator } from '../../shared/pipeline-parts.ts';
import type { Batch } from '../core/batch.ts';
import type { Cursor, Source } from '../core/source.ts';
import { commitPointOf } from '../state/store.ts';

/** A minute of the sensors, one round of them at a time. */
export const RECENT_READINGS = 1440;
const SLICE_READINGS = 6;

/** The demo opens on full charts: it starts a minute back, and shows those readings at the times they were made. */
export const opensOnRecentPast = (config: PipelineConfig): boolean => {
  const { source, from } = config;
  return isEndlessGenerator(source) && !source.rate && !from && commitPointOf(config) === 'none';
};

/** Goes on up to the present, however long starting has taken. */
export async function* recentPast(
  source: Source,
  { position, mark }: Cursor,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  for (let start = position; start + SLICE_READINGS <= (await source.extents())[0]!.end; start += SLICE_READINGS) {
    if (signal.aborted) return;
    yield* source.read(new Map([[0, { position: start, mark }]]), {
      until: new Map([[0, start + SLICE_READINGS]]),
      signal,
    });
  }
}
