import type { ReadSettings } from '../../shared/read-settings.ts';
import { ascii } from '../base/bytes.ts';
import type { Batch } from '../model/batch.ts';
import { cellKinds } from './cells.ts';
import { plainUnit, splitKnownUnit, splitUnit } from './units.ts';

const { COMMA, EQUALS, hasDigit, isDigit, isExponent, LAST_ASCII, MINUS, PLUS, POINT, SPACE, ZERO } = ascii;
const { NUMBER, TEXT } = cellKinds;

/** The powers of ten that a double holds exactly. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** A plain decimal such as `-12.5` or `1e7`, correctly rounded; NaN for anything else. `mark` is a byte. */
export function scanNumber(bytes: Buffer, start: number, end: number, mark: number): number {
  const sign = bytes[start];
  const first = sign === MINUS || sign === PLUS ? start + 1 : start;
  let digits = 0;
  let markAt = -1;
  let at = first;
  for (; at < end; at++) {
    const byte = bytes[at]!;
    if (isDigit(byte)) digits = digits * 10 + (byte - ZERO);
    else if (byte === mark && markAt < 0) markAt = at;
    else break;
  }
  if (at - first <= (markAt < 0 ? 0 : 1)) return Number.NaN;
  const places = markAt < 0 ? 0 : at - markAt - 1;
  if (at < end || digits > Number.MAX_SAFE_INTEGER || places >= POWERS_OF_TEN.length) {
    return at === end || isExponent(bytes[at]!) ? parseLongNumber(bytes, start, end, mark) : Number.NaN;
  }
  // Both operands are exact, so the division rounds once, as Number() does.
  const size = digits / POWERS_OF_TEN[places]!;
  return sign === MINUS ? -size : size;
}

function parseLongNumber(bytes: Buffer, start: number, end: number, mark: number): number {
  if (!isDigit(bytes[end - 1]!) && bytes[end - 1] !== mark) return Number.NaN;
  const text = bytes.toString('latin1', start, end);
  const number = Number(mark === POINT ? text : text.replace(',', '.'));
  return Number.isFinite(number) ? number : Number.NaN;
}

export type DecimalMark = '.' | ',';

const MAX_SPELLING_LENGTH = 400;
const FULL_WIDTH = /[！-～]/g;
const CURRENCY_OR_PERCENT = /^([-+(]?)\p{Sc}\s?|\s?[\p{Sc}%](?=\)?$)/u;

const groupsOfThree = (groupMark: string) => String.raw`[1-9]\d{0,2}(?:[${groupMark}'’\s]\d{3})+`;
/** As in `12,34,567`, which goes only with a decimal point. */
const INDIAN_GROUPS = String.raw`[1-9]\d?(?:,\d\d)+,\d{3}`;
const spelling = (mark: DecimalMark, grouped: string) =>
  new RegExp(String.raw`^([-+]?)(\d*|${grouped})(?:[${mark}](\d*))?(e[-+]?\d+)?$`, 'i');
const SPELLINGS = {
  '.': spelling('.', `${groupsOfThree(',')}|${INDIAN_GROUPS}`),
  ',': spelling(',', groupsOfThree('.')),
};

/** A number as people and spreadsheets write it, such as `1.234,5`, `−3`, `$12`, `7-` or `(4.5)`; NaN for anything else. */
export function parseSpelledNumber(text: string, mark: DecimalMark): number {
  if (text.length > MAX_SPELLING_LENGTH) return Number.NaN;
  const bare = text
    .trim()
    .replace(FULL_WIDTH, (wide) => wide.normalize('NFKC'))
    .replace('−', '-')
    .replace(CURRENCY_OR_PERCENT, '$1')
    .replace(/^\((.+)\)$|^(.+)-$/, '-$1$2');
  const [, sign, whole = '', fraction = '', exponent = ''] = SPELLINGS[mark].exec(bare) ?? [];
  if (whole === '' && fraction === '') return Number.NaN;
  const number = Number(`${sign}${whole.replace(/\D/g, '')}.${fraction}${exponent}`);
  return Number.isFinite(number) ? number : Number.NaN;
}

/** The marks with which the text is a number, with or without a unit. Two marks and two numbers, as for `1,234`, make it ambiguous. */
export function marksOf(text: string): DecimalMark[] {
  // Names and plain numbers are most of what detection asks about.
  if (/^[a-z]/i.test(text)) return [];
  if (/^\d{1,19}$/.test(text)) return ['.', ','];
  if (/^-?\d{1,19}\.(?:\d\d?|\d{4,19})$/.test(text)) return ['.'];
  const { number } = splitKnownUnit(text);
  return (['.', ','] as const).filter((mark) => !Number.isNaN(parseSpelledNumber(number, mark)));
}

/** Whether the text is one number with a decimal point and another with a decimal comma. */
export const isUnclearNumber = (text: string): boolean => /[.,]/.test(text) && marksOf(text).length === 2;

/** A number that has one meaning, whichever mark it is written with; else NaN. A lone point is always the mark. */
export function parseClearNumber(text: string): number {
  const withPoint = parseSpelledNumber(text, '.');
  if (!text.includes(',') && !Number.isNaN(withPoint)) return withPoint;
  const withComma = parseSpelledNumber(text, ',');
  if (Number.isNaN(withPoint)) return withComma;
  return Number.isNaN(withComma) ? withPoint : Number.NaN;
}

/** A big-endian two's complement integer with `scale` decimal places, as Avro and Kafka Connect store decimals. */
export function unscale(bytes: Buffer, scale: number): number {
  if (bytes.length === 0 || bytes.length > MAX_SPELLING_LENGTH) return Number.NaN;
  const number = Number(`${BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`))}e${-scale}`);
  return Number.isFinite(number) ? number : Number.NaN;
}

const isLetter = (byte: number) => ((byte | 0x20) - 0x61) >>> 0 < 26;

const BASE64 = /^(?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?$/;
const MAX_BASE64_BYTES = 256;

const SCALE_HINT =
  'This looks like a Kafka Connect decimal: set read.scale, or set decimal.handling.mode to double in the connector';
const MARK_HINT = 'The decimal mark is unclear: set read.decimal (--decimal) to "." or ","';

const NO_MARK = -1;

/** Points group digits only in the regions where spreadsheets put semicolons between cells. */
export const pointMayGroup = ({ decimal, delimiter }: ReadSettings): boolean => !decimal && delimiter === ';';

/** The mark for `scanNumber`. Where a point is in doubt there is none, which leaves such numbers to `ValueReader`. */
export const markByteOf = (read: ReadSettings): number =>
  read.decimal === ',' ? COMMA : pointMayGroup(read) ? NO_MARK : POINT;

/** Turns the value's cell into a number, or rejects the row. */
export class ValueReader {
  private readonly decimal: DecimalMark | undefined;
  private readonly mark: number;
  private readonly scale: number | undefined;
  private readonly unit: string | undefined;
  private readonly unitBytes: Buffer;
  private readonly missingNumbers: number[];
  private readonly missingTexts: Set<string>;

  constructor(read: ReadSettings) {
    const { decimal, scale, valueUnit, missing = [] } = read;
    this.decimal = decimal;
    this.mark = markByteOf(read);
    this.scale = scale;
    this.unit = valueUnit && plainUnit(valueUnit);
    this.unitBytes = Buffer.from(valueUnit ?? '');
    this.missingTexts = new Set(missing.filter((marker) => typeof marker === 'string'));
    this.missingNumbers = missing
      .map((marker) => (typeof marker === 'number' ? marker : parseSpelledNumber(marker, decimal ?? '.')))
      .filter(Number.isFinite);
  }

  /** The range must be trimmed and not empty. */
  read(batch: Batch, row: number, kind: number, start: number, end: number): void {
    const value = this.scanPlain(batch.data.bytes, kind, start, end);
    if (!Number.isNaN(value)) this.accept(batch, row, value);
    else if (kind === TEXT) this.readText(batch, row, start, end);
    else batch.reject(row, 'value_not_a_number');
  }

  /** For a number that a binary format has decoded. */
  take(batch: Batch, row: number, value: number): void {
    if (Number.isFinite(value)) this.accept(batch, row, value);
    else batch.reject(row, 'value_not_a_number');
  }

  /** For a field that may as well be text, which gives NaN. A stand-in for no reading gives infinity. */
  numberIn(bytes: Buffer, kind: number, start: number, end: number): number {
    const plain = this.scanPlain(bytes, kind, start, end);
    if (!Number.isNaN(plain) || kind !== TEXT || start === end) return this.unlessStandIn(plain);
    // Most texts are names, which are passed without making a string.
    if (isLetter(bytes[start]!) && this.scale === undefined && this.missingTexts.size === 0) return Number.NaN;
    const text = bytes.toString('utf8', start, end);
    return this.missingTexts.has(text) ? Number.POSITIVE_INFINITY : this.unlessStandIn(this.parse(text));
  }

  unlessStandIn(number: number): number {
    return this.missingNumbers.length > 0 && this.missingNumbers.includes(number) ? Number.POSITIVE_INFINITY : number;
  }

  private scanPlain(bytes: Buffer, kind: number, start: number, end: number): number {
    const isPlain = kind === NUMBER || this.scale === undefined;
    return isPlain ? scanNumber(bytes, start, end, kind === NUMBER ? POINT : this.mark) : Number.NaN;
  }

  private accept(batch: Batch, row: number, value: number): void {
    batch.value[row] = value;
    if (this.missingNumbers.length > 0 && this.missingNumbers.includes(value)) batch.reject(row, 'value_missing');
  }

  private readText(batch: Batch, row: number, start: number, end: number): void {
    const { bytes } = batch.data;
    const measured = this.scanWithUnit(bytes, start, end);
    if (!Number.isNaN(measured)) {
      this.accept(batch, row, measured);
      return;
    }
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

  /** A plain number that the unit follows as it was given, read without making a string; else NaN. */
  private scanWithUnit(bytes: Buffer, start: number, end: number): number {
    const { unitBytes } = this;
    const stop = end - unitBytes.length;
    if (stop === end || stop <= start || this.missingTexts.size > 0) return Number.NaN;
    for (let at = stop; at < end; at++) if (bytes[at] !== unitBytes[at - stop]) return Number.NaN;
    return scanNumber(bytes, start, bytes[stop - 1] === SPACE ? stop - 1 : stop, this.mark);
  }

  private parse(text: string): number {
    if (this.scale !== undefined) {
      const isBase64 = text.length <= MAX_BASE64_BYTES && BASE64.test(text);
      return isBase64 ? unscale(Buffer.from(text, 'base64'), this.scale) : Number.NaN;
    }
    if (this.unit === undefined) return this.parseNumber(text);
    const { number, unit } = splitUnit(text);
    if (unit !== '' && unit !== this.unit && plainUnit(unit) !== this.unit) return Number.NaN;
    return this.parseNumber(number);
  }

  private parseNumber(text: string): number {
    if (this.decimal) return parseSpelledNumber(text, this.decimal);
    return this.mark === NO_MARK && isUnclearNumber(text) ? Number.NaN : parseClearNumber(text);
  }

  private hintFor(text: string): string | undefined {
    if (text === '') return undefined;
    const { number, unit } = splitKnownUnit(text);
    if (!/^-?\d[\d.,]*$/.test(number)) return undefined;
    if (unit !== '' && plainUnit(unit) !== this.unit) {
      return `The value is in ${unit}, and read.valueUnit (--value-unit) is ${this.unit ?? 'not set'}`;
    }
    return /\d$/.test(number) ? MARK_HINT : undefined;
  }
}

/** Whether a text is an integer that a double would round, such as a long id. */
export const isLongInteger = (text: string): boolean =>
  /^-?\d{16,400}$/.test(text) && !Number.isSafeInteger(Number(text));
