import type { Field, ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { cellKinds } from '../cells.ts';
import { FieldColumns } from '../field-columns.ts';
import { TOO_DEEP } from '../limits.ts';
import { scanNumber } from '../numbers.ts';
import { skipByteOrderMark } from '../prefixes.ts';
import { PlainRows, RowFiller, roles } from '../rows.ts';
import { TextReader } from '../text-reader.ts';
import { JsonFields, skipPrefix } from './fields.ts';
import { type Frame, MAX_LAYOUT_BYTES, NO_CELL, SEVERAL_CELLS, unescapeString } from './layout.ts';
import { opens, opensList, opensQuoted } from './quoted.ts';
import { type JsonScanner, LeafScanner, MALFORMED, NESTED_TOO_DEEP, UNFINISHED } from './scanner.ts';
import { firstElement, nextElement, Unpacker } from './unpacker.ts';

const { CLOSE_BRACE, CLOSE_BRACKET, COMMA, endOfLine, isLineEnd, isWhitespace, OPEN_BRACE } = ascii;
const { POINT, skipBlanks, skipWhitespace, SPACE } = ascii;
const { ESCAPED, NOTHING, NUMBER, TEXT } = cellKinds;
const { KEY, ROWS, VALUE } = roles;

/**
 * Reads the messages that most JSON topics consist of, without noting cells: one record, laid out like an earlier one,
 * whose value, key and time are plain numbers or strings. It stops at any other, which `JsonReader` reads in full.
 */
class PlainJson {
  private readonly leaves = new LeafScanner();
  private readonly rows: PlainRows;
  private readonly columns: FieldColumns | undefined;
  private readonly readsValue: boolean;

  static suits(read: ReadSettings): boolean {
    return PlainRows.suits(read) && read.rows === undefined && read.decimal !== ',';
  }

  constructor(read: ReadSettings) {
    this.rows = new PlainRows(read);
    this.columns = FieldColumns.of(read);
    this.readsValue = read.value !== undefined;
  }

  /** Returns the first message that it did not take. */
  read(batch: Batch, first: number, frames: Frame[]): number {
    const { leaves, rows, columns, readsValue } = this;
    const { bytes, view, size } = batch.data;
    const { start: starts, end: ends, length } = batch.messages;
    const last = frames.length - 1;
    // Stops the scan of a leaf that runs on past the last message; any other is stopped by the check of its end.
    bytes[size] = 0;
    let begun = 0;
    for (let message = first; message < length; message++) {
      const end = ends[message]!;
      let at = starts[message]!;
      let value = Number.NaN;
      let keyStart = 0;
      let keyEnd = 0;
      let timeStart = 0;
      let timeEnd = 0;
      if (at < 0 || last < 0 || bytes[at] !== OPEN_BRACE || end - at > MAX_LAYOUT_BYTES) return message;
      if (columns !== undefined && batch.length >= begun) {
        // Twice as many each time, so that little is wasted where it stops.
        begun = batch.length + Math.min(length - message, message - first + 1);
        columns.beginAll(batch, batch.length, begun);
      }
      for (let index = 0; ; index++) {
        const frame = frames[index]!;
        let start = at + frame.length;
        if (start > end || !frame.isAt(view, at)) return message;
        if (index === last) {
          at = start;
          break;
        }
        at = leaves.scan(bytes, view, start);
        if (at < 0) return message;
        if (columns !== undefined && frame.field !== NO_CELL) {
          if (leaves.kind === ESCAPED) return message;
          const quote = +(leaves.kind === TEXT);
          columns.set(batch, batch.length, frame.field, leaves.kind, start + quote, at - quote);
        }
        const { cell } = frame;
        if (cell === NO_CELL) continue;
        if (cell === SEVERAL_CELLS) return message;
        let stop = at;
        if (leaves.kind === TEXT) {
          if (bytes[++start]! <= SPACE || bytes[--stop - 1]! <= SPACE) return message;
        } else if (leaves.kind !== NUMBER) return message;
        if (cell === VALUE) value = scanNumber(bytes, start, stop, POINT);
        else if (cell === KEY) {
          keyStart = start;
          keyEnd = stop;
        } else {
          timeStart = start;
          timeEnd = stop;
        }
      }
      if (skipWhitespace(bytes, at, end) !== end || (Number.isNaN(value) && readsValue)) return message;
      rows.add(batch, message, starts[message]!, end, value, keyStart, keyEnd, timeStart, timeEnd);
    }
    return length;
  }
}

/** Where a record that cannot be scanned ends: with its line, or, if it is indented, with its closing brace. */
function endOfBroken(bytes: Buffer, start: number, end: number): number {
  let lineEnd = endOfLine(bytes, start, end);
  if (bytes[start] !== OPEN_BRACE || skipBlanks(bytes, start + 1, end) < lineEnd) return lineEnd;
  for (let inner = 0; ; ) {
    const first = skipWhitespace(bytes, lineEnd, end);
    if (first === end) return end;
    let indent = 0;
    while (!isLineEnd(bytes[first - indent - 1]!)) indent++;
    inner ||= indent;
    if (indent === 0 || indent < inner) return bytes[first] === CLOSE_BRACE ? first + 1 : lineEnd;
    lineEnd = endOfLine(bytes, first, end);
  }
}

/** Reads JSON records that come one to a line, indented, in an array, in a string, or in arrays inside a record. */
export class JsonReader extends TextReader {
  private readonly records: JsonScanner;
  private readonly unpacker: Unpacker;
  private readonly filler: RowFiller;
  private readonly plain: PlainJson | undefined;
  private readonly fields = new JsonFields();

  constructor(read: ReadSettings) {
    super();
    this.filler = new RowFiller(read, unescapeString);
    this.unpacker = new Unpacker(read, this.filler);
    this.records = this.unpacker.levels[0]!;
    this.plain = PlainJson.suits(read) ? new PlainJson(read) : undefined;
  }

  override get newNames(): number {
    return this.unpacker.newNames;
  }

  field(name: Field): FieldReader {
    return this.fields.reader(name);
  }

  protected readPlainMessages(batch: Batch, first: number): number {
    return this.plain?.read(batch, first, this.records.frames) ?? first;
  }

  protected readMessage(batch: Batch, message: number, start: number, end: number): boolean {
    this.unpacker.unpacked = false;
    let at = skipPrefix(batch.data.bytes, start, end);
    while (at < end) {
      const { bytes } = batch.data;
      const scanned = this.scanRecord(batch, at, end, false);
      const recordEnd = scanned < 0 ? endOfBroken(bytes, at, end) : scanned;
      if (scanned < 0) this.rejectBroken(batch, message, at, recordEnd, scanned);
      else if (opensList(bytes, at, end)) this.addList(batch, message, at, recordEnd);
      else this.addRecord(batch, message, at, recordEnd);
      at = skipWhitespace(batch.data.bytes, recordEnd, end);
    }
    return !this.unpacker.unpacked;
  }

  /** The brackets and commas of a file's outer array count as space, so reading can start at any of its elements. */
  readChunk(batch: Batch, last: boolean): number {
    const end = batch.messages.end[0]!;
    let at = batch.messages.start[0]!;
    while (at < end) {
      const { bytes } = batch.data;
      const byte = bytes[at]!;
      if (isWhitespace(byte) || byte === COMMA || byte === CLOSE_BRACKET || opensList(bytes, at, end)) {
        at++;
        continue;
      }
      const first = skipByteOrderMark(bytes, at, end);
      if (first > at) {
        at = first;
        continue;
      }
      const scanned = this.scanRecord(batch, at, end, true);
      const recordEnd = scanned < 0 ? endOfBroken(bytes, at, end) : scanned;
      if (!last && (scanned === UNFINISHED || skipBlanks(bytes, recordEnd, end) === end)) return at;
      if (scanned < 0) this.rejectBroken(batch, 0, at, recordEnd, scanned);
      else this.addRecord(batch, 0, at, recordEnd);
      at = recordEnd;
    }
    return end;
  }

  /** Scans an object or an array, bare or in a string, which only another may follow on its line. */
  private scanRecord({ data }: Batch, at: number, end: number, inFile: boolean): number {
    const { bytes } = data;
    const scanned = opens(bytes[at]) || opensQuoted(bytes, at) ? this.records.scan(data, at, end) : MALFORMED;
    if (scanned < 0) return scanned;
    const after = skipBlanks(bytes, scanned, end);
    const next = bytes[after]!;
    const isSeparator = inFile && (next === COMMA || next === CLOSE_BRACKET);
    return after === end || isLineEnd(next) || next === OPEN_BRACE || isSeparator ? scanned : MALFORMED;
  }

  private rejectBroken(batch: Batch, message: number, start: number, end: number, failure: number): void {
    const row = batch.addRow(message, start, end);
    if (failure === NESTED_TOO_DEEP) batch.reject(row, 'too_deep', TOO_DEEP);
    else batch.reject(row, 'malformed');
  }

  /** Adds the rows of each record in an array whose syntax has been checked. */
  private addList(batch: Batch, message: number, start: number, end: number): void {
    this.unpacker.unpacked = true;
    for (let at = firstElement(batch, start, end); at < end - 1; ) {
      const recordEnd = this.records.scan(batch.data, at, end);
      this.addRecord(batch, message, at, recordEnd);
      at = nextElement(batch, recordEnd, end);
    }
  }

  /** Adds the rows of the record that was scanned last. */
  private addRecord(batch: Batch, message: number, start: number, end: number): void {
    const { cells, quoted } = this.records;
    const isFlat = cells.kind[ROWS] === NOTHING && quoted.length === 0 && batch.data.bytes[start] === OPEN_BRACE;
    if (isFlat) this.filler.fill(batch, batch.addRow(message, start, end), cells);
    else this.unpacker.addRecord(batch, message, start, end);
  }
}
