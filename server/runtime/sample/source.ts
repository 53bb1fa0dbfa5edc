import type { Candidate } from '../../../shared/read.ts';
import { DEFAULT_WINDOW_READINGS } from '../../../shared/read-defaults.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { openSource } from '../../connectors/index.ts';
import { proposeSource } from '../../detect/detect.ts';
import { propose } from '../../detect/propose.ts';
import { Formulas } from '../../model/formulas.ts';
import type { Plan } from '../../model/plan.ts';
import type { Cursor, Source } from '../../model/source.ts';
import { inputsOf } from '../../model/watch/inputs.ts';
import { WHOLE_RECORD } from '../../read/fields.ts';
import { Summarizer } from './summary.ts';

const MAX_SAMPLE_BYTES = 64_000_000;
const GENERATED_RECORDS = 1000;

/** With the fields that the watches name. */
export const sampledFormulas = (plan: Plan) => new Formulas({ ...plan, inputs: inputsOf(plan.rule) });

/** Live episodes are kept for each partition. */
export const watchesPartitions = ({ rule, traits }: Plan): boolean => Boolean(rule.watch && traits.topic);

/** Where the pipeline would start afresh: at the top, or at a topic's newest records if it only watches. */
async function stretchOf(source: Source, { backlog }: Pick<Plan, 'backlog'>) {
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
  const formulas = sampledFormulas(plan);
  const { source, reader } = await openSource(plan, read, undefined, inputsOf(plan.rule));
  const isBinary = read.format === 'avro' || read.format === 'protobuf';
  const followsKeys = formulas.isStateful || watchesPartitions(plan);
  const summarizer = new Summarizer(formulas, followsKeys, isBinary ? reader.field(WHOLE_RECORD) : undefined);
  const { summary } = summarizer;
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

/** The fields that records have: at the start of the source, and if a file has been read up to `cursor`, there too. */
export async function candidatesOf(plan: Plan, read: ReadSettings, cursor?: Cursor): Promise<Candidate[]> {
  if (plan.traits.read) return generatedCandidates(plan, read);
  // Columns are the same everywhere, and only the top of a file has their names.
  const places = cursor && read.format !== 'csv' ? [undefined, cursor] : [undefined];
  const proposals = await Promise.all(places.map((place) => proposeSource({ ...plan, read }, place)));
  const all = proposals.flatMap(({ candidates }) => candidates);
  return [...new Map(all.map((candidate) => [candidate.field, candidate])).values()];
}

/** A source that says itself how it is read gives detection no sample. */
async function generatedCandidates(plan: Plan, read: ReadSettings): Promise<Candidate[]> {
  const { source } = await openSource(plan, read);
  try {
    const { from, until } = await stretchOf(source, { backlog: GENERATED_RECORDS });
    for await (const batch of source.read(from, { until, signal: new AbortController().signal }))
      if (batch.length > 0) return (await propose(batch, read, false)).candidates;
    return [];
  } finally {
    await source.close();
  }
}
