import type { Field, ReadSettings } from '../../../shared/read.ts';
import { ascii } from '../../base/bytes.ts';
import { SidestreamError } from '../../base/errors.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { columnOf } from '../fields.ts';
import { MAX_COLUMNS, MAX_RECORD_BYTES } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { skipByteOrderMark } from '../prefixes.ts';
import { PlainRows, RowFiller, roleFields, roles } from '../rows.ts';
import { TextReader } from '../text-reader.ts';
import { CsvScanner, UNFINISHED, unescapeCell } from './scanner.ts';
import { startsAsNumber, type Width, widthOf } from './width.ts';

const { COMMA, endOfLine, firstMark, isLineEnd, marksBelow, marksEqual, OPEN_BRACE, POINT, QUOTE, repeated } = ascii;
const { skipBlanks, skipWhitespace, SPACE, WORD_BYTES } = ascii;
const { VALUE } = roles;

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

  constructor(
    read: ReadSettings,
    private readonly valueColumn: number,
    private readonly keyColumn: number,
    private readonly timeColumn: number,
    private readonly leastCells: number,
    private readonly mostCells: number,
  ) {
    this.delimiter = (read.delimiter ?? ',').charCodeAt(0);
    this.mark = read.decimal === ',' ? COMMA : POINT;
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
    const { delimiter, valueColumn, keyColumn, timeColumn } = this;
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
        if (byte !== delimiter) break;
        cellStart = at + 1;
        column++;
      }

      const value = scanNumber(bytes, valueStart, valueEnd, this.mark);
      const isOtherWidth = column >= this.mostCells || column + 1 < this.leastCells;
      if (Number.isNaN(value) || isOtherWidth || (at === end && !last)) return start;
      this.rows.add(batch, message, start, at++, value, keyStart, keyEnd, timeStart, timeEnd);
    }
    return end;
  }
}

const BAD_QUOTE_HINT = 'A quote is not closed, or text follows the closing quote';
const JSON_HINT = 'This is JSON, but the format is CSV';
const SURPLUS_HINT = 'The row has more numbers than the header has columns: a cell with a delimiter needs quotes';

/** No row can have such a field, so going on would leave it empty in every record. */
function noSuchColumn(name: Field, columns: readonly string[]): SidestreamError {
  const remedy =
    columns.length > 0 ? `The columns are ${columns.join(', ')}` : 'Give a column number, or names in read.columns';
  const message = `A shape or the process function asks for the column ${name}, and there is none. ${remedy}.`;
  return new SidestreamError('usage', 'no_such_column', message);
}

export class CsvReader extends TextReader {
  private readonly scanner: CsvScanner;
  private readonly filler: RowFiller;
  private columns: readonly string[] = [];
  /** The cell that is compared first to spot a repeated header, and its column's name. */
  private headerCell = 0;
  private headerName: Buffer | undefined;
  /** The number of columns in a file's header. */
  private headerCells = MAX_COLUMNS;
  /** Without a header, only the number of cells shows that columns have moved. */
  private readonly width: Width | undefined;
  private plain: PlainCsv | undefined;

  constructor(private readonly settings: ReadSettings) {
    super();
    this.scanner = new CsvScanner(settings.delimiter ?? ',');
    this.filler = new RowFiller(settings, unescapeCell);
    this.width = settings.header ? undefined : widthOf(settings.width);
    this.useColumns(settings.columns ?? []);
  }

  /** Fields that were given by name follow their column. */
  useColumns(columns: readonly string[]): void {
    const { settings, filler } = this;
    this.columns = columns;
    roleFields(settings).forEach((field, role) => {
      const column = field === undefined ? -1 : columnOf(field, columns);
      filler.cellOf[role] = column < 0 ? MAX_COLUMNS : Math.min(column, MAX_COLUMNS);
    });
    this.headerCell = settings.value === undefined ? 0 : filler.cellOf[VALUE]!;
    const name = columns[this.headerCell];
    this.headerName = name ? Buffer.from(name) : undefined;
    this.headerCells = settings.header && columns.length > 0 ? columns.length : MAX_COLUMNS;
    const [value, key, time] = filler.cellOf;
    const [least, most] = [this.width?.cells ?? 0, this.width?.cells ?? this.headerCells];
    this.plain = PlainRows.suits(settings) ? new PlainCsv(settings, value!, key!, time!, least, most) : undefined;
  }

  protected readPlainMessages(batch: Batch, first: number): number {
    return this.plain?.readMessages(batch, first) ?? first;
  }

  protected readMessage(batch: Batch, message: number, start: number, end: number): boolean {
    this.readRows(batch, message, start, end, true);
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
    while (at < end) {
      if (plain !== undefined) at = plain.read(batch, message, at, end, last);
      if (at === end) break;
      const rowEnd = isLineEnd(batch.data.bytes[at]!) ? at : this.readRow(batch, message, at, end, last);
      if (rowEnd < 0) return at;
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
      batch.reject(row, 'malformed', SURPLUS_HINT);
    } else {
      this.filler.fill(batch, row, scanner.cells, scanner.count);
      const mayBeNoReading = batch.band[row] === REJECTED || this.settings.value === undefined;
      if (mayBeNoReading && this.dropBlankOrHeader(batch, row)) batch.untimed = untimed;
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

  /** Drops a blank row, and a file's repeated header; rejects a header in a message. Tells whether it did either. */
  private dropBlankOrHeader(batch: Batch, row: number): boolean {
    const { bytes } = batch.data;
    const isHeader = this.isHeader(bytes);
    if (!isHeader && !this.isBlank(bytes)) return false;
    if (batch.details.size > 0) batch.details.delete(row);
    if (isHeader && !batch.byteAddressed) batch.reject(row, 'header');
    else batch.length--;
    return true;
  }

  private isBlank(bytes: Buffer): boolean {
    const { cells, count } = this.scanner;
    for (let cell = 0; cell < count; cell++) {
      if (skipWhitespace(bytes, cells.start[cell]!, cells.end[cell]!) < cells.end[cell]!) return false;
    }
    return true;
  }

  private isHeader(bytes: Buffer): boolean {
    const { scanner, headerCell, headerName, columns } = this;
    if (headerName === undefined || headerCell >= scanner.count) return false;
    if (bytes[scanner.cells.start[headerCell]!] !== headerName[0]) return false;
    return columns.every((name, cell) => (cell < scanner.count ? scanner.textOf(cell, bytes) : '') === name);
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
