import type { Question } from '../../../shared/read.ts';
import type { Sample } from '../../../shared/setup.ts';
import { proposeSource } from '../../detect/detect.ts';
import type { Plan } from '../../model/plan.ts';
import { sampleSource } from '../../runtime/sample/source.ts';
import { distributionOf } from '../../window/queries/distribution.ts';
import { textForPage } from '../wording.ts';

/** Without the order of dates no time is read, and the charts that the wizard leads to would have none. */
export const isRequired = ({ about, choices }: Question): boolean =>
  about === 'layout' || about === 'value' || choices.some(({ read }) => read.dateOrder !== undefined);

/** What the command line would detect in a topic or a file, and how its records read with that. */
export async function takeSample(plan: Plan): Promise<Sample> {
  const { read, candidates, notes, questions, problem, records } = await proposeSource(plan);
  // While the value is unclear, the records are shown but no value is read from them.
  const { summary, values } = await sampleSource(plan, problem ? { ...read, value: undefined } : read);
  const sample = {
    read,
    candidates,
    notes: notes.map(textForPage),
    questions: questions.map((question) => ({ ...question, isRequired: isRequired(question) })),
    ...summary,
    ...(await distributionOf(values)),
  };
  const required = questions.find(isRequired);
  // A question about the layout says better why there are no readings.
  if (records === 0 && required?.about !== 'layout') {
    const message =
      sample.in > 0
        ? 'None of these records can be read. Check the format.'
        : 'There are no records to learn from. Choose a source that has some.';
    return { ...sample, questions: [], problem: { code: 'no_readings', message } };
  }
  if (problem && !questions.some(({ code }) => code === problem.code))
    return { ...sample, problem: { code: problem.code, message: textForPage(problem.message) } };
  return { ...sample, problem: required ? { code: required.code, message: required.cause } : null };
}
