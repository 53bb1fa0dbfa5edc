// Filling a batch's rows from the fields that a format has found.

import type { Field, ReadSettings } from '../../shared/read.ts';
import { KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { ByteWriter } from '../base/bytes.ts';
import { ascii } from '../base/bytes.ts';
import { ABSENT, type Batch, REJECTED } from '../model/batch.ts';
import { Cells, cellKinds } from './cells.ts';
import { ValueReader } from './numbers.ts';
import { TimeReader } from './times.ts';

const { SPACE } = ascii;
const { DECODED, ESCAPED, NOTHING, TEXT } = cellKinds;

/** The roles of fields in a reading, in the order of `roleFields`. `CLOCK` is the second of two time fields. */
const VALUE = 0;
const KEY = 1;
const TIME = 2;
const CLOCK = 3;
const ROLE_COUNT = 4;
export const roles = { VALUE, KEY, TIME, CLOCK, ROLE_COUNT };

export function roleFields({ value, key, time }: ReadSettings): (Field | undefined)[] {
  const [date, clock] = Array.isArray(time) ? time : [time ?? undefined];
  return [value, key === KAFKA_KEY ? undefined : [key ?? undefined].flat()[0], date, clock];
}

/** Fills a row's value, key and time from its cells. All formats use it, so they read these alike. */
export class RowFiller {
  /** The cell of each role. CSV replaces these with column numbers. */
  readonly cellOf = Int32Array.of(VALUE, KEY, TIME, CLOCK);
  private readonly values: ValueReader | undefined;
  private readonly times: TimeReader | undefined;
  private readonly hasKey: boolean;
  private readonly hasClock: boolean;
  private readonly kafkaKey: Cells | undefined;

  constructor(
    read: ReadSettings,
    private readonly unescaped: (text: string) => string,
  ) {
    const fields = roleFields(read);
    this.values = fields[VALUE] === undefined ? undefined : new ValueReader(read);
    this.times = fields[TIME] === undefined ? undefined : new TimeReader(read);
    this.hasKey = fields[KEY] !== undefined;
    this.hasClock = fields[CLOCK] !== undefined;
    this.kafkaKey = read.key === KAFKA_KEY ? new Cells(1) : undefined;
  }

  /** Only the first `count` cells belong to this record. May append to the batch's data. */
  fill(batch: Batch, row: number, cells: Cells, count: number): void {
    const { cellOf, values, times } = this;
    const { data } = batch;
    const value = cellOf[VALUE]!;
    if (values === undefined) batch.value[row] = Number.NaN;
    else if (cells.kind[value] === DECODED) values.take(batch, row, cells.decoded);
    else if (!this.normalize(data, cells, value, count)) batch.reject(row, 'value_missing');
    else values.read(batch, row, cells.kind[value]!, cells.start[value]!, cells.end[value]!);

    const key = cellOf[KEY]!;
    if (this.hasKey && this.normalize(data, cells, key, count)) {
      batch.keyStart[row] = cells.start[key]!;
      batch.keyEnd[row] = cells.end[key]!;
    } else if (this.kafkaKey !== undefined) {
      this.takeKafkaKey(batch, row, this.kafkaKey);
    }

    if (times === undefined) return;
    const date = cellOf[TIME]!;
    let time = Number.NaN;
    if (this.normalize(data, cells, date, count)) {
      batch.timeStart[row] = cells.start[date]!;
      batch.timeEnd[row] = cells.end[date]!;
      if (this.hasClock) this.appendClock(batch, row, cells, count);
      if (batch.band[row] === REJECTED) return;
      time = times.read(data, batch.timeStart[row]!, batch.timeEnd[row]!);
    }
    batch.time[row] = time;
    if (Number.isNaN(time) && batch.band[row] !== REJECTED) batch.untimed++;
  }

  /** Makes a cell plain, trimmed text, and tells whether any is left. */
  private normalize(data: ByteWriter, cells: Cells, cell: number, count: number): boolean {
    if (cell >= count) return false;
    const kind = cells.kind[cell];
    if (kind === NOTHING) return false;
    if (kind === ESCAPED) cells.write(cell, TEXT, data, this.unescaped(cells.text(cell, data.bytes)));
    const { bytes } = data;
    if (bytes[cells.start[cell]!]! <= SPACE || bytes[cells.end[cell]! - 1]! <= SPACE) cells.trim(cell, bytes);
    return cells.start[cell]! < cells.end[cell]!;
  }

  private appendClock(batch: Batch, row: number, cells: Cells, count: number): void {
    const { data } = batch;
    const clock = this.cellOf[CLOCK]!;
    if (!this.normalize(data, cells, clock, count)) return;
    const start = data.size;
    data.writeRange(data, batch.timeStart[row]!, batch.timeEnd[row]!);
    data.writeByte(SPACE);
    data.writeRange(data, cells.start[clock]!, cells.end[clock]!);
    batch.timeStart[row] = start;
    batch.timeEnd[row] = data.size;
  }

  private takeKafkaKey(batch: Batch, row: number, key: Cells): void {
    const { messages, data } = batch;
    const message = batch.message[row]!;
    if (messages.keyStart[message] === ABSENT) return;
    key.set(0, TEXT, messages.keyStart[message]!, messages.keyEnd[message]!);
    if (isBinary(data.bytes, key.start[0]!, key.end[0]!)) key.write(0, TEXT, data, binaryKeyText(data.bytes, key));
    else key.trim(0, data.bytes);
    batch.keyStart[row] = key.start[0]!;
    batch.keyEnd[row] = key.end[0]!;
  }
}

/** Java's integer serializers and the registry's prefix both start a key with a byte that text never does. */
const isBinary = (bytes: Buffer, start: number, end: number) => start < end && (bytes[start]! + 1) % 256 < 9;

function binaryKeyText(bytes: Buffer, key: Cells): string {
  const binary = bytes.subarray(key.start[0], key.end[0]);
  if (binary.length === 4) return String(binary.readInt32BE());
  return binary.length === 8 ? String(binary.readBigInt64BE()) : `0x${binary.toString('hex')}`;
}

/** Adds the rows that the one-pass readers of CSV and JSON have found to be plain. */
export class PlainRows {
  private readonly times: TimeReader | undefined;

  static suits({ value, key, time, missing, scale }: ReadSettings): boolean {
    return value !== undefined && key !== KAFKA_KEY && !Array.isArray(time) && !missing && scale === undefined;
  }

  constructor(read: ReadSettings) {
    this.times = read.time == null ? undefined : new TimeReader(read);
  }

  /** Takes separate numbers, because an object would be allocated for every row. */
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
