import type { ReadSettings } from '../../shared/read-settings.ts';
import { SidestreamError } from '../base/errors.ts';
import type { Batch } from '../model/batch.ts';
import { parseKeepingDigits, skipPrefix } from '../read/json/fields.ts';
import { SchemaIds } from '../read/registry/schema-ids.ts';
import { isNumber, sampleRows } from '../read/sample.ts';
import { surveyCsv } from './csv-survey.ts';
import { isLineProtocol, surveyInflux } from './influx-survey.ts';
import { surveyRecords } from './record-survey.ts';
import { type Survey, takeEvenly } from './survey.ts';
import {
  areDoubles,
  DOUBLE_BYTES,
  isUnsupported,
  refusalOf,
  type Unsupported,
  unsupportedText,
} from './unsupported.ts';

export const SURVEYED_RECORDS = 300;
/** A sample with this many records is taken as typical. */
export const ENOUGH_RECORDS = 10;

const messagesOf = (sample: Batch) =>
  Array.from({ length: sample.messages.length }, (_, message) => ({
    message,
    start: sample.messages.start[message]!,
    end: sample.messages.end[message]!,
  })).filter(({ start, end }) => start >= 0 && end > start);

function surveyJson(sample: Batch, given: ReadSettings): Survey {
  const { bytes } = sample.data;
  const records = takeEvenly(sampleRows(sample, { format: 'json' }), SURVEYED_RECORDS).map(({ start, end }) =>
    parseKeepingDigits(bytes.toString('utf8', skipPrefix(bytes, start, end), end)),
  );
  return surveyRecords(records, { format: 'json' }, given);
}

async function surveyRegistered(sample: Batch, given: ReadSettings): Promise<Survey> {
  const { RegistryReader } = await import('../read/registry/reader.ts');
  const { format, records } = await new RegistryReader(given).decodeSample(sample);
  return surveyRecords(takeEvenly(records, SURVEYED_RECORDS), { format: given.format ?? format }, given);
}

type Kind = 'csv' | 'json' | 'influx' | 'registered';

/** What a record looks like, or undefined for garbage, which is not counted. */
function kindOf(text: string): Kind | Unsupported | undefined {
  const unsupported = unsupportedText(text);
  if (unsupported) return unsupported;
  if (isLineProtocol(text)) return 'influx';
  if (/^\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[[\]{"\d-]|$))/.test(text) && !/^\[[^\],]*\]\s*[,;|\t]/.test(text)) return 'json';
  if (/^\s*"[[{](?:[[{ ]|\\[nrt])*\\"/.test(text)) return 'json';
  return text.split(/[,;|\t\r\n]/).some((cell) => isNumber(cell.replaceAll('"', ''))) ? 'csv' : undefined;
}

/** How many bytes of each record are used to tell its kind. */
const HEAD_BYTES = 2000;

function allKindsIn(sample: Batch): (Kind | Unsupported)[] {
  const { bytes } = sample.data;
  const headOf = (start: number, end: number) =>
    bytes.toString('utf8', skipPrefix(bytes, start, end), Math.min(end, start + HEAD_BYTES));
  if (sample.byteAddressed) {
    if (areDoubles(bytes.subarray(0, sample.messages.end[0]))) return ['double'];
    const lines = bytes.toString('utf8', 0, sample.messages.end[0]).split(/[\r\n]+/, SURVEYED_RECORDS);
    // The lines inside an indented record are not records.
    if (/^\s*[[{]+\s*$/.test(lines.find((line) => line.trim()) ?? '')) return ['json'];
    return lines.flatMap((line) => (/^\s+"[^"]*":/.test(line) ? [] : (kindOf(line.slice(0, HEAD_BYTES)) ?? [])));
  }
  const ids = new SchemaIds('value');
  return takeEvenly(messagesOf(sample), SURVEYED_RECORDS).flatMap(({ message, start, end }) => {
    const id = ids.of(sample, message);
    const isRegistered = id !== undefined;
    const kind = isRegistered ? undefined : kindOf(headOf(start, end));
    const mayBeDouble = !kind && typeof id !== 'string' && end - start === DOUBLE_BYTES;
    if (mayBeDouble && areDoubles(bytes.subarray(start, end))) return 'double';
    if (!isRegistered) return kind ?? [];
    return /^(?:\{\s*"|\[\s*\{)/.test(bytes.toString('latin1', ids.start, end)) ? 'json' : 'registered';
  });
}

export const kindsIn = (sample: Batch): Kind[] =>
  allKindsIn(sample).filter((kind): kind is Kind => !isUnsupported(kind));

/** Refuses a sample that has more records of an unsupported kind than readable ones. A given format needs just one. */
function refusalIn(sample: Batch, given: ReadSettings): Survey | undefined {
  const kinds = allKindsIn(sample);
  const unsupported = kinds.filter(isUnsupported);
  const readable = kinds.length - unsupported.length;
  if (unsupported.length <= readable || (given.format && readable > 0)) return undefined;
  const countOf = (kind: Unsupported) => unsupported.filter((other) => other === kind).length;
  const [kind] = [...new Set(unsupported)].sort((a, b) => countOf(b) - countOf(a));
  const questions = [refusalOf(kind!, !sample.byteAddressed && countOf(kind!) === 1)];
  return { layout: {}, fields: [], records: unsupported.length, notes: [], questions, find: () => undefined };
}

/** Surveys a sample in the format that was given, or else in the one that most of its records have. */
export async function surveyOf(sample: Batch, given: ReadSettings, needsValue: boolean): Promise<Survey> {
  const readsValue = needsValue || given.value !== undefined;
  const csv = () => surveyCsv(sample, given, readsValue);
  const surveys = { csv, json: surveyJson, influx: surveyInflux, registered: surveyRegistered };
  if (given.format === 'avro' || given.format === 'protobuf') return surveyRegistered(sample, given);
  const refusal = readsValue ? refusalIn(sample, given) : undefined;
  if (refusal) return refusal;
  if (given.format) return surveys[given.format](sample, given);

  const kinds = kindsIn(sample);
  const countOf = (kind: Kind) => kinds.filter((other) => other === kind).length;
  const weightOf = (kind: Kind) => countOf(kind) - (kind === 'registered' && !given.registry ? 0.5 : 0);
  const [first = 'csv', second] = [...new Set(kinds)].sort((a, b) => weightOf(b) - weightOf(a));
  const survey = await surveys[first](sample, given);
  if (second === undefined || (second === 'registered' && !given.registry)) return survey;

  survey.hasMixedFormats = true;
  if (given.value !== undefined) {
    if (survey.find(given.value)) return survey;
    const other = await surveys[second](sample, given);
    return other.find(given.value) ? other : survey;
  }
  if (kinds.length < ENOUGH_RECORDS || countOf(second) * 1.5 < countOf(first)) return survey;
  const share = (kind: Kind) => `${countOf(kind)} look like ${kind === 'registered' ? 'avro or protobuf' : kind}`;
  const message = `Of the sampled records, ${share(first)} and ${share(second)}. Choose with --format (read.format).`;
  throw new SidestreamError('usage', 'format_ambiguous', message);
}
