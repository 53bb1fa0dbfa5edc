import type { Candidate, Question } from '../../shared/read.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { Problem } from '../../shared/status.ts';
import type { Batch } from '../model/batch.ts';
import { columnOf } from '../read/fields.ts';
import { isWhole } from '../read/sample.ts';
import { listOf, printable } from './question.ts';
import type { SampledField, Survey } from './survey.ts';

const EXAMPLES = 5;
const EXAMPLE_LENGTH = 60;

export function candidateOf(sampled: SampledField): Candidate {
  const { field, label, values, isNumber, isTime } = sampled;
  const examples: string[] = [];
  for (const value of new Set(values)) {
    if (sampled.isUsual(value) && examples.push(String(value).slice(0, EXAMPLE_LENGTH)) === EXAMPLES) break;
  }
  return { field, label, examples, isNumber, isTime };
}

export function describeFields(fields: SampledField[]): string {
  const described = fields.map((sampled) => {
    const [example] = candidateOf(sampled).examples;
    const name = String(sampled.field).slice(0, EXAMPLE_LENGTH);
    return example === undefined ? name : `${name} (such as ${example})`;
  });
  return printable(listOf(described));
}

/** What has been found in a sample so far. The value, the time and the key are chosen in that order. */
export class Findings {
  readonly read: ReadSettings;
  readonly notes: string[];
  readonly questions: Question[];
  /** A given setting that does not fit the records. */
  problem: Problem | undefined;
  value: SampledField | undefined;
  /** The fields that could be the value. */
  valueFields: SampledField[] = [];
  readonly taken = new Set<SampledField | undefined>();

  constructor(
    readonly sample: Batch,
    readonly survey: Survey,
    readonly given: ReadSettings,
  ) {
    this.read = { ...given, ...survey.layout, ...(given.scale !== undefined && { scale: given.scale }) };
    this.notes = [...survey.notes];
    this.questions = [...(survey.questions ?? [])];
  }

  /** A given field as the records spell it. Its absence is only a note if later records may still have it. */
  resolve(setting: string, field: Field): [Field, SampledField | undefined] {
    const { survey, sample, read } = this;
    const found = survey.find(field);
    if (found) return [typeof field === 'number' && read.format === 'csv' ? field : found.field, found];
    const isName = read.format === 'csv' && columnOf(field, read.columns ?? []) < 0;
    const remedy = isName && !read.columns ? 'Name the columns with --columns, or give a number' : 'The fields are';
    const message = `--${setting}: the records have no field "${field}". ${remedy}: ${describeFields(survey.fields)}.`;
    if (isName || isWhole(sample)) this.setProblem('field_unknown', message);
    else this.notes.push(message);
    return [field, undefined];
  }

  applyFinding({ read, doubt }: Finding): void {
    Object.assign(this.read, read);
    if (doubt) this.notes.push(doubt);
  }

  setProblem(code: string, message: string): void {
    this.problem ??= { code, message };
  }
}

/** A setting that the sample shows, or why it does not. */
export interface Finding {
  read?: ReadSettings;
  doubt?: string;
}
