import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { Extent, Source } from '../core/source.ts';
import type { Past } from './past.ts';

/** A generator and a replayed file can be read ahead of their pace, but that part has not happened yet. */
export function withoutFuture(extents: Extent[], { config: { source }, cursors }: Past): Extent[] {
  if (!('generator' in source || ('file' in source && source.speed !== undefined))) return extents;
  return extents.map((extent) => {
    const cursor = cursors.find(({ partition }) => partition === extent.partition);
    return { ...extent, end: cursor?.position ?? extent.first, mark: cursor?.mark ?? extent.mark };
  });
}

/** Whether a partition still holds what it did, and has at most grown. */
export async function isContinued(
  source: Source,
  config: PipelineConfig,
  earlier: Extent,
  now: Extent,
  signal: AbortSignal,
): Promise<boolean> {
  if (now.end < earlier.end) return false;
  if (now.mark === earlier.mark) return true;
  // Steering a generator adds to its mark, and leaves what came before as it was.
  if ('generator' in config.source) return now.mark.startsWith(`${earlier.mark};`);
  if (!('file' in config.source)) return false;
  // A file's mark changes as it grows, so only reading on from the old one tells growth from replacement.
  const from = new Map([[now.partition, { position: earlier.end, mark: earlier.mark }]]);
  try {
    for await (const { gap } of source.read(from, { until: new Map([[now.partition, now.end]]), signal })) return !gap;
  } catch {
    // Refusing the old mark is an answer too. Any other fault comes up again when the file is read anew.
  }
  return false;
}
