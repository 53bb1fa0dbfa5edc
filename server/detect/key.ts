// Which fields are the key.

import { KAFKA_KEY } from '../../shared/read-defaults.ts';
import { ABSENT } from '../model/batch.ts';
import type { Findings } from './findings.ts';
import { KEY_NAMES, rankIn, timeByPlace } from './roles.ts';
import type { SampledField } from './survey.ts';

const repeats = ({ values }: SampledField) => new Set(values).size < values.length;

/** A field whose name says that it is the key. Text beats numbers, and values that repeat beat serial numbers. */
export function namedKey(free: SampledField[]): SampledField | undefined {
  const cost = (field: SampledField) => rankIn(KEY_NAMES, field) + (repeats(field) ? 0 : 0.5) + +field.isNumber / 4;
  const named = free.filter((field) => field.values.length > 0 && Number.isFinite(cost(field)));
  return named.sort((a, b) => cost(a) - cost(b))[0];
}

/** The first field of text, or the first of `id, time, value`. */
export function likelyKey(free: SampledField[], all: SampledField[]): SampledField | undefined {
  if (timeByPlace(all) && free.includes(all[0]!)) return all[0];
  const isFlag = (value: unknown) => value === 'true' || value === 'false';
  return free.find((field) => field.values.length > 0 && !field.isNumber && !field.isTime && !field.isMostly(isFlag));
}

export function chooseKey(findings: Findings): void {
  const { given, read, survey } = findings;
  if (given.key === null || given.key === KAFKA_KEY) return;
  if (given.key !== undefined) {
    const fields = [given.key].flat().map((field) => findings.resolve('key', field)[0]);
    read.key = fields.length > 1 ? fields : fields[0];
    return;
  }
  const { length, keyStart } = findings.sample.messages;
  const hasKafkaKeys = keyStart.subarray(0, length).filter((start) => start !== ABSENT).length * 2 > length;
  const free = survey.fields.filter((field) => !findings.taken.has(field) && !field.isMetadata);
  read.key = (namedKey(free) ?? likelyKey(free, survey.fields))?.field ?? (hasKafkaKeys ? KAFKA_KEY : null);
}
