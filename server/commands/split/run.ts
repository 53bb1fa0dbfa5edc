import { createReadStream, fstatSync, type Stats } from 'node:fs';
import type { OptionValues } from 'commander';
import { expressionSchema } from '../../../shared/read.ts';
import { type Rule, ruleSchema } from '../../../shared/rule.ts';
import { InvalidSettings, parseSettings, SidestreamError } from '../../base/errors.ts';
import { tuneEngine } from '../../base/thread.ts';
import { refuseBinaryFormat, sampleOf } from '../../connectors/file/rows.ts';
import { openStreamText, openText, statReadable, type Text } from '../../connectors/file/text.ts';
import { detectFrom } from '../../detect/detect.ts';
import { type Detection, isValueGuessed, propose } from '../../detect/propose.ts';
import { wordQuestion } from '../../detect/question.ts';
import { ruleMistakes } from '../../model/rule-mistakes.ts';
import { flagAt, flagOfSetting, readSettingsOf, ruleInputOf } from '../read-options.ts';
import { BandFiles } from './files.ts';
import { preview } from './preview.ts';
import { ProgressBar } from './progress.ts';
import { LEAST_SHARED_BYTES, splitSections, startSectionThreads } from './sections.ts';
import { formulasOf, type SplitPlan, Splitter } from './splitter.ts';

const STANDARD_INPUT = '-';

function ruleOf(options: OptionValues): Rule {
  const input = ruleInputOf(options);
  if (input.threshold === undefined) {
    throw new SidestreamError('usage', 'threshold_missing', 'Say where to split, such as --threshold 30.');
  }
  return parseSettings(ruleSchema, input, 'invalid_rule', flagAt);
}

async function openInput(file: string, encoding: string | undefined): Promise<{ text: Text; stats: Stats }> {
  if (file === STANDARD_INPUT) {
    const stats = fstatSync(0);
    if (stats.isDirectory()) throw new SidestreamError('usage', 'file_is_folder', 'Standard input is a folder.');
    return { text: openStreamText(process.stdin, encoding), stats };
  }
  const stats = statReadable(file, file);
  return {
    text: await (stats.isFile() ? openText(file, encoding) : openStreamText(createReadStream(file), encoding)),
    stats,
  };
}

function planOf(options: OptionValues): SplitPlan {
  const plan = {
    rule: ruleOf(options),
    read: readSettingsOf(options),
    where: parseSettings(expressionSchema.optional(), options.where, 'invalid_option', () => '--where'),
  };
  const mistakes = [...ruleMistakes(plan.read, plan.rule), ...formulasOf(plan).mistakes];
  if (mistakes.length > 0) throw new InvalidSettings(mistakes, 'invalid_option', flagOfSetting);
  return plan;
}

async function detectRead(text: Text, plan: SplitPlan): Promise<Pick<SplitPlan, 'read' | 'fields'>> {
  const given = plan.read;
  const formulas = formulasOf(plan);
  // Unless an expression needs them, the key and the time are not read, so what is wrong with those stops nothing.
  const unused = { ...(!formulas.needs('key') && { key: null }), ...(!formulas.needs('time') && { time: null }) };
  refuseBinaryFormat(given);
  let top = await sampleOf(text);
  let proposal = await propose(top, given, true);
  let detection: Detection | undefined = proposal;
  if (proposal.records === 0 || proposal.problem) {
    const sampler = async (bytes: number) => {
      top = await sampleOf(text, bytes);
      return top;
    };
    detection = await detectFrom(sampler, { ...unused, ...given }, true);
    proposal = await propose(top, given, true);
  }
  // With no reading to go by, a lone header or an empty array must still be told from rows to reject.
  if (!detection) {
    const layout = (await propose(top, given, false)).read;
    return { read: { ...layout, value: given.value ?? 1, key: null, time: null } };
  }
  const question = detection.questions?.find(({ about }) => formulas.needs(about));
  if (question) throw new SidestreamError('usage', question.code, wordQuestion(question).message);
  for (const line of await preview(top, proposal, detection, plan)) console.error(line);
  return {
    read: { ...detection.read, ...unused },
    fields: { time: detection.read.time ?? proposal.read.time, key: detection.read.key ?? proposal.read.key },
  };
}

export async function split(file: string, options: OptionValues): Promise<void> {
  tuneEngine();
  const plan = planOf(options);
  const { rule, read: given } = plan;
  const { text, stats } = await openInput(file, given.encoding);
  const progress = new ProgressBar(process.stderr);
  // Each thread would make its own copy of a text that had to be converted.
  const isShared = file !== STANDARD_INPUT && stats.size >= LEAST_SHARED_BYTES && text.size() === stats.size;
  const threads = isShared && !formulasOf(plan).isStateful ? startSectionThreads() : [];
  let splitter: Splitter;
  let files: BandFiles | undefined;
  let rejects: string[];
  try {
    const { read, fields } = await detectRead(text, plan);
    const detected = { ...plan, read, fields, guessedUnder: isValueGuessed(given, read) ? given : undefined };
    splitter = await Splitter.open(text, detected, stats.isFile() ? stats.mtimeMs : undefined);
    const showProgress = () => progress.show(splitter.next, text.size());

    const input = { file, stats, text, read, header: splitter.rows.header };
    if (options.out !== undefined) files = await BandFiles.open(options.out, rule.bands, input);
    const writer = files?.writer;

    if (threads.length > 0) {
      await writer?.flush();
      await splitSections(splitter, threads, { ...detected, file, targets: writer?.targets }, showProgress);
    }
    while (!splitter.sawEnd) {
      await writer?.send();
      const { header } = splitter.rows;
      const batch = await splitter.step();
      // Rows keep their bytes, so those with their columns in other places need their own header.
      if (splitter.rows.header !== header) writer?.addHeader(splitter.rows.header);
      writer?.add(batch, splitter.passes);
      showProgress();
    }
    rejects = await splitter.tally.explainRejects(text);
  } finally {
    progress.clear();
    text.close();
    await Promise.all(threads.map(({ worker }) => worker.terminate()));
    await files?.close();
  }
  const { tally } = splitter;
  for (const line of rejects) console.error(line);
  if (files?.note) console.error(`Note: ${files.note}`);
  console.log(options.json ? JSON.stringify(tally.totals()) : tally.table(files?.paths));
}
