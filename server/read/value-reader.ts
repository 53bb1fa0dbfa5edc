import type { ReadSettings } from '../../shared/read.ts';
import { ascii } from '../base/ascii.ts';
import type { Batch } from '../model/batch.ts';
import { cellKinds } from './cells.ts';
import { type DecimalMark, parseClearNumber, parseSpelledNumber, scanNumber, unscale } from './numbers.ts';

const { COMMA, hasDigit, LAST_ASCII, POINT } = ascii;
const { NUMBER, TEXT } = cellKinds;

const EQUALS = 0x3d;
const BASE64 = /^(?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?$/;
const MAX_BASE64_BYTES = 256;

const SCALE_HINT =
  'This looks like a Kafka Connect decimal: set read.scale, or set decimal.handling.mode to double in the connector';
const MARK_HINT = 'The decimal mark is unclear: set read.decimal (--decimal) to "." or ","';

/** Turns the value's cell into a number, or rejects the row. */
export class ValueReader {
  private readonly decimal: DecimalMark | undefined;
  private readonly mark: number;
  private readonly scale: number | undefined;
  private readonly missingNumbers: number[];
  private readonly missingTexts: Set<string>;

  constructor({ decimal, scale, missing = [] }: ReadSettings) {
    this.decimal = decimal;
    this.mark = decimal === ',' ? COMMA : POINT;
    this.scale = scale;
    this.missingTexts = new Set(missing.filter((standIn) => typeof standIn === 'string'));
    this.missingNumbers = missing
      .map((standIn) => (typeof standIn === 'number' ? standIn : parseSpelledNumber(standIn, decimal ?? '.')))
      .filter(Number.isFinite);
  }

  /** The range must be trimmed and not empty. */
  read(batch: Batch, row: number, kind: number, start: number, end: number): void {
    const isPlain = kind === NUMBER || this.scale === undefined;
    const value = isPlain ? scanNumber(batch.data.bytes, start, end, kind === NUMBER ? POINT : this.mark) : Number.NaN;
    if (!Number.isNaN(value)) this.accept(batch, row, value);
    else if (kind === TEXT) this.readText(batch, row, start, end);
    else batch.reject(row, 'value_not_a_number');
  }

  /** For a number that a binary format has decoded. */
  take(batch: Batch, row: number, value: number): void {
    if (Number.isFinite(value)) this.accept(batch, row, value);
    else batch.reject(row, 'value_not_a_number');
  }

  private accept(batch: Batch, row: number, value: number): void {
    batch.value[row] = value;
    if (this.missingNumbers.length > 0 && this.missingNumbers.includes(value)) batch.reject(row, 'value_missing');
  }

  private readText(batch: Batch, row: number, start: number, end: number): void {
    const { bytes } = batch.data;
    const isPadded = bytes[end - 1] === EQUALS;
    // Words such as ERR are the common garbage, and are refused without making a string.
    const isWord =
      this.scale === undefined && !isPadded && bytes[end - 1]! <= LAST_ASCII && !hasDigit(bytes, start, end);
    const text = isWord && this.missingTexts.size === 0 ? '' : bytes.toString('utf8', start, end);
    const value = isWord ? Number.NaN : this.parse(text);
    if (text !== '' && this.missingTexts.has(text)) batch.reject(row, 'value_missing');
    else if (!Number.isNaN(value)) this.accept(batch, row, value);
    else batch.reject(row, 'value_not_a_number', isPadded ? SCALE_HINT : this.hintFor(text));
  }

  private parse(text: string): number {
    if (this.scale !== undefined) {
      const isBase64 = text.length <= MAX_BASE64_BYTES && BASE64.test(text);
      return isBase64 ? unscale(Buffer.from(text, 'base64'), this.scale) : Number.NaN;
    }
    return this.decimal ? parseSpelledNumber(text, this.decimal) : parseClearNumber(text);
  }

  private hintFor(text: string): string | undefined {
    return /^-?\d[\d.,]*\d$/.test(text) ? MARK_HINT : undefined;
  }
}
