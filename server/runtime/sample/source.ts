import { DEFAULT_WINDOW_READINGS } from '../../../shared/read-defaults.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { openSource } from '../../connectors/index.ts';
import { Formulas } from '../../model/formulas.ts';
import type { Plan } from '../../model/plan.ts';
import type { Cursor, Source } from '../../model/source.ts';
import { Summarizer } from './summary.ts';

const MAX_SAMPLE_BYTES = 64_000_000;

/** Where the pipeline would start afresh: at the top, or at a topic's newest records if it only watches. */
async function stretchOf(source: Source, { backlog }: Plan) {
  const extents = (await source.extents()).filter(({ first, end }) => first < end);
  const from = new Map<number, Cursor>();
  const share = Math.ceil(backlog / extents.length);
  for (const { partition, first, end, mark } of extents) {
    const position = Number.isFinite(share) ? await source.before(partition, { position: end, mark }, share) : first;
    from.set(partition, { position, mark });
  }
  const until = new Map(extents.map(({ partition, end }) => [partition, end]));
  return { from, until, isWhole: extents.every(({ partition, first }) => from.get(partition)!.position === first) };
}

/**
 * Reads with the pipeline's own reader, so that what is shown is what the pipeline would do. With `after`, the sample
 * goes on where earlier ones ended.
 */
export async function sampleSource(
  plan: Plan,
  read: ReadSettings,
  signal: AbortSignal = new AbortController().signal,
  after?: ReadonlyMap<number, Cursor>,
): Promise<Summarizer> {
  const summarizer = new Summarizer(new Formulas(plan));
  const { summary } = summarizer;
  const { source } = await openSource(plan, read);
  try {
    const { from, until, isWhole } = await stretchOf(source, plan);
    for (const [partition, cursor] of after ?? []) if (from.has(partition)) from.set(partition, cursor);
    summary.isWhole = isWhole;
    let bytes = 0;
    for await (const batch of source.read(from, { until, signal })) {
      if (summary.in >= DEFAULT_WINDOW_READINGS || bytes >= MAX_SAMPLE_BYTES) {
        summary.isWhole &&= batch.length === 0;
        if (!summary.isWhole) break;
      }
      bytes += batch.data.size;
      summarizer.add(batch);
    }
  } finally {
    await source.close();
  }
  return summarizer;
}
