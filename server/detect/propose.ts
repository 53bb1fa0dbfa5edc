import type { Candidate, Question } from '../../shared/read.ts';
import { DEFAULT_ZONE, KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { PipelineInfo, Problem } from '../../shared/status.ts';
import { SidestreamError } from '../base/errors.ts';
import type { Batch } from '../model/batch.ts';
import { Formulas, isComputed } from '../model/formulas.ts';
import { columnOf } from '../read/fields.ts';
import { isNumber, isWhole } from '../read/sample.ts';
import { encodingQuestion } from './encoding.ts';
import { candidateOf, Findings } from './findings.ts';
import { ENOUGH_RECORDS, kindsIn, SURVEYED_RECORDS, surveyOf } from './format.ts';
import { chooseKey } from './key.ts';
import { printable, wordQuestion } from './question.ts';
import { hasValueName } from './roles.ts';
import { SampledField } from './survey.ts';
import { chooseTime } from './time.ts';
import { chooseValue, isObviousValue } from './value.ts';

/** A single reading may be untypical, so the value is final only once this many have it. */
export const READINGS_TO_AGREE = 2;

/** How much of a file is sampled at first. */
export const FIRST_SAMPLE_BYTES = 256 << 10;

const TRIED_FIELDS = 4;

const AWAITING: Problem = {
  code: 'awaiting_readings',
  message:
    'The value would be a guess, so records stay in the topic until two readings agree on it. To go on at once, give --value (read.value).',
};

/** With neither `settled` nor `doubt`, the sample has no reading, or a single one whose value field is obvious. */
interface Certainty {
  /** Whether the settings are final. */
  settled: boolean;
  /** Why records must stay unread until more have arrived. */
  doubt?: Problem;
  /** How many of the sampled records have a value. */
  readings?: number;
}

const NO_RECORDS: Problem = {
  code: 'no_records',
  message: 'The messages are empty, headers or undecodable. Check --format, and --registry for Avro or Protobuf.',
};

export interface Detection extends Certainty {
  read: ReadSettings;
  /** Warnings that do not stop the start, such as skipped titles or unclear dates. */
  notes?: string[];
  /** What the sample leaves open. */
  questions?: Question[];
  /** How many readings the sample has, if that is too few to prove a key or a time. */
  fewReadings?: number;
}

export type Explain = (doubt: Problem) => void;

/** All that a sample shows, also when that is not enough to run on. */
export interface Proposal extends Detection {
  notes: string[];
  questions: Question[];
  candidates: Candidate[];
  /** How many sample records could be read. */
  records: number;
  /** What must be settled before the source can be read. */
  problem: Problem | undefined;
}

/** How far the chosen settings can be relied on. A file's are final at once; a topic may have too few records yet. */
function certaintyOf(findings: Findings, needsValue: boolean): Certainty {
  const { sample, survey, given, read, value, valueFields } = findings;
  if (sample.byteAddressed) return { settled: true };
  const readingsOf = ({ values }: SampledField) => (read.scale === undefined ? values.filter(isNumber) : values).length;
  const readings = value ? readingsOf(value) : 0;
  const isSmall = survey.records < ENOUGH_RECORDS;
  const needed = given.value === undefined ? READINGS_TO_AGREE : 1;
  if (needsValue || given.value !== undefined ? readings >= needed : !isSmall) return { settled: true, readings };

  const isGuess = value && readings > 0 && !(isObviousValue(value, survey.fields) && kindsIn(sample).length === 1);
  const disagree =
    survey.records > 1 && valueFields.length > 1 && valueFields.every((field) => readingsOf(field) < needed);
  const mustWait = isGuess || (isSmall && (survey.hasMixedFormats || disagree));
  return { settled: false, readings, doubt: mustWait ? AWAITING : undefined };
}

/** Completes the given settings from a sample, without guessing an ambiguous format or value. */
export async function propose(sample: Batch, given: ReadSettings, needsValue: boolean): Promise<Proposal> {
  if (!isComputed(given, given.value)) return proposeForField(sample, given, needsValue);
  // A number that the value is computed from shows as well as a value would how the records are laid out.
  const formulas = new Formulas({ read: given });
  const numbers = formulas.mistakes.length > 0 ? [] : formulas.valueFields().map((index) => formulas.fields[index]!);
  const by = (value?: Field) => proposeForField(sample, { ...given, value }, false);
  let proposal: Proposal | undefined;
  for (const field of numbers.slice(0, TRIED_FIELDS)) {
    const tried = await by(field);
    if (tried.candidates.some(({ field, isNumber }) => field === tried.read.value && isNumber)) proposal = tried;
    if (proposal) break;
  }
  proposal ??= await by();
  // A sign such as $ or % is read without being named, and naming it would refuse another field's.
  const isSign = numbers.length > 1 && /^[\p{Sc}%]$/u.test(proposal.read.valueUnit ?? '');
  const valueUnit = isSign ? given.valueUnit : proposal.read.valueUnit;
  return { ...proposal, read: { ...proposal.read, value: given.value, unit: given.unit, valueUnit } };
}

async function proposeForField(sample: Batch, asked: ReadSettings, needsValue: boolean): Promise<Proposal> {
  const given: ReadSettings = asked.registry ? { ...asked, decoding: asked.decoding ?? 'full' } : asked;
  const survey = await surveyOf(sample, given, needsValue);
  const findings = new Findings(sample, survey, { ...given, ...survey.implied });
  chooseValue(findings, needsValue);
  chooseTime(findings);
  chooseKey(findings);
  const { read, notes } = findings;
  // Where the records cannot be read at all, there is nothing else to ask.
  const refusal = findings.questions.find(({ about, choices }) => about === 'layout' && choices.length === 0);
  // An answer to any other question would name a field as it is garbled now.
  const only = (await encodingQuestion(findings)) ?? refusal;
  const questions = only ? [only] : findings.questions;
  const blocking = questions.find(({ about }) => about === 'layout' || about === 'value');
  const problem = blocking ? wordQuestion(blocking) : findings.problem;
  const { records, fields } = survey;
  const candidates = fields.map(candidateOf);
  const isFull = records >= SURVEYED_RECORDS || (sample.byteAddressed && sample.data.size >= FIRST_SAMPLE_BYTES);
  const certainty = certaintyOf(findings, needsValue);
  const fewReadings = isFull ? undefined : (certainty.readings ?? records);
  return { read, ...certainty, fewReadings, notes, questions, problem, records, candidates };
}

/**
 * `sample` holds messages and no rows. Gives undefined while nothing in it is a reading, and throws a usage error
 * that lists the candidates where the format or the value is ambiguous. `explain` is told why no message is a reading.
 */
export async function detect(
  sample: Batch,
  given: ReadSettings,
  needsValue: boolean,
  explain?: Explain,
): Promise<Detection | undefined> {
  const { problem, records, candidates, ...detection } = await propose(sample, given, needsValue);
  const { read } = detection;
  if (problem?.code === 'encoding') throw new SidestreamError('usage', problem.code, problem.message);
  if (detection.doubt && problem?.code !== 'decimal_ambiguous') return detection;
  const isHeaderWrong = read.header && problem?.code === 'field_unknown';
  if (records === 0 && !isHeaderWrong && !(isWhole(sample) && read.header && !problem)) {
    if (sample.messages.length > 0) explain?.(NO_RECORDS);
    return undefined;
  }
  if (!problem) return detection;
  // What has come so far may all be garbage, and what follows may be fine.
  const isTypical = isWhole(sample) || isHeaderWrong || (records >= ENOUGH_RECORDS && candidates.length > 1);
  if (isTypical || !problem.code.endsWith('_unknown'))
    throw new SidestreamError('usage', problem.code, problem.message);
  explain?.(problem);
  return undefined;
}

export function labelOf(field: Field | null | undefined, { columns }: ReadSettings): string | null {
  if (typeof field !== 'number') return field === KAFKA_KEY ? 'Kafka key' : (field ?? null);
  return columns?.[columnOf(field, columns)] || `column ${field}`;
}

export function labelsOf(read: ReadSettings): PipelineInfo['read'] {
  const joined = (fields: ReadSettings['key'], separator: string) =>
    Array.isArray(fields) ? fields.map((field) => labelOf(field, read)).join(separator) : labelOf(fields, read);
  return {
    format: read.format ?? null,
    key: joined(read.key, '/'),
    time: joined(read.time, ' + '),
    value: labelOf(read.value, read),
    unit: read.unit ?? '',
  };
}

/** One line that tells what is being read, such as `csv: value temp, key id, time ts (in UTC where it has no offset)`. */
export function describeRead(read: ReadSettings): string {
  const { format, value, key, time } = labelsOf(read);
  const zoned = time && `${time} (in ${read.zone ?? DEFAULT_ZONE} where it has no offset)`;
  const parts = Object.entries({ value, key, time: zoned, group: labelOf(read.group, read), rows: read.rows }).filter(
    ([, label]) => label,
  );
  return printable(`${format}: ${parts.map((part) => part.join(' ')).join(', ') || 'whole records'}`);
}

/** Whether a value field is marked by its name or its place, and not just the only number. */
export const isNamedValue = (field: Field | undefined) =>
  typeof field !== 'string' || hasValueName(new SampledField(field, field, []));

/** Whether the value was taken only for being the only number, so that later records may show a better one. */
export const isValueGuessed = (given: ReadSettings, read: ReadSettings | undefined): boolean =>
  given.value === undefined && !isNamedValue(read?.value);
