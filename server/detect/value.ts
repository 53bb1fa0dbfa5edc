// Which field is the value.
import type { Question } from '../../shared/read.ts';
import type { Field } from '../../shared/read-settings.ts';
import { Formulas, isComputed } from '../model/formulas.ts';
import { isWhole } from '../read/sample.ts';
import { describeFields, type Findings } from './findings.ts';
import { findDecimal, findUnit, unitsOf } from './notation.ts';
import { printable } from './question.ts';
import { hasValueName, measurementsOf, numbersOf, rivalsName, timeByPlace, valueRank } from './roles.ts';
import type { SampledField } from './survey.ts';

/** The fields that could be the value. It is chosen only if there is exactly one. */
function valueCandidates(fields: SampledField[], scaled: boolean): SampledField[] {
  if (timeByPlace(fields)) return fields.slice(2).filter((field) => field.isNumber);
  const named = fields.filter(hasValueName);
  // A field with a value's name stays a candidate while it is still empty, so that no other is chosen instead.
  const usable = named.filter((field) => field.isNumber || scaled || field.values.length === 0);
  const best = Math.min(...usable.map(valueRank));
  const clearest = usable.filter((field) => valueRank(field) === best);
  const measurements = measurementsOf(fields);
  const rivals = measurements.filter((other) => clearest.some((field) => rivalsName(other, field)));
  if (usable.length > 0) return [...new Set([...clearest, ...rivals])];
  return measurements.length > 0 && named.length > 0 ? [...named, ...measurements] : measurements;
}

/** Whether a field is the value by its name or by its place after a time, and not just as the only number. */
export const isObviousValue = (field: SampledField, fields: SampledField[]): boolean =>
  hasValueName(field) || (field.name === '' && fields[fields.indexOf(field) - 1]?.isTime === true);

/** Leaves out fields that occur in one record only, unless they alone offer a value or a value's name. */
function withoutRareFields(fields: SampledField[]): SampledField[] {
  const common = fields.filter(({ occurrences }) => occurrences > 1);
  const suffices =
    valueCandidates(common, false).length > 0 && (common.some(hasValueName) || !fields.some(hasValueName));
  return suffices ? common : fields;
}

/** Every field that can be read as the value, the likeliest first. */
function choicesOf(findings: Findings, candidates: SampledField[], barred: unknown[]): Question['choices'] {
  const { survey, sample, read } = findings;
  const { fields, inArrays = [] } = survey;
  // In a file of one record, the readings are in its arrays.
  const isDocument = isWhole(sample) && survey.records === 1 && inArrays.some(({ occurrences }) => occurrences > 1);
  const ordered = isDocument ? inArrays : [...candidates, ...numbersOf(fields), ...inArrays];
  const isUsable = (field: SampledField) =>
    (field.isNumber || (read.scale !== undefined && candidates.includes(field))) &&
    !barred.includes(field) &&
    unitsOf(field).length <= 1;
  return [...new Set(ordered)].filter(isUsable).map((sampled) => {
    // On the command line, a column's name of digits would be taken for its number.
    const isDigits = read.format === 'csv' && /^\d+$/.test(String(sampled.field));
    const value = isDigits ? fields.indexOf(sampled) + 1 : sampled.field;
    return { read: { value }, example: sampled.example };
  });
}

function guessValue(findings: Findings): void {
  const { given, read, survey, sample, questions } = findings;
  const reserved = [given.key, given.time].flat().map((field) => (field ? survey.find(field) : undefined));
  const own = survey.fields.filter((field) => !survey.inArrays?.includes(field));
  const fields = sample.byteAddressed ? own : withoutRareFields(own);
  const barred = [...reserved, ...(survey.besideArrays ?? [])];
  const candidates = valueCandidates(fields, read.scale !== undefined).filter((field) => !barred.includes(field));
  findings.valueFields = candidates;
  // An array in just one of a topic's messages does not put the value in doubt.
  const isOdd = survey.arrayDoubt?.isRare && !sample.byteAddressed && candidates.some((f) => f.occurrences > 1);
  const doubt = isOdd ? undefined : survey.arrayDoubt;
  if (candidates.length === 1 && !doubt) {
    findings.value = candidates[0]!;
    read.value = findings.value.field;
    return;
  }
  const choices = choicesOf(findings, candidates, barred);
  if (doubt?.bare && (doubt.bare.isSeries || choices.length === 0)) {
    questions.push(doubt.bare.refusal);
  } else if (choices.length > 0 && (doubt || candidates.length > 1)) {
    const cause = `${doubt ? `${doubt.cause} ` : ''}Which field is the value?`;
    questions.push({ code: 'value_ambiguous', about: 'value', cause, choices });
  } else {
    const seen =
      choices.length === 0 && survey.fields.length > 0 ? ` The fields are: ${describeFields(survey.fields)}.` : '';
    const cause = `No field looks like a value.${doubt ? ` ${doubt.cause}` : seen}`;
    questions.push({ code: 'value_unknown', about: 'value', cause, choices });
  }
}

/** Whether a value that is no field is an expression of fields that the records have. */
function isExpression({ survey }: Findings, value: Field): boolean {
  if (!/[-+*/(]/.test(String(value)) || survey.find(value)) return false;
  const { mistakes, fields } = new Formulas({ read: { compute: { result: String(value) } } });
  return mistakes.length === 0 && fields.length > 0 && fields.every((field) => survey.find(field));
}

export function chooseValue(findings: Findings, needsValue: boolean): void {
  const { given, read } = findings;
  if (given.value !== undefined && isExpression(findings, given.value)) {
    const flags = `--compute 'result=${given.value}' --value result`;
    findings.setProblem(
      'value_is_expression',
      printable(`The value is the name of a field. To compute it, give ${flags} (read.compute).`),
    );
  }
  if (given.value !== undefined) [read.value, findings.value] = findings.resolve('value', given.value);
  else if (needsValue) guessValue(findings);
  if (given.value === undefined && isComputed(given, read.value)) {
    const cause = `${read.value} is both a field of the record and a computed one. Say that it is the value.`;
    findings.questions.push({
      code: 'value_ambiguous',
      about: 'value',
      cause,
      choices: [{ read: { value: read.value } }],
    });
  }
  findings.taken.add(findings.value);
  if (!findings.value || read.scale !== undefined) return;
  if (!read.valueUnit) findUnit(findings, findings.value);
  if (!read.decimal) findDecimal(findings, findings.value);
}
