import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { Batch } from '../model/batch.ts';
import { plainName } from '../read/fields.ts';
import { InfluxScanner, SERIES, TIMESTAMP } from '../read/influx/scanner.ts';
import { type Sampled, sampleRows } from '../read/sample.ts';
import { SampledField, type Survey, takeEvenly } from './survey.ts';

const SURVEYED_LINES = 1000;
const MAX_FIELDS = 1000;

const NAME = String.raw`(?:[^\s,=\\]|\\.)+`;
const TAG = String.raw`,${NAME}=(?:[^\s,\\]|\\.)+`;
const FIELD_VALUE = String.raw`"|(?:[-+]?[\d.]+(?:e[-+]?\d+)?[iu]?|t|true|f|false)(?:,${NAME}=|(?: +-?\d+)? *(?:[\r\n]|$))`;
const POINT = new RegExp(String.raw`^(?:\s|#.*[\r\n])*(?![#{["])${NAME}(?:${TAG})* +${NAME}=(?:${FIELD_VALUE})`, 'i');

/** Whether a text begins with a series and a field, after any comments. */
export const isLineProtocol = (text: string): boolean => POINT.test(text);

export function surveyInflux(sample: Batch, given: ReadSettings): Survey {
  const { bytes } = sample.data;
  const scanner = new InfluxScanner();
  const lines = takeEvenly(sampleRows(sample, { format: 'influx' }), SURVEYED_LINES);
  const parts = new Map<string, { values: Sampled[]; isField: boolean }>();
  for (const { start, end } of lines) {
    scanner.scanRow(bytes, start, end);
    for (let cell = 0; cell < scanner.count; cell++) {
      const name = scanner.nameOf(cell, bytes);
      const value = scanner.valueOf(cell, bytes);
      if (value === undefined || (parts.size === MAX_FIELDS && !parts.has(name))) continue;
      const part = parts.get(name) ?? { values: [], isField: false };
      part.values.push(typeof value === 'number' ? value : String(value));
      part.isField ||= cell >= scanner.firstField;
      parts.set(name, part);
    }
  }
  // Only a field is a measurement, whatever a tag holds.
  const fields = [...parts].map(([name, { values, isField }]) => new SampledField(name, name, values, !isField));
  const find = (field: Field) =>
    fields.find(({ name }) => name === String(field)) ??
    fields.findLast(({ name }) => plainName(name) === plainName(String(field)));
  const { key = SERIES, time = parts.has(TIMESTAMP) ? TIMESTAMP : null } = given;
  return { layout: { format: 'influx' }, implied: { key, time }, fields, records: lines.length, notes: [], find };
}
