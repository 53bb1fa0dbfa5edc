import type { Field, ReadSettings } from '../../shared/read.ts';
import { isContainer, pick, plainName } from '../read/fields.ts';
import type { Sampled } from '../read/sample.ts';
import { hasValueName, valueRank } from './roles.ts';
import { SampledField, type Survey, takeEvenly } from './survey.ts';

const MAX_FIELDS = 1000;
const MAX_DEPTH = 12;
const ELEMENTS_OFFERED = 8;
const SURVEYED_ELEMENTS = 1000;

const CONNECT_DECIMAL = 'org.apache.kafka.connect.data.Decimal';
const CONNECT_METADATA = /^schema\./;
const DEBEZIUM_METADATA = /^(?:payload\.)?(?:(?:before|source|transaction)\.|op$)/;
/** Names of numbers that describe an array of readings, and are not readings themselves. */
const LIST_METADATA = /^(?:count|total|size|length|page|limit|status|code)$/;

interface Leaves {
  values: Map<string, Sampled[]>;
  /** The paths of arrays that hold records. */
  lists: Set<string>;
}

const textOf = (value: unknown) => (value instanceof Uint8Array ? '' : String(value ?? '').trim());

function leavesOf(records: unknown[]): Leaves {
  const leaves: Leaves = { values: new Map(), lists: new Set() };
  const visit = (value: unknown, path: string, depth: number): void => {
    if (isContainer(value)) {
      if (depth === MAX_DEPTH) return;
      if (Array.isArray(value) && value.some(isContainer) && !/(^|\.)\d+(\.|$)/.test(path)) leaves.lists.add(path);
      const entries = Object.entries(Array.isArray(value) ? value.slice(0, ELEMENTS_OFFERED) : value);
      for (const [name, inner] of entries) visit(inner, depth === 0 ? name : `${path}.${name}`, depth + 1);
    } else if (path !== '' && (leaves.values.has(path) || leaves.values.size < MAX_FIELDS)) {
      const values = leaves.values.get(path) ?? [];
      values.push(typeof value === 'number' ? value : textOf(value));
      leaves.values.set(path, values);
    }
  };
  for (const record of records) visit(record, '', 0);
  return leaves;
}

const has = (record: unknown, ...names: string[]) => isContainer(record) && names.every((name) => name in record);

function fieldsOf(records: unknown[], { values }: Leaves): SampledField[] {
  const isConnect = records.some((record) => has(record, 'schema', 'payload'));
  const isDebezium = records.some((record) => has(pick(record, ['payload']) ?? record, 'before', 'after'));
  const areTuples = records.every(Array.isArray);
  return [...values].flatMap(([path, sampled]) => {
    if (isConnect && CONNECT_METADATA.test(path)) return [];
    if (areTuples && /^\d+$/.test(path)) return new SampledField(Number(path) + 1, '', sampled);
    return new SampledField(path, path, sampled, isDebezium && DEBEZIUM_METADATA.test(path));
  });
}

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

/** The elements of an array as records, with the key and the time that may stand beside it. */
function surveyList(records: unknown[], outer: SampledField[], rows: string, layout: ReadSettings): Survey {
  const lists = records.map((record) => pick(record, rows.split('.')));
  const elements = takeEvenly(lists.filter(Array.isArray).flat(), SURVEYED_ELEMENTS);
  const inner = fieldsOf(elements, leavesOf(elements));
  const beside = outer.filter(
    ({ name, isMeasurement }) =>
      !isMeasurement && !name.startsWith(`${rows}.`) && !inner.some((field) => field.name === name),
  );
  const fields = [...inner, ...beside];
  const inList = (field: Field) =>
    String(field)
      .replace(/\[\d*\]|\.\*/, '')
      .replace(`${rows}.`, '');
  const find = (field: Field) => findAmong(fields, field) ?? findAmong(inner, inList(field));
  return { layout: { ...layout, rows }, fields, records: elements.length, notes: [], find };
}

const bestRank = (fields: SampledField[]) => Math.min(...fields.map(valueRank));

/** Surveys decoded records: JSON, Avro or Protobuf. */
export function surveyRecords(records: unknown[], layout: ReadSettings, given: ReadSettings): Survey {
  const leaves = leavesOf(records);
  const fields = fieldsOf(records, leaves);
  if (given.rows !== undefined) return surveyList(records, fields, given.rows, layout);

  const find = (field: Field) => findAmong(fields, field);
  const value = given.value === undefined ? undefined : find(given.value);
  const scale = scaleOf(records, value ?? fields.find(hasValueName));
  const scaled = scale === undefined ? layout : { ...layout, scale };
  const survey = { layout: scaled, fields, records: records.length, notes: [], find };
  if (value || layout.format !== 'json') return survey;

  const paths = [...leaves.lists].filter((path) => path !== '' && !CONNECT_METADATA.test(path));
  const outside = fields.filter(
    ({ name, words, isMeasurement }) =>
      isMeasurement && !LIST_METADATA.test(words) && !paths.some((path) => name.startsWith(`${path}.`)),
  );
  const holdsReadings = (list: Survey) => {
    if (given.value !== undefined) return list.find(given.value) !== undefined;
    const inside = list.fields.filter((field) => field.isMeasurement);
    return inside.length > 0 && (outside.length === 0 || bestRank(inside) < bestRank(outside));
  };
  const lists = paths.map((path) => surveyList(records, fields, path, layout)).filter(holdsReadings);
  return lists.length === 1 ? lists[0]! : survey;
}
