import type { RejectReason } from '../../shared/read.ts';
import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import type { Gap } from '../../shared/status.ts';
import { MAX_BANDS } from '../../shared/thresholds.ts';
import { firstIndex } from '../base/arithmetic.ts';
import { ByteWriter } from '../base/bytes.ts';
import { growColumns } from '../base/typed-arrays.ts';
import type { OtherIds } from './other-ids.ts';
import type { Values } from './values.ts';

/** As the start of a range: the part is null, which is not the same as empty. */
export const ABSENT = -1;

const FIRST_CAPACITY = 256;

/** Where the messages of a batch lie in its bytes. A Kafka record is one message, and so is a chunk of a file. */
class Messages {
  length = 0;
  /** The value; `ABSENT` for a tombstone. */
  start = new Int32Array(FIRST_CAPACITY);
  end = new Int32Array(FIRST_CAPACITY);
  /** The Kafka key, or `ABSENT`. */
  keyStart = new Int32Array(FIRST_CAPACITY);
  keyEnd = new Int32Array(FIRST_CAPACITY);
  /** A Kafka record's key, value and headers as Kafka lays them out; `ABSENT` for other sources. */
  recordStart = new Int32Array(FIRST_CAPACITY);
  recordEnd = new Int32Array(FIRST_CAPACITY);
  position = new Float64Array(FIRST_CAPACITY);
  /** The source's own stamp in epoch milliseconds, or NaN. */
  timestamp = new Float64Array(FIRST_CAPACITY);

  /** Adds a message that has only a value, and returns its index. */
  add(start: number, end: number, position: number, timestamp: number): number {
    if (this.length === this.start.length) growColumns(this);
    const message = this.length++;
    this.start[message] = start;
    this.end[message] = end;
    this.keyStart[message] = ABSENT;
    this.recordStart[message] = ABSENT;
    this.position[message] = position;
    this.timestamp[message] = timestamp;
    return message;
  }
}

const VALUE_COLUMNS = ['start', 'end'] as const;
const RECORD_COLUMNS = [...VALUE_COLUMNS, 'keyStart', 'keyEnd', 'recordStart', 'recordEnd'] as const;

/** The mark in `band` of a row that cannot be routed. It follows the bands, so one table can serve both. */
export const REJECTED = MAX_BANDS;

/** A row whose time was read from a wall clock, in the hour that it shows twice or in one beside it. */
export interface NearChange {
  row: number;
  time: number;
  /** By how much the clock goes back. */
  setBack: number;
  /** -1 before that hour, 0 in it, and 1 after it. */
  side: number;
  /** The pass that the source begins in, if the settings say. */
  statedPass: 'first' | 'second' | undefined;
}

/**
 * Consecutive readings of one partition: the source's bytes, and a column for each fact. The source fills `data` and
 * `messages`, the reader adds a row for each reading, and routing fills `band`. Text that is not in the source as it
 * stands, such as an unescaped key or a shaped record, is appended to `data`, so everything is a range of it.
 */
export class Batch {
  readonly data = new ByteWriter();
  readonly messages = new Messages();

  /** Only from Kafka. */
  topic: string | undefined;
  partition = 0;
  /** Where the partition goes on after this batch. */
  next = 0;
  /** Where the partition ends, as far as is known. */
  sourceEnd = 0;
  /** Positions past `sourceEnd` that wait behind an open transaction, where the source tells. */
  held: number | undefined;
  /** See `Cursor.mark`. */
  mark = '';
  /** See `Cursor.epoch`. */
  epoch: { number: number; position: number } | undefined;
  /** What the source had to pass over before this batch. */
  gap: Gap | undefined;
  /** Whether positions have begun again at 0 with nothing lost, as after a file was rotated. */
  rotated = false;
  /** Whether its rows were added to a file after that was rotated. They lie at `next`, in no window. */
  isOfRotated = false;
  /** When its file was last written, which stands in for the stamps that a file's records lack. */
  writtenAt: number | undefined;
  /** When the live charts show it, if that is not now. */
  shownAt: number | undefined;
  /** Whether the reader knows that each record has only fields that one in an earlier batch had. */
  hasKnownFields = false;
  /** Whether the reader has found a record that names its schema in a header, and so has no prefix. */
  hasSchemaHeaders = false;
  /** In CSV: the header over a file's rows, or the last among a topic's messages. */
  header: { columns: string[]; isRepeat: boolean } | undefined;
  /** The first message that is a header with its columns in other places, and `untimed` up to there. */
  movedHeader: { row: number; columns: string[]; untimed: number } | undefined;
  /** The first message with a schema that cannot be compiled. */
  unusableSchema: { message: number; why: string } | undefined;
  /** Whether positions count bytes, so that rows of one message have positions of their own. */
  byteAddressed = false;
  /** Counts the uses of this batch, so that what was worked out about its bytes can be known to be stale. */
  filling = 0;

  length = 0;
  message = new Int32Array(FIRST_CAPACITY);
  /** What is forwarded. A message with one row is forwarded whole; `start` is `ABSENT` for a tombstone. */
  start = new Int32Array(FIRST_CAPACITY);
  end = new Int32Array(FIRST_CAPACITY);
  /** The key's trimmed UTF-8 text; an empty range if there is none. */
  keyStart = new Int32Array(FIRST_CAPACITY);
  keyEnd = new Int32Array(FIRST_CAPACITY);
  /** The time field's trimmed text; an empty range if there is none. */
  timeStart = new Int32Array(FIRST_CAPACITY);
  timeEnd = new Int32Array(FIRST_CAPACITY);
  /** The time field in epoch milliseconds, or NaN. See `timeOf`. */
  time = new Float64Array(FIRST_CAPACITY);
  /** Finite in every row that is not rejected, unless the pipeline has no rule and reads no value. */
  value = new Float64Array(FIRST_CAPACITY);
  band = new Uint8Array(FIRST_CAPACITY);
  /** An index into `REJECT_REASONS`, where `band` is `REJECTED`. */
  reason = new Uint8Array(FIRST_CAPACITY);
  /** Ids from a `KeyTable`, filled only when a stage needs them. */
  key = new Int32Array(FIRST_CAPACITY);
  /** The table that `key` was filled from. */
  keyedBy: { size: number; otherIds: OtherIds } | undefined;
  /** The group's text; an empty range if there is none. */
  groupStart = new Int32Array(FIRST_CAPACITY);
  groupEnd = new Int32Array(FIRST_CAPACITY);
  /** Ids from the same table as `key`, filled only when the rule has groups. */
  group = new Int32Array(FIRST_CAPACITY);
  hasGroupIds = false;
  /** The record's fields that expressions name, and those that are computed. See `Formulas`. */
  readonly fields: Values[] = [];
  readonly computed: Values[] = [];
  /** Rows, not rejected by the reader, that should have had a time and did not. */
  untimed = 0;
  /** More about why a row was rejected, where the reason alone does not say it. */
  readonly details = new Map<number, string>();
  /** The text of a time that was left unread, since nothing shows which pass of the repeated hour it is in. */
  unclearTime: string | undefined;
  /** By row. */
  readonly nearChange = new Map<number, NearChange>();

  clear(): void {
    this.filling++;
    this.data.size = 0;
    this.messages.length = 0;
    this.length = 0;
    this.untimed = 0;
    this.gap = this.shownAt = this.header = this.movedHeader = this.unusableSchema = this.unclearTime = undefined;
    this.rotated = this.isOfRotated = this.hasKnownFields = this.hasSchemaHeaders = this.hasGroupIds = false;
    this.keyedBy = undefined;
    if (this.details.size > 0) this.details.clear();
    if (this.nearChange.size > 0) this.nearChange.clear();
  }

  /** Drops a topic's messages from this one on, whose first row is `row`. */
  endBefore(message: number, row: number, untimed: number): void {
    this.next = this.messages.position[message]!;
    [this.messages.length, this.length, this.untimed] = [message, row, untimed];
  }

  /** Adds a message of a topic's batch, with its key and headers. */
  copyMessage({ messages: from, data, topic }: Batch, at: number): void {
    const { messages } = this;
    const isRecord = from.recordStart[at] !== ABSENT;
    const [start, end] = isRecord ? [from.recordStart[at]!, from.recordEnd[at]!] : [from.start[at]!, from.end[at]!];
    const shift = this.data.size - start;
    this.data.writeRange(data, start, end);
    this.topic = topic;
    const message = messages.add(ABSENT, ABSENT, from.position[at]!, from.timestamp[at]!);
    for (const column of isRecord ? RECORD_COLUMNS : VALUE_COLUMNS)
      messages[column][message] = from[column][at] === ABSENT ? ABSENT : from[column][at]! + shift;
  }

  /** Adds a row, by default with no key and no time, and returns its index. May replace the columns. */
  addRow(
    message: number,
    start: number,
    end: number,
    keyStart = 0,
    keyEnd = 0,
    timeStart = 0,
    timeEnd = 0,
    time = Number.NaN,
  ): number {
    if (this.length === this.start.length) growColumns(this);
    const row = this.length++;
    this.message[row] = message;
    this.start[row] = start;
    this.end[row] = end;
    this.keyStart[row] = keyStart;
    this.keyEnd[row] = keyEnd;
    this.timeStart[row] = timeStart;
    this.timeEnd[row] = timeEnd;
    this.time[row] = time;
    this.band[row] = 0;
    return row;
  }

  reject(row: number, reason: RejectReason, detail?: string): void {
    this.band[row] = REJECTED;
    this.reason[row] = REJECT_REASONS.indexOf(reason);
    if (detail !== undefined) this.details.set(row, detail);
  }

  reasonOf(row: number): RejectReason {
    return REJECT_REASONS[this.reason[row]!]!;
  }

  keyOf(row: number): string {
    return this.data.bytes.toString('utf8', this.keyStart[row], this.keyEnd[row]);
  }

  /** The first row at or after a position. */
  rowAt(position: number): number {
    return firstIndex(this.length, (row) => this.positionOf(row) >= position);
  }

  positionOf(row: number): number {
    const message = this.message[row]!;
    const position = this.messages.position[message]!;
    return this.byteAddressed ? position + this.start[row]! - this.messages.start[message]! : position;
  }

  /** Whether the source has a time field, as far as these rows tell. */
  hasTimeField(): boolean {
    const { time, band } = this;
    return (
      this.untimed > 0 || time.subarray(0, this.length).some((at, row) => !Number.isNaN(at) && band[row] !== REJECTED)
    );
  }

  /** The reading's own time, or else the source's stamp, or else NaN. */
  timeOf(row: number): number {
    const time = this.time[row]!;
    return Number.isNaN(time) ? this.messages.timestamp[this.message[row]!]! : time;
  }
}
