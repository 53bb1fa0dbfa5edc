import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import { isContainer, pick, plainName } from '../read/fields.ts';
import { EACH } from '../read/json/unpacker.ts';
import { Level } from './levels.ts';
import { type NumberArray, numberArraysOf } from './plain-arrays.ts';
import { printable } from './question.ts';
import { hasValueName, measurementsOf, numbersOf, valueRank } from './roles.ts';
import { senmlQuestions } from './senml.ts';
import { SampledField, type Survey } from './survey.ts';

const CONNECT_DECIMAL = 'org.apache.kafka.connect.data.Decimal';
/** Names of numbers that describe an array of readings, and are not readings themselves. */
const LIST_METADATA = /^(?:count|total|size|length|page|limit|status|code)$/;

/** A path may leave out the envelope: `weight` and `after.weight` both find `payload.after.weight`. */
function findAmong(fields: SampledField[], field: Field): SampledField | undefined {
  const name = plainName(String(field));
  const exact = fields.find((other) => String(other.field) === String(field));
  const loose = fields.filter((other) => plainName(other.name) === name);
  const inner = fields.filter((other) => plainName(other.name).endsWith(`.${name}`) && !/\.\d+\./.test(other.name));
  const own = inner.filter((other) => !other.isMetadata);
  return exact ?? [loose, own, inner].find((matches) => matches.length === 1)?.[0];
}

/** The decimal places of a value that Kafka Connect's schema declares a decimal. */
function scaleOf(records: unknown[], value: SampledField | undefined): number | undefined {
  const [payload, ...names] = value?.name.split('.') ?? [];
  if (payload !== 'payload') return undefined;
  let schema = records.map((record) => pick(record, ['schema'])).find(isContainer) as unknown;
  for (const name of names) {
    const fields = pick(schema, ['fields']);
    schema = Array.isArray(fields) ? fields.find((field) => pick(field, ['field']) === name) : undefined;
  }
  const scale = Number(pick(schema, ['parameters', 'scale']));
  return pick(schema, ['name']) === CONNECT_DECIMAL && Number.isInteger(scale) && scale >= 0 ? scale : undefined;
}

/** `a[].b`, `a.*.b` and `a[*].b` all mean the `b` of each element. */
const withoutEach = (path: Field) => String(path).replace(/\[\*?\]|\.\*/g, '');

/** A field of a level, by its path within the level or from the top of the record. */
function findIn({ fields, unlisted, rows }: Level, field: Field): SampledField | undefined {
  const among = (path: Field) => findAmong(fields, path) ?? findAmong(unlisted, path);
  if (rows === undefined) return among(field);
  const prefix = `${withoutEach(rows)}.`;
  const path = withoutEach(String(field).replace(/\[\d+\]/, ''));
  return among(field) ?? (path.startsWith(prefix) ? among(path.slice(prefix.length)) : undefined);
}

/** Whether a field only counts the elements of a level's arrays, or is one of their fields in a record without them. */
function describesList(field: SampledField, level: Level, levels: Level[]): boolean {
  return levels.some((list) => list.outer === level && (LIST_METADATA.test(field.words) || list.continues(field)));
}

/** The numbers of a level that could be guessed. */
const rivalsOf = (level: Level, levels: Level[]) =>
  measurementsOf(level.fields).filter((field) => !describesList(field, level, levels));

/** The numbers of an array's elements, by paths that choose the array too. */
function offersOf(level: Level, levels: Level[]): SampledField[] {
  const numbers = numbersOf(level.fields).filter((field) => !describesList(field, level, levels));
  return numbers.map(({ field, values }) => new SampledField(level.pathOf(field), level.pathOf(field), values, true));
}

/** The levels with the clearest name for a value, or else all that have a number. */
function levelsWithReadings(levels: Level[]): { contenders: Level[]; isNamed: boolean } {
  const ranks = levels.map((level) => rivalsOf(level, levels).map(valueRank));
  const best = Math.min(...ranks.flat());
  return { contenders: levels.filter((_, at) => ranks[at]!.includes(best)), isNamed: Number.isFinite(best) };
}

function levelOfValue(levels: Level[], value: Field): Level | undefined {
  const holding = levels.filter((level) => findIn(level, value));
  // A path that names its array is meant for the innermost one that it names.
  const named = holding.findLast(({ rows }) => rows !== undefined && String(value).startsWith(`${rows}${EACH}`));
  return named ?? (holding.length === 1 || holding[0] === levels[0] ? holding[0] : undefined);
}

function levelOfRows(levels: Level[], rows: string): Level {
  const known = levels.find((level) => level.rows !== undefined && withoutEach(level.rows) === withoutEach(rows));
  return known ?? rows.split(EACH).reduce((level, path) => level.at(path), levels[0]!);
}

/** What stands against guessing the value among a level's own numbers. */
function arrayDoubtOf(levels: Level[], level: Level, arrays: NumberArray[], isJson: boolean): Survey['arrayDoubt'] {
  const { contenders, isNamed } = levelsWithReadings(levels);
  const lists = contenders.filter((other) => other !== level);
  const bare = isNamed ? [] : arrays;
  const paths = [...lists.map(({ rows }) => rows), ...bare.map(({ path }) => path)];
  if (paths.length === 0) return undefined;
  const isRare = contenders.includes(level) && [...lists, ...bare].every(({ holders }) => holders === 1);
  const unread = isJson ? bare.map(({ path }) => path) : paths;
  const cause = `There are numbers in the array${paths.length > 1 ? 's' : ''} ${paths.join(', ')}.`;
  return {
    cause: unread.length > 0 ? `${cause} Those in ${unread.join(', ')} cannot be read.` : cause,
    isRare,
    bare: bare.find(({ isSeries }) => isSeries) ?? bare[0],
  };
}

function isWithin(level: Level | undefined, top: Level): boolean {
  return level !== undefined && (level === top || isWithin(level.outer, top));
}

/** Surveys decoded records: JSON, Avro or Protobuf. Only the arrays of JSON can be read element by element. */
export function surveyRecords(records: unknown[], layout: ReadSettings, given: ReadSettings): Survey {
  const isJson = layout.format === 'json';
  const root = Level.of(records, isJson);
  const all = root.withInner();
  const top = given.rows === undefined ? root : levelOfRows(all, given.rows);
  const levels = all.includes(top) ? all.filter((other) => isWithin(other, top)) : top.withInner();

  const { contenders } = levelsWithReadings(levels);
  const guessed = contenders.length === 1 && given.rows === undefined ? contenders[0] : undefined;
  const level = (isJson && (given.value === undefined ? guessed : levelOfValue(levels, given.value))) || top;

  const inherited = level.inherited();
  const inArrays = levels.flatMap((other) =>
    isJson && other !== level && other !== root ? offersOf(other, levels) : [],
  );
  const describing = inArrays.length > 0 ? level.fields.filter((field) => describesList(field, level, levels)) : [];
  const find = (field: Field) => findAmong([...level.fields, ...inherited], field) ?? findIn(level, field);
  const value = given.value === undefined ? undefined : find(given.value);
  const scale = level === root ? scaleOf(records, value ?? root.fields.find(hasValueName)) : undefined;

  const arrays = levels.flatMap(numberArraysOf);
  const isGiven = ({ path }: NumberArray) =>
    path === given.rows ||
    (!value && given.value !== undefined && `.${withoutEach(path)}`.endsWith(`.${withoutEach(given.value)}`));
  const givenArray = (top === root ? arrays : [...arrays, ...all.flatMap(numberArraysOf)]).find(isGiven);
  const isOneOfMany = value && !level.fields.includes(value) && /\.\d+(?:\.|$)/.test(value.name);
  return {
    layout: { ...layout, ...(level.rows !== undefined && { rows: level.rows }), ...(scale !== undefined && { scale }) },
    fields: [...level.fields, ...inherited, ...inArrays],
    besideArrays: [...inherited, ...describing],
    inArrays,
    arrayDoubt: arrayDoubtOf(levels, level, arrays, isJson),
    records: level.values.length,
    notes: isOneOfMany ? [printable(`${value.name} is one element of an array. The others are not read.`)] : [],
    questions: [
      ...(isJson ? senmlQuestions(root.values, given) : []),
      ...(givenArray && !value ? [givenArray.refusal] : []),
    ],
    find,
  };
}
