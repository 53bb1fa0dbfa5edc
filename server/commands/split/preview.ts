import type { ReadSettings } from '../../../shared/read-settings.ts';
import { FileRows } from '../../connectors/file/rows.ts';
import type { Text } from '../../connectors/file/text.ts';
import { hourQuestionsOf } from '../../detect/hour-guard.ts';
import { type Detection, describeRead, type Proposal } from '../../detect/propose.ts';
import { Batch } from '../../model/batch.ts';
import type { Formulas } from '../../model/formulas.ts';
import { isWhole } from '../../read/sample.ts';
import { judgeSample } from '../../runtime/sample/check.ts';
import { describeSample, notesOf } from '../../runtime/sample/describe.ts';
import { Summarizer } from '../../runtime/sample/summary.ts';
import { flagOfSetting } from '../read-options.ts';
import { formulasOf, type SplitPlan } from './splitter.ts';

/** Of a longer input, only this much is shown, since keys and times are slow to read before the code is warm. */
const SHOWN_BYTES = 16 << 10;

/** The input may be a pipe, so the sample is read again from its own bytes. */
async function summarize(top: Batch, read: ReadSettings, formulas: Formulas) {
  const bytes = top.data.written();
  const text: Text = {
    append: (to, position, length) => to.writeBytes(bytes.subarray(position, position + length)),
    size: () => bytes.length,
    close() {},
  };
  const rows = new FileRows(formulas.forReader(read), !isWhole(top));
  const batch = new Batch();
  if (await rows.readTop(text))
    await rows.fill(batch, text, 0, isWhole(top) || formulas.uses.length > 0 ? bytes.length + 1 : SHOWN_BYTES);
  const summarizer = new Summarizer(formulas);
  summarizer.add(batch);
  summarizer.summary.isWhole = isWhole(top);
  return summarizer;
}

/**
 * Lines that show how the top of the input is understood: by the settings for routing, with the proposed key and time.
 * Throws if an expression does not fit it.
 */
export async function preview(top: Batch, proposal: Proposal, routing: Detection, plan: SplitPlan): Promise<string[]> {
  const read = { ...proposal.read, ...routing.read, key: proposal.read.key, time: proposal.read.time };
  const sample = await summarize(top, read, formulasOf(plan));
  // Where routing needs the times, it looks further for their pass of the repeated hour, and asks by itself.
  const questions = isWhole(top) && !sample.formulas.needs('time') ? hourQuestionsOf(sample) : [];
  const notes = notesOf(routing, proposal, { questions });
  const reporting = { warn: (note: string) => notes.push(note), isStrict: true, nameOf: flagOfSetting };
  await judgeSample({ sample, read, rule: plan.rule, candidates: async () => proposal.candidates }, reporting);
  return [
    `Reading ${describeRead(read)}`,
    ...describeSample(sample.summary, read.zone),
    ...notes.map((note) => `Note: ${note}`),
  ];
}
