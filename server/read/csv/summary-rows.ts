// A spreadsheet may end in rows such as `Average` and `Max`, which would pass for readings.

import type { ReadSettings } from '../../../shared/read-settings.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { columnOf } from '../fields.ts';
import { CsvReader } from './reader.ts';

/** More rows without a time than this are the readings of a clock that has failed. */
const MOST_ROWS = 20;

/** Empty, or a word such as `Max` or `P95`. Anything more like a time is a reading's, and merely unreadable. */
const isLabel = (cell: string) => !/\d/.test(cell) || (/\p{L}/u.test(cell) && !/\d\D+\d/.test(cell));

/** Where a row's time and key are, even if they are not read. */
export type RowFields = Pick<ReadSettings, 'time' | 'key'>;

/** Undefined if there is no such field, or a repeated header has dropped its column. */
function textOf(fields: RowFields['key' | 'time'], batch: Batch, row: number, reader: CsvReader): string | undefined {
  const all = [fields ?? []].flat();
  if (all.length === 0 || all.some((field) => columnOf(field, reader.columns) < 0)) return undefined;
  return all
    .map((field) => reader.field(field)(batch, row) ?? '')
    .join(' ')
    .trim();
}

/** Finds a file's last rows that have a label in place of a time, where the rows at its top all have times. */
export class SummaryRows {
  private known: { isTimed: boolean; keys: Set<string | undefined> } | undefined;

  /** `top` holds the file's first bytes, whose readings begin at `first`. It is read only if such a row is met. */
  constructor(
    private readonly read: ReadSettings,
    private readonly fields: RowFields,
    private readonly top: { sample: Batch; first: number; columns: string[] },
  ) {}

  /** Those that a batch ends in, without any that are rejected already. */
  atEndOf(batch: Batch, reader: CsvReader): number[] {
    const rows = this.labelledAtEnd(batch, reader);
    if (rows.length === 0) return rows;
    this.known ??= this.readTop();
    const { known, fields } = this;
    // A row with a known key and no label is a reading that lacks its time.
    const isReading = (row: number) => {
      const key = textOf(fields.key, batch, row, reader);
      return !textOf(fields.time, batch, row, reader) && key && known.keys.has(key);
    };
    return known.isTimed ? rows.filter((row) => !isReading(row)) : [];
  }

  private labelledAtEnd(batch: Batch, reader: CsvReader): number[] {
    const rows: number[] = [];
    for (let row = batch.length - 1; row >= 0 && rows.length <= MOST_ROWS; row--) {
      if (batch.band[row] === REJECTED) continue;
      if (!this.hasLabel(batch, row, reader)) break;
      rows.push(row);
    }
    return rows.length <= MOST_ROWS ? rows : [];
  }

  private readTop() {
    const { sample, first, columns } = this.top;
    const reader = new CsvReader(this.read);
    reader.useTop(columns);
    sample.messages.start[0] = first;
    reader.readChunk(sample, false);
    const end = this.labelledAtEnd(sample, reader).at(-1) ?? sample.length;
    const readings = Array.from({ length: end }, (_, row) => row).filter((row) => sample.band[row] !== REJECTED);
    return {
      isTimed: readings.length > 0 && !readings.some((row) => this.hasLabel(sample, row, reader)),
      keys: new Set(readings.map((row) => textOf(this.fields.key, sample, row, reader))),
    };
  }

  private hasLabel(batch: Batch, row: number, reader: CsvReader): boolean {
    const time = textOf(this.fields.time, batch, row, reader);
    return time !== undefined && isLabel(time);
  }
}
