import { ascii } from '../base/ascii.ts';

const { isDigit, isExponent, MINUS, PLUS, POINT, ZERO } = ascii;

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
const ORNAMENTS = /^([-+(]?)\p{Sc}\s?|\s?[\p{Sc}%](?=\)?$)/u;

/** Groups have three digits, or two in the Indian style, where the last still has three. */
const spelling = (mark: string, groupMark: string) =>
  new RegExp(
    `^([-+]?)(\\d*|[1-9]\\d{0,2}(?:[${groupMark}'’\\s]\\d{3})+|[1-9]\\d?(?:,\\d\\d)+,\\d{3}(?!,))(?:[${mark}](\\d*))?(e[-+]?\\d+)?$`,
    'i',
  );
const SPELLINGS = { '.': spelling('.', ','), ',': spelling(',', '.') };

/** A number as people and spreadsheets write it, such as `1.234,5`, `−3`, `$12`, `7-` or `(4.5)`; NaN for anything else. */
export function parseSpelledNumber(text: string, mark: DecimalMark): number {
  if (text.length > MAX_SPELLING_LENGTH) return Number.NaN;
  const bare = text
    .trim()
    .replace(FULL_WIDTH, (wide) => wide.normalize('NFKC'))
    .replace('−', '-')
    .replace(ORNAMENTS, '$1')
    .replace(/^\((.+)\)$|^(.+)-$/, '-$1$2');
  const [, sign, whole = '', fraction = '', exponent = ''] = SPELLINGS[mark].exec(bare) ?? [];
  if (whole === '' && fraction === '') return Number.NaN;
  const number = Number(`${sign}${whole.replace(/\D/g, '')}.${fraction}${exponent}`);
  return Number.isFinite(number) ? number : Number.NaN;
}

/** The marks with which the text is a number. Two marks and two numbers, as for `1,234`, make it ambiguous. */
export function marksOf(text: string): DecimalMark[] {
  return (['.', ','] as const).filter((mark) => !Number.isNaN(parseSpelledNumber(text, mark)));
}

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
