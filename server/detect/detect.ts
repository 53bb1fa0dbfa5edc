// Takes a sample of a source, and has it judged.

import type { ReadSettings } from '../../shared/read.ts';
import type { Sampler } from '../connectors/connector.ts';
import { sourceConnectorOf } from '../connectors/index.ts';
import type { Batch } from '../model/batch.ts';
import type { Plan } from '../model/plan.ts';
import type { Cursor } from '../model/source.ts';
import { MAX_RECORD_BYTES } from '../read/limits.ts';
import { type Detection, detect, type Explain, type Proposal, propose } from './propose.ts';

const FIRST_SAMPLE_BYTES = 256 << 10;

/** Looks at more of a text for as long as `judge` makes nothing of it. Undefined if it never does. */
async function sampled<Result>(sampler: Sampler, judge: (sample: Batch) => Promise<Result | undefined>) {
  for (let bytes = FIRST_SAMPLE_BYTES; ; bytes *= 8) {
    const sample = await sampler(bytes);
    const result = await judge(sample);
    if (result || !sample.byteAddressed || sample.data.size < bytes || bytes >= MAX_RECORD_BYTES) return result;
  }
}

function samplerOf(plan: Plan, cursor?: Cursor): Sampler {
  return (bytes) => sourceConnectorOf(plan.source).sample!(plan.source, plan, bytes, cursor);
}

/** See `detect`. */
export const detectFrom = (sampler: Sampler, given: ReadSettings, needsValue: boolean, explain?: Explain) =>
  sampled(sampler, (sample) => detect(sample, given, needsValue, explain));

/**
 * Completes a pipeline's `read` from its source. Undefined while the source holds nothing that can be read; if records
 * are waiting in it, `explain` is told why.
 */
export async function detectSource(plan: Plan, explain?: Explain, cursor?: Cursor): Promise<Detection | undefined> {
  const { traits, read, rule } = plan;
  if (traits.read) return { read: { ...traits.read, ...read }, settled: true };
  return detectFrom(samplerOf(plan, cursor), read, rule.bands.length > 1, ({ code, message }) => {
    if (traits.detectsLate)
      explain?.({ code, message: `No message of ${traits.name} is a reading so far. ${message}` });
  });
}

/** For a wizard: all that a sample shows, also where that is not enough to run on. */
export async function proposeSource(plan: Plan): Promise<Proposal> {
  let proposal: Proposal | undefined;
  await sampled(samplerOf(plan), async (sample) => {
    proposal = await propose(sample, plan.read, true);
    return proposal.records > 0;
  });
  return proposal!;
}
