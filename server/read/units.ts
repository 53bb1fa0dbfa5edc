// Units that are written with a number, as in `35.5 °C` or `$12`.

/** Only known units make text a number, since `12 Main` and `14 Mar` are not readings. */
const PREFIXED = '[pnμumcdhkMG]?(?:m|g|s|A|V|W|J|N|l|L|Pa|Hz|Wh|Ah|VA|var|bar|Ω|S|Sv|mol|lx)';
const OTHERS =
  '°[CFK]?|(?:deg|degrees)[CF]?|[Cc]elsius|[Ff]ahrenheit|Cel|[CFKht]|%(?:RH|rh|rH)?|‰|pp[mb]|dB[Am]?|dB\\(A\\)|psi|atm|' +
  'inHg|mmHg|rpm|bpm|mph|kph|kn|kts?|ft|in|mi|lbs?|oz|gal|min|sec|lux|NTU|[kKMGT]i?B|[kMG]?bps|USD|EUR|GBP';
const TERM = `(?:${PREFIXED}|${OTHERS})[23]?`;
const KNOWN_UNIT = new RegExp(`^(?:${TERM}(?:[/·]${TERM}){0,2}|\\p{Sc})$`, 'u');

const MAX_QUANTITY_LENGTH = 100;
const UNIT_AFTER = /^(.*?[\d.])(\s*)((?![eE][-+]?\d)[\p{L}\p{Sc}°℃℉%‰％].*)$/u;
const UNIT_IN_BRACKETS = /^(\(.*\d)\s?([\p{Sc}%])\)$/u;
const CURRENCY_BEFORE = /^([-+−(]?)(\p{Sc})\s?(.*)$/u;

/** A unit without what writers vary, so that `℃`, `º C` and `°C` are the same. */
export const plainUnit = (unit: string): string => unit.replace(/[º˚]/g, '°').normalize('NFKC').replace(/\s/g, '');

interface Quantity {
  number: string;
  /** Empty if there is none. */
  unit: string;
  isSpaced?: boolean;
}

/** Splits text into what may be a number and what may be its unit. */
export function splitUnit(text: string): Quantity {
  if (text.length > MAX_QUANTITY_LENGTH) return { number: text, unit: '' };
  const [, sign, currency, amount] = CURRENCY_BEFORE.exec(text) ?? [];
  if (currency) return { number: `${sign}${amount}`, unit: currency };
  const [, opened, symbol] = UNIT_IN_BRACKETS.exec(text) ?? [];
  if (symbol) return { number: `${opened})`, unit: symbol };
  const [, number = text, space, unit = ''] = UNIT_AFTER.exec(text) ?? [];
  return { number, unit, isSpaced: Boolean(space) };
}

/** As `splitUnit`, where the text alone shows that it has a unit. */
export function splitKnownUnit(text: string): Quantity {
  const quantity = splitUnit(text.trim());
  const { number, unit, isSpaced } = quantity;
  if (unit === '') return quantity;
  // `2A` and `10m` are more often names, of a room or a column, than `35C` and `0.5A` are.
  const isName = !isSpaced && /^[a-z]$/i.test(unit) && !/[.,]|\d\d[CFVW]$/.test(number + unit);
  return !isName && KNOWN_UNIT.test(plainUnit(unit)) ? quantity : { number: text, unit: '' };
}
