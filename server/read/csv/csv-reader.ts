import type { Field, ReadSettings } from '../../../shared/read.ts';
import { ascii } from '../../base/ascii.ts';
import { SidestreamError } from '../../base/errors.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { Facts, factFields, factOrder } from '../facts.ts';
import { MAX_COLUMNS } from '../limits.ts';
import { columnOf } from '../names.ts';
import { PlainRows } from '../plain-rows.ts';
import { skipByteOrderMark, TextReader } from '../text-reader.ts';
import { PlainCsv } from './csv-plain.ts';
import { CsvScanner, UNFINISHED, unescapeCell } from './csv-scanner.ts';
import { startsAsNumber, type Width, widthOf } from './csv-width.ts';

const { endOfLine, isLineEnd, OPEN_BRACE, QUOTE, skipBlanks, skipWhitespace } = ascii;
const { VALUE } = factOrder;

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
  private readonly facts: Facts;
  private columns: readonly string[] = [];
  /** The cell at which a repeated header is first suspected, and its name. */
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
    this.facts = new Facts(settings, unescapeCell);
    this.width = settings.header ? undefined : widthOf(settings.width);
    this.useColumns(settings.columns ?? []);
  }

  /** Fields that were given by name follow their column. */
  useColumns(columns: readonly string[]): void {
    const { settings, facts } = this;
    this.columns = columns;
    factFields(settings).forEach((field, fact) => {
      const column = field === undefined ? -1 : columnOf(field, columns);
      facts.cellOf[fact] = column < 0 ? MAX_COLUMNS : Math.min(column, MAX_COLUMNS);
    });
    this.headerCell = settings.value === undefined ? 0 : facts.cellOf[VALUE]!;
    const name = columns[this.headerCell];
    this.headerName = name ? Buffer.from(name) : undefined;
    this.headerCells = settings.header && columns.length > 0 ? columns.length : MAX_COLUMNS;
    const [value, key, time] = facts.cellOf;
    const [least, most] = [this.width?.cells ?? 0, this.width?.cells ?? this.headerCells];
    this.plain = PlainRows.suits(settings) ? new PlainCsv(settings, value!, key!, time!, least, most) : undefined;
  }

  protected override readPlainMessages(batch: Batch, first: number): number {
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
    // Scanning a row again is cheaper than proving that the last scan was of the same bytes.
    return ({ data, start, end }, row) => {
      if (columns !== this.columns) {
        column = columnOf(name, this.columns);
        if (column < 0) throw noSuchColumn(name, this.columns);
        columns = this.columns;
      }
      if (start[row]! < 0) return undefined;
      let at = skipByteOrderMark(data.bytes, start[row]!, end[row]!);
      while (at < end[row]! && isLineEnd(data.bytes[at]!)) at++;
      const found = scanner.scan(data, at, end[row]!) >= 0 && column < scanner.count;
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
      this.facts.fill(batch, row, scanner.cells, scanner.count);
      const mayBeNoReading = batch.band[row] === REJECTED || this.settings.value === undefined;
      if (mayBeNoReading && this.sortOut(batch, row)) batch.untimed = untimed;
      else if (this.rejectOtherWidth(batch, row)) batch.untimed = untimed;
    }
    return rowEnd;
  }

  /** Tells whether it did. A short row that has no value keeps that as its reason. */
  private rejectOtherWidth(batch: Batch, row: number): boolean {
    const { width } = this;
    const { count } = this.scanner;
    if (width === undefined || count === width.cells) return false;
    if (
      count < width.cells
        ? batch.band[row] === REJECTED
        : width.allowsText && !this.hasNumberPast(width.cells, batch.data.bytes)
    )
      return false;
    batch.reject(
      row,
      'wrong_width',
      `The row has ${count} cells where ${width.cells} are expected, so its columns may have moved`,
    );
    return true;
  }

  /** Drops a blank row, and a file's repeated header; rejects a header in a message. Tells whether it did either. */
  private sortOut(batch: Batch, row: number): boolean {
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
