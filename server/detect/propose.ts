import type { Candidate, Field, ReadSettings } from '../../shared/read.ts';
import { DEFAULT_ZONE, KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { PipelineInfo, Problem } from '../../shared/status.ts';
import { SidestreamError } from '../base/errors.ts';
import { ABSENT, type Batch } from '../model/batch.ts';
import { columnOf } from '../read/fields.ts';
import { isNumber, isWhole } from '../read/sample.ts';
import { ENOUGH_RECORDS, kindsIn, surveyOf } from './format.ts';
import { guessTime, isObviousValue, likelyKey, namedKey, valueCandidates, withoutRareFields } from './roles.ts';
import { type Finding, findDateOrder, findDecimal, findTimeUnit } from './spellings.ts';
import type { SampledField, Survey } from './survey.ts';

/** A single reading may be untypical, so the value is final only once this many have it. */
export const READINGS_TO_AGREE = 2;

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

const EXAMPLES = 5;
const EXAMPLE_LENGTH = 60;
const FIELDS_LISTED = 30;
const NO_RECORDS: Problem = {
  code: 'no_records',
  message: 'The messages are empty, headers or undecodable. Check --format, and --registry for Avro or Protobuf.',
};

export interface Detection extends Certainty {
  read: ReadSettings;
  /** Warnings that do not stop the start, such as skipped titles or unclear dates. */
  notes?: string[];
}

export type Explain = (doubt: Problem) => void;

/** All that a sample shows, also when that is not enough to run on. */
export interface Proposal extends Detection {
  notes: string[];
  candidates: Candidate[];
  /** How many sample records could be read. */
  records: number;
  /** What must be settled before the source can be read. */
  problem: Problem | undefined;
}

/** Replaces control characters, which a terminal would act on. */
const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

function candidateOf({ field, label, values, isNumber, isTime }: SampledField): Candidate {
  const examples = [...new Set(values)].slice(0, EXAMPLES).map((value) => String(value).slice(0, EXAMPLE_LENGTH));
  return { field, label, examples, isNumber, isTime };
}

function listOf(fields: SampledField[]): string {
  const described = fields.slice(0, FIELDS_LISTED).map((sampled) => {
    const [example] = candidateOf(sampled).examples;
    const name = String(sampled.field).slice(0, EXAMPLE_LENGTH);
    return example === undefined ? name : `${name} (such as ${example})`;
  });
  return printable(`${described.join(', ')}${fields.length > FIELDS_LISTED ? ', …' : ''}`);
}

/** Fills in, one after another, the settings that were not given. */
class Proposer {
  readonly read: ReadSettings;
  readonly notes: string[];
  problem: Problem | undefined;
  private value: SampledField | undefined;
  /** The fields that could be the value. */
  private valueFields: SampledField[] = [];
  private readonly taken = new Set<SampledField | undefined>();

  constructor(
    private readonly sample: Batch,
    private readonly survey: Survey,
    private readonly given: ReadSettings,
  ) {
    this.read = { ...given, ...survey.layout, ...(given.scale !== undefined && { scale: given.scale }) };
    this.notes = [...survey.notes];
  }

  chooseValue(needsValue: boolean): void {
    const { given, read, survey } = this;
    if (given.value !== undefined) {
      [read.value, this.value] = this.resolve('value', given.value);
    } else if (needsValue) {
      const reserved = [given.key, given.time].flat().map((field) => (field ? survey.find(field) : undefined));
      const fields = this.sample.byteAddressed ? survey.fields : withoutRareFields(survey.fields);
      const candidates = valueCandidates(fields, read.scale !== undefined).filter((f) => !reserved.includes(f));
      this.valueFields = candidates;
      if (candidates.length === 1) {
        this.value = candidates[0]!;
        read.value = this.value.field;
      } else if (candidates.length > 1) {
        this.setProblem('value_ambiguous', `Which field is the value? Give --value one of: ${listOf(candidates)}.`);
      } else {
        this.setProblem('value_unknown', `No field looks like a value. Give --value one of: ${listOf(survey.fields)}.`);
      }
    }
    this.taken.add(this.value);
    if (!this.value || read.decimal || read.scale !== undefined) return;
    const { read: found, doubt } = findDecimal(this.value, survey.fields, read.delimiter);
    Object.assign(read, found);
    if (doubt) this.setProblem('decimal_ambiguous', doubt);
  }

  chooseTime(): void {
    const { given, read, survey } = this;
    const chosen =
      given.time === undefined
        ? guessTime(survey.fields, this.value).map((sampled) => [sampled.field, sampled] as const)
        : [given.time ?? []].flat().map((field) => this.resolve('time', field));
    const [date, clock] = chosen;
    read.time = date && clock ? [date[0], clock[0]] : (date?.[0] ?? null);
    for (const [, sampled] of chosen) this.taken.add(sampled);
    if (date?.[1] && !read.dateOrder) this.applyFinding(findDateOrder(date[1]));
    if (date?.[1] && !read.timeUnit) this.applyFinding(findTimeUnit(date[1]));
  }

  chooseKey(): void {
    const { given, read, survey } = this;
    if (given.key === null || given.key === KAFKA_KEY) return;
    if (given.key !== undefined) {
      [read.key] = this.resolve('key', given.key);
      return;
    }
    const { length, keyStart } = this.sample.messages;
    const hasKafkaKeys = keyStart.subarray(0, length).filter((start) => start !== ABSENT).length * 2 > length;
    const free = survey.fields.filter((field) => !this.taken.has(field) && !field.isMetadata);
    read.key = (namedKey(free) ?? likelyKey(free, survey.fields))?.field ?? (hasKafkaKeys ? KAFKA_KEY : null);
  }

  /** How far the chosen settings can be relied on. A file's are final at once; a topic may have too few records yet. */
  certainty(needsValue: boolean): Certainty {
    const { sample, survey, given, read, value, valueFields } = this;
    if (sample.byteAddressed) return { settled: true };
    const readingsOf = ({ values }: SampledField) =>
      (read.scale === undefined ? values.filter(isNumber) : values).length;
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

  /** A given field as the records spell it. Its absence is only a note if later records may still have it. */
  private resolve(setting: string, field: Field): [Field, SampledField | undefined] {
    const { survey, sample, read } = this;
    const found = survey.find(field);
    if (found) return [typeof field === 'number' && read.format === 'csv' ? field : found.field, found];
    const isName = read.format === 'csv' && columnOf(field, read.columns ?? []) < 0;
    const remedy = isName && !read.columns ? 'Name the columns with --columns, or give a number' : 'The fields are';
    const message = `--${setting}: the records have no field "${field}". ${remedy}: ${listOf(survey.fields)}.`;
    if (isName || isWhole(sample)) this.setProblem('field_unknown', message);
    else this.notes.push(message);
    return [field, undefined];
  }

  private applyFinding({ read, doubt }: Finding): void {
    Object.assign(this.read, read);
    if (doubt) this.notes.push(doubt);
  }

  private setProblem(code: string, message: string): void {
    this.problem ??= { code, message };
  }
}

/** Completes the given settings from a sample, without guessing an ambiguous format or value. */
export async function propose(sample: Batch, given: ReadSettings, needsValue: boolean): Promise<Proposal> {
  const survey = await surveyOf(sample, given, needsValue);
  const proposer = new Proposer(sample, survey, given);
  proposer.chooseValue(needsValue);
  proposer.chooseTime();
  proposer.chooseKey();
  const { read, notes, problem } = proposer;
  const { records, fields } = survey;
  return { read, ...proposer.certainty(needsValue), notes, problem, records, candidates: fields.map(candidateOf) };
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

export function labelsOf(read: ReadSettings): PipelineInfo['read'] {
  const labelOf = (field: Field | null | undefined) => {
    if (typeof field !== 'number') return field === KAFKA_KEY ? 'Kafka key' : (field ?? null);
    return read.columns?.[columnOf(field, read.columns)] || `column ${field}`;
  };
  const time = Array.isArray(read.time) ? read.time.map(labelOf).join(' + ') : labelOf(read.time);
  return {
    format: read.format ?? null,
    key: labelOf(read.key),
    time,
    value: labelOf(read.value),
    unit: read.unit ?? '',
  };
}

/** One line that tells what is being read, such as `csv: value temp, key id, time ts (UTC unless stated)`. */
export function describeRead(read: ReadSettings): string {
  const { format, value, key, time } = labelsOf(read);
  const zoned = time && `${time} (in ${read.zone ?? DEFAULT_ZONE} where it has no offset)`;
  const parts = Object.entries({ value, key, time: zoned, rows: read.rows }).filter(([, label]) => label);
  return printable(`${format}: ${parts.map((part) => part.join(' ')).join(', ') || 'whole records'}`);
}
