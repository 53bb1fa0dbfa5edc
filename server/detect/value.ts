// Which field is the value, and how its numbers are written.
import type { Question } from '../../shared/read.ts';
import { type DecimalMark, marksOf, parseSpelledNumber } from '../read/numbers.ts';
import { type Findings, listOf } from './findings.ts';
import { hasValueName, timeByPlace, valueRank } from './roles.ts';
import { type SampledField, textsOf } from './survey.ts';

/** The fields that could be the value. It is chosen only if there is exactly one. */
export function valueCandidates(fields: SampledField[], scaled: boolean): SampledField[] {
  if (timeByPlace(fields)) return fields.slice(2).filter((field) => field.isNumber);
  const named = fields.filter(hasValueName);
  // A field with a value's name stays a candidate while it is still empty, so that no other is chosen instead.
  const usable = named.filter((field) => field.isNumber || scaled || field.values.length === 0);
  const best = Math.min(...usable.map(valueRank));
  if (usable.length > 0) return usable.filter((field) => valueRank(field) === best);
  const measurements = fields.filter((field) => field.isMeasurement);
  return measurements.length > 0 && named.length > 0 ? [...named, ...measurements] : measurements;
}

/** Whether a field is the value by its name or by its place after a time, and not just as the only number. */
export const isObviousValue = (field: SampledField, fields: SampledField[]): boolean =>
  hasValueName(field) || (field.name === '' && fields[fields.indexOf(field) - 1]?.isTime === true);

/** Leaves out fields that occur in one record only, unless they alone offer a value or a value's name. */
export function withoutRareFields(fields: SampledField[]): SampledField[] {
  const common = fields.filter(({ occurrences }) => occurrences > 1);
  const suffices =
    valueCandidates(common, false).length > 0 && (common.some(hasValueName) || !fields.some(hasValueName));
  return suffices ? common : fields;
}

const markedTexts = (field: SampledField) => textsOf(field).filter((text) => /[.,]/.test(text));

/** The mark that most of the texts that can be read in one way only are written with. */
function markShownBy(texts: string[]): DecimalMark | undefined {
  const marks = texts.map(marksOf).flatMap((fitting) => (fitting.length === 1 ? fitting : []));
  if (marks.length === 0) return undefined;
  return marks.filter((mark) => mark === ',').length * 2 > marks.length ? ',' : '.';
}

function findDecimal({ read, survey: { fields }, questions }: Findings, value: SampledField): void {
  const own = markedTexts(value);
  const neighbours = fields.filter((field) => field.isNumber && field !== value);
  const decimal = markShownBy(own) ?? markShownBy(neighbours.flatMap((field) => markedTexts(field).slice(0, 100)));
  // Points group digits only in the regions where spreadsheets put semicolons between cells.
  const unclear = own.find((text) => marksOf(text).length === 2 && (text.includes(',') || read.delimiter === ';'));
  if (decimal) read.decimal = decimal;
  else if (unclear !== undefined) questions.push(decimalQuestion(unclear, value));
}

const decimalQuestion = (text: string, { label }: SampledField): Question => ({
  code: 'decimal_ambiguous',
  about: 'value',
  cause: `"${text}" in ${label} could have decimals or grouped digits.`,
  choices: marksOf(text).map((decimal) => ({
    read: { decimal },
    example: `${text} = ${parseSpelledNumber(text, decimal)}`,
  })),
});

export function chooseValue(findings: Findings, needsValue: boolean): void {
  const { given, read, survey } = findings;
  if (given.value !== undefined) {
    [read.value, findings.value] = findings.resolve('value', given.value);
  } else if (needsValue) {
    const reserved = [given.key, given.time].flat().map((field) => (field ? survey.find(field) : undefined));
    const fields = findings.sample.byteAddressed ? survey.fields : withoutRareFields(survey.fields);
    const candidates = valueCandidates(fields, read.scale !== undefined).filter((f) => !reserved.includes(f));
    findings.valueFields = candidates;
    if (candidates.length === 1) {
      findings.value = candidates[0]!;
      read.value = findings.value.field;
    } else if (candidates.length > 1) {
      findings.setProblem('value_ambiguous', `Which field is the value? Give --value one of: ${listOf(candidates)}.`);
    } else {
      findings.setProblem(
        'value_unknown',
        `No field looks like a value. Give --value one of: ${listOf(survey.fields)}.`,
      );
    }
  }
  findings.taken.add(findings.value);
  if (!findings.value || read.decimal || read.scale !== undefined) return;
  findDecimal(findings, findings.value);
}
