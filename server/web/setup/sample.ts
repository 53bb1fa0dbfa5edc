import type { Question } from '../../../shared/read.ts';
import type { Sample, SampleRequest } from '../../../shared/setup.ts';
import type { Problem } from '../../../shared/status.ts';
import { InvalidSettings, type Mistake, type SettingPath, settingName } from '../../base/errors.ts';
import { dependsOn, proposeSource } from '../../detect/detect.ts';
import { ORDER_NOTES, timeOrderOf } from '../../detect/time-order.ts';
import { planOf } from '../../runtime/plan/resolve.ts';
import { judgeSample, type Sampled } from '../../runtime/sample/check.ts';
import { sampleSource } from '../../runtime/sample/source.ts';
import { distributionOf } from '../../window/queries/distribution.ts';
import { labelOf, textForPage } from '../wording.ts';
import { type Check, checkExpressions, expressionAt } from './expressions.ts';
import { groupsOf } from './groups.ts';

/** Without the order of dates no time is read, and the charts that the wizard leads to would have none. */
export const isRequired = ({ about, choices }: Question): boolean =>
  about === 'layout' || about === 'value' || choices.some(({ read }) => read.dateOrder !== undefined);

const nameInForm = (path: SettingPath) => (path[0] === 'rule' ? '' : labelOf(settingName(path)));

const sentenceOf = (mistake: Mistake, nameOf: typeof nameInForm = () => '') =>
  textForPage(new InvalidSettings([mistake], undefined, nameOf).message);

/** What a start would refuse, and what it would warn of. */
async function judge(sampled: Sampled): Promise<{ mistakes: Mistake[]; warnings: string[] }> {
  const warnings: string[] = [];
  try {
    await judgeSample(sampled, {
      warn: (text) => warnings.push(textForPage(text)),
      isStrict: true,
      nameOf: nameInForm,
    });
    return { mistakes: [], warnings };
  } catch (error) {
    if (!(error instanceof InvalidSettings)) throw error;
    return { mistakes: error.mistakes, warnings };
  }
}

/** An expression's mistake comes first, since it may be the cause of the others. */
function problemOf(mistakes: Mistake[]): Problem | null {
  const first = mistakes.find(({ path }) => expressionAt(path)) ?? mistakes[0];
  if (!first) return null;
  const code = expressionAt(first.path) ? 'invalid_expression' : `${String(first.path[1])}_unfit`;
  return { code, message: sentenceOf(first, nameInForm) };
}

/** The first mistake of each expression. */
function byExpression(mistakes: Mistake[]): Sample['mistakes'] {
  const places: Sample['mistakes'] = {};
  for (const mistake of mistakes) {
    const place = expressionAt(mistake.path);
    if (place) places[settingName(place)] ??= sentenceOf(mistake);
  }
  return places;
}

/** What the command line would detect in a topic or a file, and how its records read with that. */
export async function takeSample(request: SampleRequest, check: Check): Promise<Sample> {
  const { config, mistakes } = checkExpressions(request, check);
  // The outputs only carry the conditions. The sample is that of a pipeline which watches.
  const plan = { ...planOf({ ...config, outputs: {} }), outputs: config.outputs };
  const { read, candidates, notes, questions, problem, records } = await proposeSource(plan);
  // While the value is unclear, the records are shown but no value is read from them.
  const summarizer = await sampleSource(plan, problem ? { ...read, value: undefined } : read);
  const { summary, values } = summarizer;
  const rule = { keys: {}, groups: Object.fromEntries(request.ownGroups?.map((group) => [group, 0]) ?? []) };
  const judged = await judge({ sample: summarizer, read, rule, candidates: async () => candidates });
  mistakes.push(...judged.mistakes);
  const order = problem ? 'oldest-first' : await timeOrderOf(plan, read);
  if (order !== 'oldest-first') notes.push(ORDER_NOTES[order]);
  const sample = {
    read: { ...read, registry: undefined, compute: request.read.compute },
    mistakes: byExpression(mistakes),
    warnings: judged.warnings,
    candidates,
    notes: notes.map(textForPage),
    questions: questions.map((question) => ({
      ...question,
      isRequired: isRequired(question) || dependsOn(plan, question.about),
    })),
    ...summary,
    ...(await distributionOf(values)),
    ...(read.group !== undefined && (await groupsOf(summarizer, request))),
  };
  const required = sample.questions.find((question) => question.isRequired);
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
  return { ...sample, problem: required ? { code: required.code, message: required.cause } : problemOf(mistakes) };
}
