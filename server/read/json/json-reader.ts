import type { Field, ReadSettings } from '../../../shared/read.ts';
import { ascii } from '../../base/ascii.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { cellKinds } from '../cells.ts';
import { Facts, factFields, factOrder } from '../facts.ts';
import { TOO_DEEP } from '../limits.ts';
import { skipByteOrderMark, TextReader } from '../text-reader.ts';
import { JsonFields, skipPrefix } from './json-fields.ts';
import { unescapeString } from './json-paths.ts';
import { PlainJson } from './json-plain.ts';
import { JsonScanner, MALFORMED, NESTED_TOO_DEEP, UNFINISHED } from './json-scanner.ts';

const {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  endOfLine,
  isLineEnd,
  isWhitespace,
  OPEN_BRACE,
  OPEN_BRACKET,
  skipBlanks,
  skipWhitespace,
} = ascii;
const { NOTHING, OTHER } = cellKinds;
const { FACT_COUNT, KEY } = factOrder;

/** The cell, after those of the facts, that holds the array named by `read.rows`. */
const ROWS = FACT_COUNT;

const opens = (byte: number | undefined) => byte === OPEN_BRACE || byte === OPEN_BRACKET;

/** Whether an array of records starts here. An array of plain values, such as `[1700000000, 35]`, is one record. */
function opensList(bytes: Buffer, at: number, end: number): boolean {
  if (bytes[at] !== OPEN_BRACKET) return false;
  const first = skipWhitespace(bytes, at + 1, end);
  return first < end && (opens(bytes[first]) || bytes[first] === CLOSE_BRACKET);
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

/** Reads JSON records that come one to a line, indented, in an array, or in an array inside a record. */
export class JsonReader extends TextReader {
  private readonly records: JsonScanner;
  private readonly elements: JsonScanner;
  private readonly facts: Facts;
  private readonly plain: PlainJson | undefined;
  private readonly fields = new JsonFields();
  /** Whether rows were taken out of an array since this was last cleared. */
  private unpacked = false;

  constructor(read: ReadSettings) {
    super();
    this.records = new JsonScanner([...factFields(read), read.rows]);
    this.elements = new JsonScanner(factFields(read));
    this.facts = new Facts(read, unescapeString);
    this.plain = PlainJson.suits(read) ? new PlainJson(read) : undefined;
  }

  field(name: Field): FieldReader {
    return this.fields.reader(name);
  }

  protected override readPlainMessages(batch: Batch, first: number): number {
    return this.plain?.read(batch, first, this.records.frames) ?? first;
  }

  protected readMessage(batch: Batch, message: number, start: number, end: number): boolean {
    this.unpacked = false;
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
    return !this.unpacked;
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

  /** Scans an object or an array, which only another may follow on its line. */
  private scanRecord({ data }: Batch, at: number, end: number, inFile: boolean): number {
    const { bytes } = data;
    const scanned = opens(bytes[at]) ? this.records.scan(data, at, end) : MALFORMED;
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
    this.unpacked = true;
    for (let at = firstElement(batch, start, end); at < end - 1; ) {
      const recordEnd = this.records.scan(batch.data, at, end);
      this.addRecord(batch, message, at, recordEnd);
      at = nextElement(batch, recordEnd, end);
    }
  }

  /** Adds the rows of the record that was scanned last. */
  private addRecord(batch: Batch, message: number, start: number, end: number): void {
    const { cells } = this.records;
    const row = batch.length;
    if (cells.kind[ROWS] === OTHER && batch.data.bytes[cells.start[ROWS]!] === OPEN_BRACKET) {
      this.addElements(batch, message, start);
      if (batch.length === row) batch.reject(batch.addRow(message, start, end), 'empty');
    } else {
      this.facts.fill(batch, batch.addRow(message, start, end), cells, FACT_COUNT);
    }
  }

  private addElements(batch: Batch, message: number, recordStart: number): void {
    const { messages } = batch;
    const outer = this.records.cells;
    const { cells } = this.elements;
    const end = outer.end[ROWS]!;
    const position = messages.position[message]! + recordStart - messages.start[message]!;
    for (let at = firstElement(batch, outer.start[ROWS]!, end); at < end - 1; ) {
      const elementEnd = this.elements.scan(batch.data, at, end);
      // A key or a time that an element lacks may be stated once, beside the array.
      for (let fact = KEY; fact < FACT_COUNT; fact++) {
        if (cells.kind[fact] === NOTHING) cells.set(fact, outer.kind[fact]!, outer.start[fact]!, outer.end[fact]!);
      }
      // A file cannot be resumed inside a record, so each element becomes a message at the record's position.
      const holder = batch.byteAddressed ? messages.add(at, elementEnd, position, Number.NaN) : message;
      this.facts.fill(batch, batch.addRow(holder, at, elementEnd), cells, FACT_COUNT);
      this.unpacked = true;
      at = nextElement(batch, elementEnd, end);
    }
  }
}

const firstElement = ({ data }: Batch, bracket: number, end: number) => skipWhitespace(data.bytes, bracket + 1, end);

const nextElement = (batch: Batch, elementEnd: number, end: number) =>
  firstElement(batch, skipWhitespace(batch.data.bytes, elementEnd, end), end);
