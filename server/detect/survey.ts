import type { Question } from '../../shared/read.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import { parseClearNumber } from '../read/numbers.ts';
import { isDate, isNumber, type Sampled } from '../read/sample.ts';
import { meaningsOf } from '../read/zones.ts';

/** What sample records look like, in the same terms for every format. */
export interface Survey {
  /** The settings that say how records are laid out, such as the format and the delimiter. */
  layout: ReadSettings;
  /** The key and the time, where the format itself says which they are. They count as given. */
  implied?: ReadSettings;
  fields: SampledField[];
  /** How many records could be read. */
  records: number;
  /** Whether some records look like readings in another format. */
  hasMixedFormats?: boolean;
  notes: string[];
  /** About the layout. */
  questions?: Question[];
  /** Fields that stand beside an array of readings, or describe it. They can be a key or a time, but not the value. */
  besideArrays?: SampledField[];
  /** Numbers inside arrays that are not being read, by paths that choose their array. They are among `fields`. */
  inArrays?: SampledField[];
  /** Why no value may be guessed: arrays may hold the readings. `bare` is one that cannot be read. */
  arrayDoubt?: { cause: string; isRare: boolean; bare?: { isSeries: boolean; refusal: Question } };
  /** The field that a user means, however it was spelled. */
  find(field: Field): SampledField | undefined;
}

/** Enough values to tell what a field holds. */
const VALUES_TO_TEST = 60;
const EPOCH_SECONDS = { from: Date.UTC(1995, 0) / 1000, to: Date.UTC(2070, 0) / 1000 };

const MISSING_MARKER =
  /^(?:[-?.]*|#.*|n\/?a|nan|null|nil|none|undefined|err(?:or)?|off|missing|unknown|[-+]?inf(?:inity)?)$/i;
const TIME_NAME = /(?:^| )(?:t|ts|time|timestamp|date|datetime|epoch|at|when|datum|zeit|fecha)(?: (?:utc|[mun]?s))?$/;
const ID_NAME =
  /(?:^| )(?:id|key|no|nr|serial(?: number)?|imei|seq|sequence|index|offset|partition|version|year|month|day|hour)$|^(?:yy|yyyy|dd|hh|minute|second)$/;
/** A date as one number, `yyyyMMdd` or `yyyyMMddHHmm`, which is of no epoch time's size. */
const STAMP = /^(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d(?:[0-2]\d[0-5]\d)?$/;
/** A zone at the end of a name: `Date Time, GMT-04:00`, `Time (CET)` or `time [Europe/Berlin]`. */
const ZONE_IN_NAME =
  /[\s,_([]+((?:GMT|UTC) ?(?:[-+]\d\d?(?::?\d\d)?)?|[A-Z]{1,3}[SDE]T|MES?Z|[A-Z][a-z]+\/[A-Z][\w/]+)[)\]]?$/;

/** Whether the text is what people write for a missing reading. */
export const isMissingMarker = (value: Sampled): boolean => typeof value === 'string' && MISSING_MARKER.test(value);

export function isEpoch(value: Sampled): boolean {
  const number = typeof value === 'number' ? value : parseClearNumber(value);
  return [1, 1e3, 1e6, 1e9].some((unit) => number > EPOCH_SECONDS.from * unit && number < EPOCH_SECONDS.to * unit);
}

/** The last part of a name as lower-case words, without a unit in brackets: `data.sensorId` is `sensor id`. */
const wordsOf = (name: string): string =>
  name
    .replace(/^#\s*(?=\p{L})|^<(?=.+>$)|(?<=^<.+)>$/gu, '')
    .replace(/\s*[([].*[)\]]\s*$/, '')
    .replace(/^.*\.(?=.)/, '')
    .replace(/(?<=[a-z])(?=[A-Z])|[\s_@-]+/g, ' ')
    .trim()
    .toLowerCase();

/** At most `count` items, taken evenly from the first to the last. */
export function takeEvenly<T>(items: readonly T[], count: number): T[] {
  const step = Math.max(1, (items.length - 1) / (count - 1));
  return Array.from({ length: Math.min(count, items.length) }, (_, index) => items[Math.round(index * step)]!);
}

/** One field, and what its sample values show it to be. */
export class SampledField {
  /** Without blanks and markers of a missing value. */
  readonly values: Sampled[];
  /** How many records have the field, with or without a value. */
  readonly occurrences: number;
  readonly words: string;
  readonly zoneInName: string | undefined;
  readonly isNumber: boolean;
  readonly isTime: boolean;
  readonly hasTimeName: boolean;
  readonly hasIdName: boolean;
  private readonly tested: Sampled[];

  constructor(
    readonly field: Field,
    /** Empty for a column without a name. */
    readonly name: string,
    /** One for each record that has the field. */
    readonly cells: Sampled[],
    /** Part of an envelope, or a data frame's index: it can be chosen, but is never guessed. */
    readonly isMetadata = false,
  ) {
    this.values = cells.filter((value) => !isMissingMarker(value));
    this.occurrences = cells.length;
    this.tested = takeEvenly(this.values, VALUES_TO_TEST);
    const [suffix = '', zone = ''] = ZONE_IN_NAME.exec(name) ?? [];
    this.zoneInName = /^(?:GMT|UTC)|\//.test(zone) || meaningsOf(zone).length > 0 ? zone : undefined;
    const bare = wordsOf(name.slice(0, name.length - suffix.length));
    this.words = this.zoneInName && TIME_NAME.test(bare) ? bare : wordsOf(name);
    this.hasTimeName = TIME_NAME.test(this.words);
    this.hasIdName = ID_NAME.test(this.words);
    this.isNumber = this.isMostly(isNumber);
    // Epoch-sized numbers are times, while `response_time` with small numbers is a measurement.
    const isCounted = this.isNumber && /^(?:t|ts|time|timestamp|date|datetime|epoch)$/.test(this.words);
    const isStamp =
      (this.hasTimeName || this.words === 'yyyymmdd') && this.isMostly((value) => STAMP.test(String(value)));
    this.isTime =
      isCounted || isStamp || (this.isNumber ? !this.hasIdName && this.isMostly(isEpoch) : this.isMostly(isDate));
  }

  get label(): string {
    return this.name || `column ${this.field}`;
  }

  get isMeasurement(): boolean {
    return this.isNumber && !this.isTime && !this.hasIdName && !this.isMetadata;
  }

  /** A value of the field's usual kind, and not a unit from a row under the header. */
  get example(): string {
    return String(this.values.find((value) => this.isUsual(value)) ?? '');
  }

  get isConstant(): boolean {
    return this.values.every((value) => value === this.values[0]);
  }

  isUsual(value: Sampled): boolean {
    return this.isNumber ? isNumber(value) : !this.isTime || isDate(value);
  }

  isMostly(test: (value: Sampled) => boolean): boolean {
    return this.tested.length > 0 && this.tested.filter(test).length * 2 >= this.tested.length;
  }
}

export const textsOf = ({ values }: SampledField) => values.filter((value) => typeof value === 'string');
