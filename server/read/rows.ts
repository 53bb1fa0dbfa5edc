// Filling a batch's rows from the fields that a format has found.

import { KAFKA_KEY, MAX_JOINED_FIELDS } from '../../shared/read-defaults.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import { ascii, type ByteWriter } from '../base/bytes.ts';
import { ABSENT, type Batch, REJECTED } from '../model/batch.ts';
import type { ReaderSettings } from '../model/source.ts';
import { Cells, cellKinds } from './cells.ts';
import { FieldColumns } from './field-columns.ts';
import { ValueReader } from './numbers.ts';
import { TimeReader } from './times.ts';
import type { WallClocks } from './zones.ts';

const { SPACE } = ascii;
const { DECODED, ESCAPED, NOTHING, TEXT } = cellKinds;

const SLASH = 0x2f;

/** The roles of fields, in the order of `roleFields`. A time's further fields follow `TIME`, and then a key's. */
const VALUE = 0;
const KEY = 1;
const TIME = 2;
const ROLE_COUNT = 1 + 2 * MAX_JOINED_FIELDS;
/** The array of readings, where JSON has one. */
const ROWS = ROLE_COUNT;
/** The fields that expressions name come last. */
const FIRST_FIELD = ROWS + 1;
export const roles = { VALUE, KEY, TIME, ROWS, FIRST_FIELD };

const fieldsOf = (setting: ReadSettings['key']): Field[] => (setting === KAFKA_KEY ? [] : [setting ?? []].flat());

/** The field of each role, or undefined where the role is not used. */
export function roleFields(read: ReaderSettings): (Field | undefined)[] {
  const [key, ...moreKeys] = fieldsOf(read.key);
  const [time, ...moreTimes] = fieldsOf(read.time);
  const fields = [read.value, key, time, ...moreTimes, ...moreKeys];
  return [
    ...Array.from({ length: FIRST_FIELD }, (_, role) => fields[role]),
    ...(read.fields ?? []).map(({ field }) => field),
  ];
}

/** Whether a value is read, or computed from what is read. */
export const hasValue = ({ value, fields }: ReaderSettings): boolean =>
  value !== undefined || Boolean(fields?.some(({ isOfValue }) => isOfValue));

/** Whether the passes of the hour that a clock shows twice are told apart. */
export const tellsPasses = ({ time, repeatedHour = 'first' }: ReadSettings): boolean =>
  time != null && repeatedHour !== 'first';

const orderedClocksOf = (times: TimeReader | undefined, read: ReadSettings) =>
  tellsPasses(read) ? times?.clocks : undefined;

/** Leaves it to the source to choose the pass of a repeated hour, as that takes the rows around the batch. */
function noteChange(batch: Batch, row: number, clocks: WallClocks, { repeatedHour }: ReadSettings): void {
  const { setBack, side } = clocks;
  clocks.setBack = 0;
  const statedPass = repeatedHour === 'from-first' ? 'first' : repeatedHour === 'from-second' ? 'second' : undefined;
  batch.nearChange.set(row, { row, time: batch.time[row]!, setBack, side, statedPass });
}

/** Fills a row's value, key and time from its cells. All formats use it, so they read these alike. */
export class RowFiller {
  /** The cell of each role. CSV replaces these with column numbers. */
  readonly cellOf: Int32Array;
  /** The roles in use that are not the value's. */
  readonly otherRoles: number[];
  private readonly columns: FieldColumns | undefined;
  private readonly values: ValueReader | undefined;
  private readonly times: TimeReader | undefined;
  private readonly hasKey: boolean;
  /** The roles of a key or a time that has several fields. */
  private readonly joinedKey: number[] | undefined;
  private readonly joinedTime: number[] | undefined;
  private readonly clocks: WallClocks | undefined;
  private readonly kafkaKey: Cells | undefined;

  constructor(
    private readonly read: ReaderSettings,
    private readonly unescaped: (text: string) => string,
  ) {
    const fields = roleFields(read);
    this.values = fields[VALUE] === undefined ? undefined : new ValueReader(read);
    this.times = fields[TIME] === undefined ? undefined : new TimeReader(read);
    this.hasKey = fields[KEY] !== undefined;
    let role = TIME + 1;
    const rolesOf = (first: number, setting: ReadSettings['key']) =>
      Array.isArray(setting) ? setting.map((_, index) => (index === 0 ? first : role++)) : undefined;
    this.joinedTime = rolesOf(TIME, read.time);
    this.joinedKey = rolesOf(KEY, read.key);
    this.cellOf = Int32Array.from(fields.keys());
    this.otherRoles = fields.flatMap((field, each) => (field === undefined || each === VALUE ? [] : each));
    this.columns = FieldColumns.of(read);
    this.clocks = orderedClocksOf(this.times, read);
    this.kafkaKey = read.key === KAFKA_KEY ? new Cells(1) : undefined;
  }

  useTimeUnit(unit: ReadSettings['timeUnit']): void {
    if (this.times) this.times.unit = unit;
  }

  /** Only the first `count` cells belong to this record. May append to the batch's data. */
  fill(batch: Batch, row: number, cells: Cells, count = cells.kind.length): void {
    const { cellOf, values, times } = this;
    const { data } = batch;
    if (this.columns !== undefined) this.fillFields(batch, row, cells, count, this.columns);
    const value = cellOf[VALUE]!;
    if (values === undefined) batch.value[row] = Number.NaN;
    else if (cells.kind[value] === DECODED) values.take(batch, row, cells.decoded[value]!);
    else if (!this.normalize(data, cells, value, count)) batch.reject(row, 'value_missing');
    else values.read(batch, row, cells.kind[value]!, cells.start[value]!, cells.end[value]!);

    const key = cellOf[KEY]!;
    if (this.joinedKey !== undefined) {
      this.joinKey(batch, row, cells, count, this.joinedKey);
    } else if (this.hasKey && this.normalize(data, cells, key, count)) {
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
      const isWhole = this.joinedTime === undefined || this.joinTime(batch, row, cells, count, this.joinedTime);
      if (isWhole) time = times.read(data, batch.timeStart[row]!, batch.timeEnd[row]!);
    }
    batch.time[row] = time;
    if (this.clocks?.setBack) noteChange(batch, row, this.clocks, this.read);
    if (Number.isNaN(time) && batch.band[row] !== REJECTED) batch.untimed++;
  }

  private fillFields(batch: Batch, row: number, cells: Cells, count: number, columns: FieldColumns): void {
    columns.begin(batch, row);
    for (let index = 0; index < columns.count; index++) {
      const cell = this.cellOf[FIRST_FIELD + index]!;
      if (cell >= count) continue;
      if (cells.kind[cell] === ESCAPED) this.normalize(batch.data, cells, cell, count);
      if (cells.kind[cell] === DECODED) columns.setNumber(batch, row, index, cells.decoded[cell]!);
      else columns.set(batch, row, index, cells.kind[cell]!, cells.start[cell]!, cells.end[cell]!);
    }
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

  /** An empty field keeps its place, so that `a/` and `/a` are two keys. With all empty, there is no key. */
  private joinKey(batch: Batch, row: number, cells: Cells, count: number, joined: number[]): void {
    const filled = this.filledAmong(batch.data, cells, count, joined);
    if (filled === 0) return;
    batch.keyStart[row] = this.join(batch.data, cells, joined, filled, SLASH);
    batch.keyEnd[row] = batch.data.size;
  }

  /** False if a field is empty, since the others would take its meaning. A date may lack its clock. */
  private joinTime(batch: Batch, row: number, cells: Cells, count: number, joined: number[]): boolean {
    const filled = this.filledAmong(batch.data, cells, count, joined);
    if (filled === 1 && joined.length === 2) return true;
    batch.timeStart[row] = this.join(batch.data, cells, joined, filled, SPACE);
    batch.timeEnd[row] = batch.data.size;
    return filled === (1 << joined.length) - 1;
  }

  /** Normalizes the cells of some roles, and gives a bit for each that has text. */
  private filledAmong(data: ByteWriter, cells: Cells, count: number, joined: number[]): number {
    let filled = 0;
    for (let index = 0; index < joined.length; index++) {
      if (this.normalize(data, cells, this.cellOf[joined[index]!]!, count)) filled |= 1 << index;
    }
    return filled;
  }

  /** Appends the filled cells to `data`, and returns where they start. */
  private join(data: ByteWriter, cells: Cells, joined: number[], filled: number, separator: number): number {
    const start = data.size;
    for (let index = 0; index < joined.length; index++) {
      const cell = this.cellOf[joined[index]!]!;
      if (index > 0) data.writeByte(separator);
      if (filled & (1 << index)) data.writeRange(data, cells.start[cell]!, cells.end[cell]!);
    }
    return start;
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

/** Adds the rows that the one-pass readers of text have found to be plain. */
export class PlainRows {
  private readonly times: TimeReader | undefined;
  private readonly clocks: WallClocks | undefined;

  static suits(read: ReaderSettings): boolean {
    const { key, time, missing, scale } = read;
    const isJoined = Array.isArray(key) || Array.isArray(time);
    return hasValue(read) && key !== KAFKA_KEY && !isJoined && !missing && scale === undefined;
  }

  constructor(private readonly read: ReadSettings) {
    this.times = read.time == null ? undefined : new TimeReader(read);
    this.clocks = orderedClocksOf(this.times, read);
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
    if (this.clocks?.setBack) noteChange(batch, row, this.clocks, this.read);
  }
}
