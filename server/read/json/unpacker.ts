// Takes apart the records that hold their readings in arrays or in strings.

import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { hasValue, type RowFiller, roleFields, roles } from '../rows.ts';
import { appendUnquoted, opensList, opensQuoted } from './quoted.ts';
import { JsonScanner } from './scanner.ts';

const { OPEN_BRACKET, skipWhitespace } = ascii;
const { ESCAPED, NOTHING, OTHER, TEXT } = cellKinds;
const { ROWS, VALUE } = roles;

/** In `read.rows`, this leads into each element of an array: `sites[].readings`. */
export const EACH = '[].';

export const firstElement = ({ data }: Batch, bracket: number, end: number) =>
  skipWhitespace(data.bytes, bracket + 1, end);

export const nextElement = (batch: Batch, elementEnd: number, end: number) =>
  firstElement(batch, skipWhitespace(batch.data.bytes, elementEnd, end), end);

export class Unpacker {
  /** A scanner for the records, and one for the elements of each array on the way to the readings. */
  readonly levels: JsonScanner[];
  /** Whether rows were taken out of an array since this was last cleared. */
  unpacked = false;
  private readonly checker = new JsonScanner([]);
  private readonly readsValue: boolean;
  private message = 0;
  /** Where the record starts in the batch's data. */
  private recordStart = 0;

  constructor(
    read: ReadSettings,
    private readonly filler: RowFiller,
  ) {
    const paths = read.rows?.split(EACH) ?? [];
    this.levels = [...paths, undefined].map((path) => new JsonScanner(roleFields(read).with(ROWS, path)));
    this.readsValue = hasValue(read);
  }

  /** See `TextReader.newNames`. */
  get newNames(): number {
    return this.levels.reduce((count, { names }) => count + names.newNames, 0);
  }

  /** Adds the rows of the record that the first level scanned last. */
  addRecord(batch: Batch, message: number, start: number, end: number): void {
    const row = batch.length;
    this.message = message;
    this.recordStart = start;
    this.add(batch, 0, start, end);
    if (batch.length === row) batch.reject(batch.addRow(message, start, end), 'empty');
  }

  private add(batch: Batch, level: number, start: number, end: number): void {
    const { data } = batch;
    const scanner = this.levels[level]!;
    const { cells } = scanner;
    let from = start;
    let to = end;
    if (opensQuoted(data.bytes, start)) {
      from = appendUnquoted(data, start + 1, end - 1);
      to = data.size;
      if (scanner.scan(data, from, to) !== to) {
        batch.reject(this.addRow(batch, start, end), 'malformed');
        return;
      }
    }
    if (scanner.quoted.length > 0) scanner.scanQuoted(data);
    if (level > 0) inherit(cells, this.levels[level - 1]!.cells, this.filler.otherRoles);
    // Only a whole record is opened as a quoted list, so that strings within strings cannot multiply the data.
    const mayBeList = this.readsValue && (from === start || start === this.recordStart);
    if (this.holdsRows(batch, cells)) this.addElements(batch, level + 1, cells.start[ROWS]!, cells.end[ROWS]!);
    else if (mayBeList && lacksValue(cells) && opensList(data.bytes, from, to))
      this.addElements(batch, level, from, to);
    else this.filler.fill(batch, this.addRow(batch, start, end), cells);
  }

  /** Whether the cell of `read.rows` holds an array. One in a string is unquoted. */
  private holdsRows({ data }: Batch, cells: Cells): boolean {
    const kind = cells.kind[ROWS];
    if (kind === NOTHING || data.bytes[cells.start[ROWS]!] !== OPEN_BRACKET) return false;
    if (kind !== TEXT && kind !== ESCAPED) return true;
    cells.set(ROWS, OTHER, appendUnquoted(data, cells.start[ROWS]!, cells.end[ROWS]!), data.size);
    return this.checker.scan(data, cells.start[ROWS]!, data.size) === data.size;
  }

  /** The array's syntax has been checked. */
  private addElements(batch: Batch, level: number, start: number, end: number): void {
    for (let at = firstElement(batch, start, end); at < end - 1; ) {
      const elementEnd = this.levels[level]!.scan(batch.data, at, end);
      this.add(batch, level, at, elementEnd);
      at = nextElement(batch, elementEnd, end);
    }
  }

  private addRow(batch: Batch, start: number, end: number): number {
    const { message, recordStart } = this;
    if (start === recordStart) return batch.addRow(message, start, end);
    this.unpacked = true;
    if (!batch.byteAddressed) return batch.addRow(message, start, end);
    // A file cannot be resumed inside a record, so each element becomes a message at the record's position.
    const { messages } = batch;
    const position = messages.position[message]! + recordStart - messages.start[message]!;
    return batch.addRow(messages.add(start, end, position, Number.NaN), start, end);
  }
}

/** A key, a time or another field that an element lacks may be stated once, beside the array. */
function inherit(cells: Cells, outer: Cells, inherited: number[]): void {
  for (const role of inherited) {
    if (cells.kind[role] === NOTHING) cells.set(role, outer.kind[role]!, outer.start[role]!, outer.end[role]!);
  }
}

const lacksValue = ({ kind }: Cells) => kind[VALUE] === NOTHING || kind[VALUE] === OTHER;
