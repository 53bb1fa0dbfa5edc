import type { Field, ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { Cells, cellKinds } from '../cells.ts';
import { LastRow } from '../fields.ts';
import { RowFiller, roleFields, roles } from '../rows.ts';
import { TextReader } from '../text-reader.ts';
import { PlainInflux } from './plain.ts';
import { InfluxScanner, PartName, skipComments } from './scanner.ts';

const { endOfLine, HASH } = ascii;
const { ESCAPED, TEXT } = cellKinds;
const { FIRST_FIELD, VALUE } = roles;

const MALFORMED_HINT = 'A line of InfluxDB line protocol looks like room,host=a temp=35 1700000000000000000';

/** Reads InfluxDB line protocol: one point on each line. */
export class InfluxReader extends TextReader {
  private readonly scanner = new InfluxScanner();
  private readonly names: (PartName | undefined)[];
  private readonly cells: Cells;
  private readonly filler: RowFiller;
  private readonly plain: PlainInflux | undefined;
  private scannedLines = 0;
  /** Serves `field`, so that several fields share one scan of a row. */
  private readonly fields = { scanner: new InfluxScanner(), lastRow: new LastRow(), isValid: false };

  constructor(read: ReadSettings) {
    super();
    this.names = roleFields(read).map((field) => (field === undefined ? undefined : new PartName(String(field))));
    this.cells = new Cells(this.names.length);
    // Tags and strings have different escapes, so the scanner undoes them.
    this.filler = new RowFiller(read, (text) => text);
    this.plain = PlainInflux.suits(read) ? new PlainInflux(read) : undefined;
  }

  override get newNames(): number {
    return this.scannedLines + (this.plain?.fieldNames.newNames ?? 0);
  }

  protected readPlainMessages(batch: Batch, first: number): number {
    return this.plain?.readMessages(batch, first) ?? first;
  }

  protected readMessage(batch: Batch, message: number, start: number, end: number): boolean {
    this.readLines(batch, message, start, end, true);
    return true;
  }

  readChunk(batch: Batch, last: boolean): number {
    return this.readLines(batch, 0, batch.messages.start[0]!, batch.messages.end[0]!, last);
  }

  field(field: Field): FieldReader {
    const { fields } = this;
    const { scanner, lastRow } = fields;
    const name = new PartName(String(field));
    return (batch, row) => {
      const { bytes } = batch.data;
      if (batch.start[row]! < 0) return undefined;
      if (lastRow.moveTo(batch, row)) fields.isValid = scanner.scanRow(bytes, batch.start[row]!, batch.end[row]!);
      const cell = fields.isValid ? scanner.cellOf(name, bytes, 'field') : -1;
      return cell < 0 ? undefined : scanner.valueOf(cell, bytes);
    };
  }

  private readLines(batch: Batch, message: number, at: number, end: number, last: boolean): number {
    while (at < end) {
      if (this.plain !== undefined) at = this.plain.read(batch, message, at, end, last);
      const { bytes } = batch.data;
      const start = skipComments(bytes, at, end);
      const lineEnd = endOfLine(bytes, start, end);
      if (lineEnd === end && !last) return start;
      if (start < end && bytes[start] !== HASH) this.readLine(batch, batch.addRow(message, start, lineEnd));
      at = lineEnd + 1;
    }
    return end;
  }

  private readLine(batch: Batch, row: number): void {
    const { scanner, cells, names } = this;
    const { data } = batch;
    this.scannedLines++;
    if (!scanner.scan(data.bytes, batch.start[row]!, batch.end[row]!)) {
      batch.reject(row, 'malformed', MALFORMED_HINT);
      return;
    }
    const { kind, start, end } = scanner.cells;
    cells.clear();
    for (let role = 0; role < names.length; role++) {
      const name = names[role];
      const cell =
        name === undefined
          ? -1
          : scanner.cellOf(name, data.bytes, role === VALUE || role >= FIRST_FIELD ? 'field' : 'tag');
      if (cell < 0) continue;
      if (kind[cell] === ESCAPED) cells.write(role, TEXT, data, scanner.textOf(cell, data.bytes));
      else cells.set(role, kind[cell]!, start[cell]!, end[cell]!);
    }
    this.filler.fill(batch, row, cells, names.length);
  }
}
