// Finding a field by its name, among columns or in a decoded record.

import type { Field } from '../../shared/read-settings.ts';
import type { Batch } from '../model/batch.ts';

/** Names all of an Avro or Protobuf record, which no setting can. */
export const WHOLE_RECORD = '';

/** A name without what people vary: letter case, spaces, underscores and the way accents are stored. */
export const plainName = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_\u200b-]+/g, '');

/** The index of a field among named columns, or -1. A number past the last column may be a name, such as 2024. */
export function columnOf(field: Field, columns: readonly string[]): number {
  const name = String(field);
  const exact = columns.indexOf(name);
  if (typeof field === 'number') return field > columns.length && exact >= 0 ? exact : field - 1;
  if (exact >= 0) return exact;
  const loose = columns.map(plainName).indexOf(plainName(name));
  return loose < 0 && /^[1-9]\d*$/.test(name) ? Number(name) - 1 : loose;
}

export const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !(value instanceof Uint8Array);

/** What a decoded record holds at the end of a path, or undefined. */
export function pick(record: unknown, names: readonly string[]): unknown {
  let value = record;
  for (let index = 0; index < names.length; index++) {
    if (!isContainer(value)) return undefined;
    const part = value[names[index]!];
    // Inherited properties are functions or objects, so primitives can skip the slow `hasOwn`.
    if ((typeof part === 'function' || typeof part === 'object') && !Object.hasOwn(value, names[index]!))
      return undefined;
    value = part;
  }
  return value;
}

/** Knows which row was looked at last, so that several fields share one parse. */
export class LastRow {
  private batch: Batch | undefined;
  private filling = 0;
  private start = 0;
  private end = 0;

  /** Tells whether this is another row than the last. */
  moveTo(batch: Batch, row: number): boolean {
    const start = batch.start[row]!;
    const end = batch.end[row]!;
    if (batch === this.batch && batch.filling === this.filling && start === this.start && end === this.end)
      return false;
    this.batch = batch;
    this.filling = batch.filling;
    this.start = start;
    this.end = end;
    return true;
  }
}
