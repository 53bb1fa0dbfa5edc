// How the value's numbers are written: their unit and their decimal mark.

import { type DecimalMark, marksOf, parseSpelledNumber, pointMayGroup } from '../read/numbers.ts';
import { isNumber } from '../read/sample.ts';
import { plainUnit, splitKnownUnit } from '../read/units.ts';
import type { Findings } from './findings.ts';
import { type SampledField, textsOf } from './survey.ts';

const UNITS_NAMED = 5;

/** The different units that a field's numbers are written with, each with an example. */
export function unitsOf(field: SampledField): { unit: string; example: string }[] {
  const units = new Map<string, { unit: string; example: string }>();
  for (const example of textsOf(field)) {
    const { unit } = splitKnownUnit(example);
    if (unit !== '' && !units.has(plainUnit(unit)) && isNumber(example)) units.set(plainUnit(unit), { unit, example });
  }
  return [...units.values()];
}

export function findUnit({ read, questions }: Findings, value: SampledField): void {
  const units = unitsOf(value);
  if (units.length > 1) {
    const examples = units.slice(0, UNITS_NAMED).map(({ example }) => `"${example}"`);
    const cause = `${value.label} has mixed units, as in ${examples.join(' and ')}, which one threshold cannot judge. Convert them to one unit.`;
    questions.push({ code: 'units_mixed', about: 'value', cause, choices: [] });
  } else if (units[0]) {
    read.valueUnit = units[0].unit;
    read.unit ??= units[0].unit;
  }
}

const markedTexts = (field: SampledField) => textsOf(field).filter((text) => /[.,]/.test(text));

/** The mark that most of the texts that can be read in one way only are written with. */
function markShownBy(texts: string[]): DecimalMark | undefined {
  const marks = texts.map(marksOf).flatMap((fitting) => (fitting.length === 1 ? fitting : []));
  if (marks.length === 0) return undefined;
  return marks.filter((mark) => mark === ',').length * 2 > marks.length ? ',' : '.';
}

export function findDecimal({ read, survey, questions }: Findings, value: SampledField): void {
  const own = markedTexts(value);
  const neighbours = survey.fields.filter((field) => field.isNumber && field !== value);
  const shown = markShownBy(own) ?? markShownBy(neighbours.flatMap((field) => markedTexts(field).slice(0, 100)));
  if (shown) {
    read.decimal = shown;
    return;
  }
  const unclear = own.find((text) => marksOf(text).length === 2 && (text.includes(',') || pointMayGroup(read)));
  if (unclear === undefined) return;
  const choices = marksOf(unclear).map((decimal) => ({
    read: { decimal },
    example: `${unclear} = ${parseSpelledNumber(splitKnownUnit(unclear).number, decimal)}`,
  }));
  const cause = `"${unclear}" in ${value.label} could have decimals or grouped digits. Which is the decimal mark?`;
  questions.push({ code: 'decimal_ambiguous', about: 'value', cause, choices });
}
