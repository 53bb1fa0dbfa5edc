// A spreadsheet may end in rows such as `Average` and `Max`, which would pass for readings.

import type { ReadSettings } from '../../../shared/read-settings.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { CsvReader } from './reader.ts';

/** More rows without a time than this are the readings of a clock that has failed. */
const MOST_ROWS = 20;

/** Empty, or a word such as `Max` or `P95`. Anything more like a time is a reading's, and merely unreadable. */
const isLabel = (cell = '') => !/\d/.test(cell) || (/\p{L}/u.test(cell) && !/\d\D+\d/.test(cell));

/** Finds a file's last rows that have a label in place of a time, where the rows at its top all have times. */
export class SummaryRows {
  private isTopTimed: boolean | undefined;

  /** `top` holds the file's first bytes, whose readings begin at `first`. It is read only if such a row is met. */
  constructor(
    private readonly read: ReadSettings,
    private readonly top: { sample: Batch; first: number; columns: string[] },
  ) {}

  /** Those that a batch ends in, without any that are rejected already. */
  atEndOf(batch: Batch, reader: CsvReader): number[] {
    const rows = this.labelledAtEnd(batch, reader);
    if (rows.length === 0) return rows;
    this.isTopTimed ??= this.readTop();
    return this.isTopTimed ? rows : [];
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

  private readTop(): boolean {
    const { sample, first, columns } = this.top;
    const reader = new CsvReader(this.read);
    reader.useTop(columns);
    sample.messages.start[0] = first;
    reader.readChunk(sample, false);
    const end = this.labelledAtEnd(sample, reader).at(-1) ?? sample.length;
    const readings = Array.from({ length: end }, (_, row) => row).filter((row) => sample.band[row] !== REJECTED);
    return readings.length > 0 && !readings.some((row) => this.hasLabel(sample, row, reader));
  }

  private hasLabel(batch: Batch, row: number, reader: CsvReader): boolean {
    if (!Number.isNaN(batch.time[row])) return false;
    return [this.read.time!].flat().every((field) => isLabel(reader.field(field)(batch, row)?.toString()));
  }
}
