import type { Field } from '../../../shared/read-settings.ts';
import { ascii, ByteWriter } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader } from '../../model/source.ts';
import { cellKinds } from '../cells.ts';
import { LastRow } from '../fields.ts';
import { isLongInteger, scanNumber } from '../numbers.ts';
import { hasSchemaId, PREFIX_BYTES, skipByteOrderMark } from '../prefixes.ts';
import { unescapeString } from './layout.ts';
import { JsonScanner, NOT_FINITE } from './scanner.ts';

const { POINT, skipWhitespace } = ascii;
const { ESCAPED, NUMBER, OTHER, TEXT } = cellKinds;

/** Where the JSON of a message begins. */
export function skipPrefix(bytes: Buffer, start: number, end: number): number {
  const first = hasSchemaId(bytes, start, end) ? start + PREFIX_BYTES : skipByteOrderMark(bytes, start, end);
  return skipWhitespace(bytes, first, end);
}

const NOT_FINITE_NUMBER = new RegExp(`-?(?:${NOT_FINITE.join('|')})`);
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/;
const STRING_OR_NUMBER = new RegExp(`${STRING.source}|${NOT_FINITE_NUMBER.source}|[-+.\\deE]+`, 'g');

function standardToken(token: string): string {
  if (!token.startsWith('"') && NOT_FINITE_NUMBER.test(token)) return 'null';
  return isLongInteger(token) ? `"${token}"` : token;
}

/** As `JSON.parse`, except that an integer too long for a double becomes a string of its digits, and NaN null. */
export function parseKeepingDigits(json: string): unknown {
  const mayBeUnusual = /\d{16}/.test(json) || NOT_FINITE_NUMBER.test(json);
  return JSON.parse(mayBeUnusual ? json.replace(STRING_OR_NUMBER, standardToken) : json);
}

/** The object or array that a string holds as JSON, or undefined. */
export function parseQuoted(text: string): unknown {
  try {
    return /^[[{]/.test(text) ? parseKeepingDigits(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Serves any number of fields from one scan of a row. An integer too long for a double is a bigint. */
export class JsonFields {
  private readonly names: Field[] = [];
  private scanner = new JsonScanner([]);
  private lastRow = new LastRow();
  private isValid = false;
  /** A copy of a row with JSON in its strings, since a stage may be in the middle of appending to the batch. */
  private readonly copy = new ByteWriter();
  private isCopied = false;

  reader(name: Field): FieldReader {
    if (!this.names.includes(name)) {
      this.names.push(name);
      this.scanner = new JsonScanner(this.names);
      this.lastRow = new LastRow();
    }
    const cell = this.names.indexOf(name);
    return (batch, row) =>
      this.scan(batch, row) ? this.valueOf(cell, (this.isCopied ? this.copy : batch.data).bytes) : undefined;
  }

  private scan(batch: Batch, row: number): boolean {
    if (this.lastRow.moveTo(batch, row)) {
      const { data } = batch;
      const start = batch.start[row]!;
      const end = batch.end[row]!;
      this.isValid = start >= 0 && this.scanner.scan(data, skipPrefix(data.bytes, start, end), end) >= 0;
      this.isCopied = this.isValid && this.scanner.quoted.length > 0;
      if (this.isCopied) this.scanCopy(data, skipPrefix(data.bytes, start, end), end);
    }
    return this.isValid;
  }

  private scanCopy(data: ByteWriter, start: number, end: number): void {
    const { copy, scanner } = this;
    copy.size = 0;
    copy.writeRange(data, start, end);
    scanner.scan(copy, 0, copy.size);
    scanner.scanQuoted(copy);
  }

  private valueOf(cell: number, bytes: Buffer): unknown {
    const { cells } = this.scanner;
    switch (cells.kind[cell]) {
      case TEXT:
        return cells.text(cell, bytes);
      case ESCAPED:
        return unescapeString(cells.text(cell, bytes));
      case NUMBER: {
        const number = scanNumber(bytes, cells.start[cell]!, cells.end[cell]!, POINT);
        if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) return number;
        const text = cells.text(cell, bytes);
        return isLongInteger(text) ? BigInt(text) : Number(text);
      }
      case OTHER:
        return parseKeepingDigits(cells.text(cell, bytes)) ?? undefined;
      default:
        return undefined;
    }
  }
}
