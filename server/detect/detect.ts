// Samples a source and runs detection on the sample.

import { ownKeyCount } from '../../shared/draft.ts';
import type { Question } from '../../shared/read.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { kindOf, testedBy, watchesOf } from '../../shared/watch.ts';
import type { Sampler } from '../connectors/connector.ts';
import { sourceConnectorOf } from '../connectors/index.ts';
import type { Batch } from '../model/batch.ts';
import { Formulas } from '../model/formulas.ts';
import type { Plan } from '../model/plan.ts';
import type { Cursor } from '../model/source.ts';
import { fieldsIn } from '../model/template.ts';
import { MAX_RECORD_BYTES } from '../read/limits.ts';
import { type Detection, detect, type Explain, FIRST_SAMPLE_BYTES, type Proposal, propose } from './propose.ts';
import { questionError, RESUME_ADVICE } from './question.ts';

/** Samples more of a file for as long as `detectIn` finds no record in it, or cannot tell the order of its dates. */
async function sampled<Result extends Detection | undefined>(
  sampler: Sampler,
  detectIn: (sample: Batch) => Promise<Result>,
  hasRecords: (result: Result) => boolean,
): Promise<Result> {
  for (let bytes = FIRST_SAMPLE_BYTES; ; bytes *= 8) {
    const sample = await sampler(bytes);
    const result = await detectIn(sample);
    const isEnough = hasRecords(result) && !result?.questions?.some(({ code }) => code === 'date_order');
    if (isEnough || !sample.byteAddressed || sample.data.size < bytes || bytes >= MAX_RECORD_BYTES) return result;
  }
}

/** What a process function reads cannot be told. */
function mayWriteKey({ process, outputs }: Plan): boolean {
  const shapes = Object.values(outputs).flatMap(({ takes, shape }) =>
    shape === undefined || [takes].flat().includes('episodes') ? [] : fieldsIn(shape),
  );
  return process !== undefined || shapes.includes('key');
}

/** Watches need keys and times, keys' own thresholds and outputs that write keys need those, and a replay needs times. */
export function dependsOn(plan: Plan, about: Question['about']): boolean {
  const { rule, traits } = plan;
  return (
    rule.watch !== undefined ||
    new Formulas(plan).needs(about) ||
    (about === 'key' ? ownKeyCount(rule) > 0 || mayWriteKey(plan) : traits.isReplay === true)
  );
}

/** Throws a question that the pipeline depends on. An answer changes a job that `isSaved`, which needs `--resume`. */
export function refuseOpen(plan: Plan, questions: Question[] = [], isSaved = false): void {
  const needed = questions.find(({ about }) => dependsOn(plan, about));
  if (needed) throw questionError(needed, isSaved ? RESUME_ADVICE : undefined);
}

const testsValue = (rule: Plan['rule']) =>
  rule.bands.length > 1 ||
  watchesOf(rule).some((watch) => !['silent', 'band'].includes(kindOf(watch)) && testedBy(watch) === null);

function samplerOf(plan: Plan, cursor?: Cursor): Sampler {
  return (bytes) => sourceConnectorOf(plan.source).sample!(plan.source, plan, bytes, cursor);
}

export const sampleOfSource = (plan: Plan): Promise<Batch> => samplerOf(plan)(FIRST_SAMPLE_BYTES);

/** As `detect`, on a sample that grows until it is enough. */
export const detectFrom = (sampler: Sampler, given: ReadSettings, needsValue: boolean, explain?: Explain) =>
  sampled(sampler, (sample) => detect(sample, given, needsValue, explain), Boolean);

/**
 * Completes a pipeline's `read` from its source. Undefined while the source holds nothing that can be read; if records
 * are waiting in it, `explain` is told why. Questions about the key and the time are left to `refuseOpen`.
 */
export async function detectSource(plan: Plan, explain?: Explain, cursor?: Cursor): Promise<Detection | undefined> {
  const { traits, read, rule } = plan;
  if (traits.read) return { read: { ...traits.read, ...read }, settled: true };
  const detection = await detectFrom(samplerOf(plan, cursor), read, testsValue(rule), ({ code, message }) => {
    if (traits.detectsLate)
      explain?.({ code, message: `No message of ${traits.name} is a reading so far. ${message}` });
  });
  // Nothing is asked before there is a reading to route.
  const isRouted = detection?.settled || (detection?.readings && !detection.doubt);
  return detection && !isRouted ? { ...detection, questions: [] } : detection;
}

/** For a wizard: all that a sample shows, also where that is not enough to run on. */
export function proposeSource(plan: Plan, cursor?: Cursor): Promise<Proposal> {
  const detectIn = (sample: Batch) => propose(sample, plan.read, true);
  return sampled(samplerOf(plan, cursor), detectIn, ({ records }) => records > 0);
}
