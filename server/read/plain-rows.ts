import type { ReadSettings } from '../../shared/read.ts';
import { KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { Batch } from '../model/batch.ts';
import { TimeReader } from './time-reader.ts';

/** Adds the rows that the one-pass readers of CSV and JSON have found to be plain. */
export class PlainRows {
  private readonly times: TimeReader | undefined;

  static suits({ value, key, time, missing, scale }: ReadSettings): boolean {
    return value !== undefined && key !== KAFKA_KEY && !Array.isArray(time) && !missing && scale === undefined;
  }

  constructor(read: ReadSettings) {
    this.times = read.time == null ? undefined : new TimeReader(read);
  }

  /** Takes numbers and not an object, which would be made for every row. */
  add(
    batch: Batch,
    message: number,
    start: number,
    end: number,
    value: number,
    keyStart: number,
    keyEnd: number,
    timeStart: number,
    timeEnd: number,
  ): void {
    const time = this.times === undefined ? Number.NaN : this.times.read(batch.data, timeStart, timeEnd);
    const row = batch.addRow(message, start, end, keyStart, keyEnd, timeStart, timeEnd, time);
    batch.value[row] = value;
    if (Number.isNaN(time) && this.times !== undefined) batch.untimed++;
  }
}
