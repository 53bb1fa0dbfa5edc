import type { ReadSettings } from '../../../shared/read.ts';
import { DEFAULT_WINDOW_READINGS } from '../../../shared/read-defaults.ts';
import type { Sample, SampleRecord } from '../../../shared/setup.ts';
import { openSource } from '../../connectors/index.ts';
import { proposeSource } from '../../detect/detect.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import type { Plan } from '../../model/plan.ts';
import type { Cursor, Source } from '../../model/source.ts';
import { shownReading } from '../../model/summary.ts';
import { distributionOf } from '../../window/queries/distribution.ts';
import { textForForm } from '../wording.ts';

const SHOWN_RECORDS = 5;
const MAX_SAMPLE_BYTES = 64_000_000;

function recordOf(batch: Batch, row: number): SampleRecord {
  const { text, key, time, value } = shownReading(batch, row, 0, 0);
  if (batch.band[row] === REJECTED) return { text, key: '', time: null, value: null, reason: batch.reasonOf(row) };
  return { text, key, time, value: Number.isNaN(value) ? null : value, reason: null };
}

/** Where a pipeline that only watches would start: at a topic's newest records, or at a file's top. */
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

/** Reads with the pipeline's own reader, so that what the page shows is what a pipeline would do. */
async function readSome(plan: Plan, read: ReadSettings) {
  const found = { records: [] as SampleRecord[], in: 0, rejected: 0, isWhole: false };
  const values: number[] = [];
  const { source } = await openSource(plan, read);
  try {
    const { from, until, isWhole } = await stretchOf(source, plan);
    found.isWhole = isWhole;
    let bytes = 0;
    for await (const batch of source.read(from, { until, signal: new AbortController().signal })) {
      if (found.in >= DEFAULT_WINDOW_READINGS || bytes >= MAX_SAMPLE_BYTES) {
        found.isWhole &&= batch.length === 0;
        if (!found.isWhole) break;
      }
      bytes += batch.data.size;
      for (let row = 0; row < batch.length; row++) {
        const isRejected = batch.band[row] === REJECTED;
        if (found.in++ < SHOWN_RECORDS || (isRejected && found.rejected === 0))
          found.records.push(recordOf(batch, row));
        if (isRejected) found.rejected++;
        else if (read.value !== undefined) values.push(batch.value[row]!);
      }
    }
  } finally {
    await source.close();
  }
  return { ...found, ...distributionOf(Float64Array.from(values).sort()) };
}

/** What the command line would detect in a topic or a file, and how its records read with that. */
export async function takeSample(plan: Plan): Promise<Sample> {
  const { read, candidates, notes, problem = null, records } = await proposeSource(plan);
  // While something is unclear, the records are shown but no value is read from them.
  const sample = {
    read,
    candidates,
    notes: notes.map(textForForm),
    ...(await readSome(plan, problem ? { ...read, value: undefined } : read)),
  };
  if (records > 0) return { ...sample, problem: problem && { ...problem, message: textForForm(problem.message) } };
  const message =
    sample.in > 0
      ? 'None of these records can be read. Check the format.'
      : 'There are no records to learn from. Choose a source that has some.';
  return { ...sample, problem: { code: 'no_readings', message } };
}
