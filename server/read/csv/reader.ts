import type { Field, ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import { SidestreamError } from '../../base/errors.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { cellKinds } from '../cells.ts';
import { FieldColumns } from '../field-columns.ts';
import { columnOf } from '../fields.ts';
import { MAX_COLUMNS, MAX_RECORD_BYTES } from '../limits.ts';
import { markByteOf, scanNumber } from '../numbers.ts';
import { skipByteOrderMark } from '../prefixes.ts';
import { hasValue, PlainRows, RowFiller, roleFields, roles } from '../rows.ts';
import { TextReader } from '../text-reader.ts';
import { createScanner, isAligned, isComment } from './aligned.ts';
import { isSameHeader, movesColumns, repeatsHeader } from './repeated-header.ts';
import { type CsvScanner, UNFINISHED, unescapeCell } from './scanner.ts';
import { startsAsNumber, type Width, widthOf } from './width.ts';

const { endOfLine, firstMark, isLineEnd, marksBelow, marksEqual, OPEN_BRACE, QUOTE, repeated } = ascii;
const { skipBlanks, skipWhitespace, SPACE, WORD_BYTES } = ascii;
const { FIRST_FIELD, VALUE } = roles;
const { TEXT } = cellKinds;

const NO_FIELD = -1;

/** Line endings, blanks and quotes all lie below this, so one comparison finds them. */
const ABOVE_QUOTE = repeated(QUOTE + 1);
const BYTE_ORDER_MARK_START = 0xef;

/**
 * Reads the rows that most CSV consists of, in one pass and without noting cells: no quotes, no blanks around cells,
 * and a value that is a plain number. It stops at any other row, which `CsvReader` then reads in full.
 */
class PlainCsv {
  private readonly delimiter: number;
  private readonly mark: number;
  private readonly rows: PlainRows;
  private readonly fields: FieldColumns | undefined;
  private readonly readsValue: boolean;
  /** By column: its index among the fields that expressions name. */
  private readonly fieldOf: Int32Array;

  constructor(
    read: ReadSettings,
    private readonly valueColumn: number,
    private readonly keyColumn: number,
    private readonly timeColumn: number,
    private readonly leastCells: number,
    private readonly mostCells: number,
    fieldColumns: Int32Array,
  ) {
    this.fields = FieldColumns.of(read);
    this.readsValue = read.value !== undefined;
    this.fieldOf = new Int32Array(Math.max(0, ...fieldColumns.filter((column) => column < MAX_COLUMNS)) + 1).fill(
      NO_FIELD,
    );
    for (const [index, column] of fieldColumns.entries()) if (column < MAX_COLUMNS) this.fieldOf[column] = index;
    this.delimiter = (read.delimiter ?? ',').charCodeAt(0);
    this.mark = markByteOf(read);
    this.rows = new PlainRows(read);
  }

  /** Takes messages that are one plain row each, and returns the first that is not. */
  readMessages(batch: Batch, first: number): number {
    const { start: starts, end: ends, length } = batch.messages;
    for (let message = first; message < length; message++) {
      const start = starts[message]!;
      const end = ends[message]!;
      const { length: row, untimed } = batch;
      if (start < 0 || end - start > MAX_RECORD_BYTES) return message;
      const stop = this.read(batch, message, start, end, true);
      if (stop === end && batch.length === row + 1 && batch.end[row]! - batch.start[row]! === end - start) continue;
      batch.length = row;
      batch.untimed = untimed;
      return message;
    }
    return length;
  }

  /** Returns where the first row that it did not take starts, or `end`. A row that meets `end` needs `last`. */
  read(batch: Batch, message: number, at: number, end: number, last: boolean): number {
    const { delimiter, valueColumn, keyColumn, timeColumn, fields, fieldOf } = this;
    const { bytes, view } = batch.data;
    const delimiters = repeated(delimiter);
    while (at < end) {
      const start = at;
      const first = bytes[at]!;
      if (isLineEnd(first)) {
        at++;
        continue;
      }
      if (first === BYTE_ORDER_MARK_START) return start;

      let valueStart = 0;
      let valueEnd = 0;
      let keyStart = 0;
      let keyEnd = 0;
      let timeStart = 0;
      let timeEnd = 0;
      let column = 0;
      let hasNumber = false;
      fields?.begin(batch, batch.length);
      for (let cellStart = at; ; at++) {
        let word = view.getInt32(at, true);
        let marks = marksEqual(word, delimiters) | marksBelow(word, ABOVE_QUOTE);
        while (marks === 0 && at + WORD_BYTES < end) {
          at += WORD_BYTES;
          word = view.getInt32(at, true);
          marks = marksEqual(word, delimiters) | marksBelow(word, ABOVE_QUOTE);
        }
        at = marks === 0 ? end : Math.min(at + firstMark(marks), end);
        const byte = at < end ? bytes[at]! : -1;
        if (byte !== delimiter && byte >= 0 && !isLineEnd(byte)) {
          const next = bytes[at + 1]!;
          const isInner = byte === SPACE && at > cellStart && at + 1 < end && next > SPACE && next !== delimiter;
          if (isInner) continue;
          return start;
        }
        if (column === valueColumn) {
          valueStart = cellStart;
          valueEnd = at;
        }
        if (column === keyColumn) {
          keyStart = cellStart;
          keyEnd = at;
        }
        if (column === timeColumn) {
          timeStart = cellStart;
          timeEnd = at;
        }
        if (fields !== undefined && column < fieldOf.length && fieldOf[column] !== NO_FIELD)
          hasNumber = fields.set(batch, batch.length, fieldOf[column]!, TEXT, cellStart, at) || hasNumber;
        if (byte !== delimiter) break;
        cellStart = at + 1;
        column++;
      }

      const value = scanNumber(bytes, valueStart, valueEnd, this.mark);
      const isOtherWidth = column >= this.mostCells || column + 1 < this.leastCells;
      // A row without a number may be a repeated header.
      if ((Number.isNaN(value) && (this.readsValue || !hasNumber)) || isOtherWidth || (at === end && !last))
        return start;
      this.rows.add(batch, message, start, at++, value, keyStart, keyEnd, timeStart, timeEnd);
    }
    return end;
  }
}

const BAD_QUOTE_HINT = 'A quote is not closed, or text follows the closing quote';
const JSON_HINT = 'This is JSON, but the format is CSV';
const SURPLUS_HINT = 'The row has more numbers than the header has columns: a cell with a delimiter needs quotes';
const MOVED_HINT = 'A header in this message has its columns in other places than read.columns';

/** A header in the middle of a file whose columns are not those before it. */
export interface MovedHeader {
  columns: string[];
  /** Where it lies in the chunk. */
  start: number;
  end: number;
}

/** No row can have such a field, so going on would leave it empty in every record. */
function noSuchColumn(name: Field, columns: readonly string[]): SidestreamError {
  const remedy =
    columns.length > 0 ? `The columns are ${columns.join(', ')}` : 'Give a column number, or names in read.columns';
  const message = `A shape or the process function asks for the column ${name}, and there is none. ${remedy}.`;
  return new SidestreamError('usage', 'no_such_column', message);
}

export class CsvReader extends TextReader {
  /** The header after which the last chunk was cut short. Its caller decides which columns the next one has. */
  moved: MovedHeader | undefined;
  /** Bytes of the names in `markerNames`. */
  markers: Buffer[] = [];
  /** Those in force. */
  columns: readonly string[] = [];
  private readonly scanner: CsvScanner;
  private readonly filler: RowFiller;
  private readonly isAligned: boolean;
  /** The first header, by whose names a repeated one is known. */
  private top: readonly string[] = [];
  /** A repeated header has one of these: the value's name, or the longest other. */
  private markerNames: string[] = [];
  /** The number of columns in a file's header. */
  private headerCells = MAX_COLUMNS;
  /** Without a header, or where an empty cell leaves no trace, only the number of cells shows that columns have moved. */
  private width: Width | undefined;
  private plain: PlainCsv | undefined;

  constructor(private readonly settings: ReadSettings) {
    super();
    this.scanner = createScanner(settings);
    this.filler = new RowFiller(settings, unescapeCell);
    this.isAligned = isAligned(settings);
    this.useTop(settings.columns ?? []);
  }

  /** Takes the columns at the top of a file. */
  useTop(columns: readonly string[]): void {
    this.top = columns;
    this.useColumns(columns);
    const valueName = columns[this.settings.value === undefined ? 0 : this.filler.cellOf[VALUE]!];
    const [longest = ''] = columns.filter((name) => name !== valueName).sort((a, b) => b.length - a.length);
    this.markerNames = valueName ? [valueName, longest].filter(Boolean) : [];
    // A quote, and a byte that is not UTF-8, are spelled differently in the file.
    this.markers = this.markerNames.map((name) => Buffer.from(name.split(/["\ufffd]/)[0]!));
  }

  /** Fields that were given by name follow their column. */
  useColumns(columns: readonly string[]): void {
    const { settings, filler, isAligned } = this;
    this.columns = columns;
    roleFields(settings).forEach((field, role) => {
      const column = field === undefined ? -1 : columnOf(field, columns);
      filler.cellOf[role] = column < 0 ? MAX_COLUMNS : Math.min(column, MAX_COLUMNS);
    });
    const hasHeader = settings.header && columns.length > 0;
    this.headerCells = hasHeader && !isAligned ? columns.length : MAX_COLUMNS;
    if (!settings.header) this.width = widthOf(settings.width);
    else this.width = hasHeader && isAligned ? widthOf(settings.width ?? columns.length) : undefined;
    const [value, key, time] = filler.cellOf;
    const [least, most] = [this.width?.cells ?? 0, this.width?.cells ?? this.headerCells];
    const fieldColumns = filler.cellOf.subarray(FIRST_FIELD);
    const isPlain = PlainRows.suits(settings) && !isAligned && new Set(fieldColumns).size === fieldColumns.length;
    this.plain = isPlain ? new PlainCsv(settings, value!, key!, time!, least, most, fieldColumns) : undefined;
  }

  protected readPlainMessages(batch: Batch, first: number): number {
    return this.plain?.readMessages(batch, first) ?? first;
  }

  protected readMessage(batch: Batch, message: number, start: number, end: number): boolean {
    const { length: firstRow, untimed: untimedBefore } = batch;
    const stop = this.readRows(batch, message, start, end, true);
    if (this.moved === undefined) return true;
    // A topic may be read from any offset, so no message can change how others are read.
    const { length: first, untimed } = batch;
    batch.movedHeader ??= { row: firstRow, columns: this.moved.columns, untimed: untimedBefore };
    for (let at = stop; at < end; ) at = this.readRows(batch, message, at, end, true);
    for (let row = first; row < batch.length; row++) batch.reject(row, 'malformed', MOVED_HINT);
    batch.untimed = untimed;
    return true;
  }

  readChunk(batch: Batch, last: boolean): number {
    return this.readRows(batch, 0, batch.messages.start[0]!, batch.messages.end[0]!, last);
  }

  field(name: Field): FieldReader {
    const { scanner } = this;
    let columns: readonly string[] | undefined;
    let column = -1;
    // Scanning the row again is cheaper than checking whether the last scan was of the same bytes.
    return ({ data, start, end }, row) => {
      if (columns !== this.columns) {
        column = columnOf(name, this.columns);
        if (column < 0) throw noSuchColumn(name, this.columns);
        columns = this.columns;
      }
      if (start[row]! < 0) return undefined;
      const found = scanner.scanRow(data, start[row]!, end[row]!) && column < scanner.count;
      return found ? scanner.textOf(column, data.bytes) : undefined;
    };
  }

  private readRows(batch: Batch, message: number, at: number, end: number, last: boolean): number {
    const { plain } = this;
    this.moved = undefined;
    while (at < end) {
      if (plain !== undefined) at = plain.read(batch, message, at, end, last);
      if (at === end) break;
      const rowEnd = isLineEnd(batch.data.bytes[at]!) ? at : this.readRow(batch, message, at, end, last);
      if (rowEnd < 0) return at;
      if (this.moved !== undefined) return rowEnd;
      at = rowEnd + 1;
    }
    return end;
  }

  /** Returns where the row ends, or -1 if it may go on after `end`. */
  private readRow(batch: Batch, message: number, at: number, end: number, last: boolean): number {
    const { scanner } = this;
    const { data, untimed } = batch;
    const { bytes } = data;
    const first = skipByteOrderMark(bytes, at, end);
    const isJson =
      bytes[first] === OPEN_BRACE && first + 1 < end && bytes[skipBlanks(bytes, first + 1, end - 1)] === QUOTE;
    const scanned = isJson ? -1 : scanner.scan(data, first, end);
    // A row with a bad quote costs its first line only, so that it cannot swallow the rows after it.
    const rowEnd = scanned < 0 ? endOfLine(bytes, at, end) : scanned;
    if (!last && (rowEnd === end || scanned === UNFINISHED)) return -1;

    const row = batch.addRow(message, at, rowEnd);
    if (scanned < 0) {
      batch.reject(row, 'malformed', isJson ? JSON_HINT : BAD_QUOTE_HINT);
    } else if (this.hasNumberPast(this.headerCells, bytes)) {
      if (!this.dropHeader(batch, row)) batch.reject(row, 'malformed', SURPLUS_HINT);
    } else if (this.isAligned && this.isRemark(bytes, at, rowEnd)) {
      if (!this.dropHeader(batch, row)) this.drop(batch, row, true);
    } else {
      this.filler.fill(batch, row, scanner.cells, scanner.count);
      const mayBeNoReading = batch.band[row] === REJECTED || this.settings.value === undefined;
      if (mayBeNoReading && (this.dropHeader(batch, row) || this.dropBlank(batch, row))) batch.untimed = untimed;
      else if (this.rejectOtherWidth(batch, row)) batch.untimed = untimed;
    }
    return rowEnd;
  }

  /** Returns whether it rejected the row. A short row without a value keeps `value_missing` as its reason. */
  private rejectOtherWidth(batch: Batch, row: number): boolean {
    const { width } = this;
    const { count } = this.scanner;
    if (width === undefined || count === width.cells) return false;
    if (count < width.cells && batch.band[row] === REJECTED) return false;
    if (count > width.cells && width.allowsText && !this.hasNumberPast(width.cells, batch.data.bytes)) return false;
    const detail = `The row has ${count} cells where ${width.cells} are expected, so its columns may have moved`;
    batch.reject(row, 'wrong_width', detail);
    return true;
  }

  /** While neither the value nor the columns are known, a comment may be the header that is looked for. */
  private isRemark(bytes: Buffer, start: number, end: number): boolean {
    return (hasValue(this.settings) || this.columns.length > 0) && isComment(bytes, start, end);
  }

  /** Takes back the last row. A header in a message is rejected instead, since every message is accounted for. */
  private drop(batch: Batch, row: number, isHeader: boolean): void {
    if (batch.details.size > 0) batch.details.delete(row);
    if (isHeader && !batch.byteAddressed) batch.reject(row, 'header');
    else batch.length--;
  }

  private dropBlank(batch: Batch, row: number): boolean {
    const { cells, count } = this.scanner;
    for (let cell = 0; cell < count; cell++) {
      if (skipWhitespace(batch.data.bytes, cells.start[cell]!, cells.end[cell]!) < cells.end[cell]!) return false;
    }
    this.drop(batch, row, false);
    return true;
  }

  /** Tells whether the row is a repeated header, and notes one whose columns have moved. */
  private dropHeader(batch: Batch, row: number): boolean {
    const { bytes } = batch.data;
    if (!this.markers.some((_, marker) => this.hasMarker(bytes, marker))) return false;
    const columns = this.scanner.texts(bytes);
    if (!isSameHeader(this.columns, columns)) {
      if (!repeatsHeader(columns, this.top)) return false;
      const lacksValue = typeof this.settings.value === 'string' && columnOf(this.settings.value, columns) < 0;
      if (batch.byteAddressed || lacksValue || movesColumns(columns, this.top))
        this.moved = { columns, start: batch.start[row]!, end: batch.end[row]! };
      else batch.header = { columns, isRepeat: true };
    }
    this.drop(batch, row, true);
    return true;
  }

  private hasMarker(bytes: Buffer, marker: number): boolean {
    const { scanner } = this;
    const markerName = this.markerNames[marker];
    const first = this.markers[marker]![0];
    for (let cell = 0; cell < scanner.count; cell++) {
      if (first !== undefined && bytes[scanner.cells.start[cell]!] !== first) continue;
      if (scanner.textOf(cell, bytes) === markerName) return true;
    }
    return false;
  }

  /** An unquoted `1,234` or `Smith, J` moves numbers to the right, where the wrong one would be read. */
  private hasNumberPast(width: number, bytes: Buffer): boolean {
    const { cells, count } = this.scanner;
    for (let cell = width; cell < count; cell++) {
      if (startsAsNumber(bytes, cells.start[cell], cells.end[cell])) return true;
    }
    return false;
  }
}
