// How the chosen time is written: its format, the order of its date, its unit and its zone.

import type { Question } from '../../shared/read.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { HOUR_MS } from '../../shared/time-units.ts';
import { parseClearNumber } from '../read/numbers.ts';
import { isWhole } from '../read/sample.ts';
import { spellingOf } from '../read/spelled-times.ts';
import { isZoneName, meaningsOf, offsetsIn } from '../read/zones.ts';
import { instantsOf, joined, textsByRow } from './columns.ts';
import { dateOrdersOf } from './date-order.ts';
import type { Findings } from './findings.ts';
import { isMissingMarker, type SampledField, takeEvenly } from './survey.ts';

const TIMES_TO_TEST = 200;
const QUOTED_LENGTH = 60;

/** Formats of loggers and archives that start with the year, so that what fits one can mean nothing else. */
const TEXT_FORMATS = [
  'yyyyMMdd:HHmm',
  'yyyyMMdd HHmm',
  'yyyyMMdd-HHmm',
  'yyyyMMdd_HHmm',
  'yyyyMMdd-HHmmss',
  "yyyyMMdd'T'HHmm",
  'yyyy-MM-dd HH',
  "yyyy-MM-dd'T'HH",
  'yyyy-MM-dd_HH-mm-ss',
  'yyyy:MM:dd HH:mm:ss',
  'yyyy-ooo',
  "kkkk-'W'WW",
];

/** Spreadsheets count days from 1900, which puts the years 1982 to 2064 here. */
const EXCEL_DAYS = { from: 30_000, to: 60_000 };

const FOUR_DIGIT_YEAR = /^(?:1[5-9]|2[01])\d\d$/;

export const isYear = (field: SampledField): boolean =>
  /^(?:year|yr|yy|yyyy|jahr)$/.test(field.words) && field.isMostly((text) => /^(?:\d\d){1,2}$/.test(String(text)));

/** The tokens of a clock without colons, such as 930 or 093000. Its longest text shows whether it has seconds. */
export function clockDigitsOf(field: SampledField): string | undefined {
  if (!/^(?:time|zeit|uhrzeit|hhmm(?:ss)?)$/.test(field.words)) return undefined;
  if (!field.isMostly((text) => /^\d{3,6}$/.test(String(text)))) return undefined;
  const texts = field.values.map(String);
  const width = texts.some((text) => text.length > 4) ? 6 : 4;
  const isClock = (text: string) => /^(?:[01]\d|2[0-4])(?:[0-5]\d){1,2}$/.test(text.padStart(width, '0'));
  return texts.every(isClock) ? (width === 6 ? 'Hmmss' : 'Hmm') : undefined;
}

/** Steps of 100 ns since the year 1 in .NET, or since 1601 in Windows. As nanoseconds, they would lie before 1991. */
const isTicks = (text: string) => /^(?:6[34]\d{16}|1[23]\d{16})$/.test(text);

/** A zone that is always this far ahead of UTC. */
function fixedZone(hours: number): string | undefined {
  if (hours === 0) return 'UTC';
  // The sign of these names is the reverse of the usual one.
  const whole = `Etc/GMT${hours < 0 ? '+' : '-'}${Math.abs(hours)}`;
  if (isZoneName(whole)) return whole;
  const isFixed = (zone: string) => offsetsIn(zone, 2024).every((offset) => offset === hours * HOUR_MS);
  return Intl.supportedValuesOf('timeZone').find(isFixed);
}

/** The chosen time's texts, and the settings that are found for them. */
class SampledTime {
  private readonly read: ReadSettings;
  private readonly field: SampledField;
  private readonly label: string;
  private readonly texts: string[];
  private readonly tested: string[];

  constructor(
    private readonly findings: Findings,
    private readonly fields: SampledField[],
  ) {
    this.read = findings.read;
    this.field = fields[0]!;
    this.label = fields.map(({ label }) => label).join(' + ');
    // Only dates have an order that a rare row may show.
    const isNumber = fields.length === 1 && this.field.isNumber;
    const columns = fields.map((field) => (isNumber ? field.cells.map(String) : textsByRow(findings, field)));
    const texts = joined(columns, ' ').filter((_, row) => !isMissingMarker(columns[0]![row]!));
    this.texts = texts.map((text) => text.trim());
    this.tested = takeEvenly(this.texts, TIMES_TO_TEST);
  }

  settle(): void {
    const { read, findings } = this;
    if (this.texts.length === 0) return;
    if (!read.timeFormat && !read.timeUnit) this.findFormat();
    const ofNumbers = read.timeFormat || read.timeUnit ? undefined : this.findUnit();
    const ofZone = read.zone ? undefined : this.findZoneInName();
    const ofOrder = read.timeFormat || read.dateOrder ? undefined : this.findDateOrder();
    const question = ofNumbers ?? ofOrder ?? ofZone ?? this.findUnread();
    if (read.zone ? read.zone !== 'UTC' && !read.zone.startsWith('Etc/') : this.namesZones())
      read.repeatedHour ??= 'ordered';
    if (!question) return;

    // Until there is an answer, no time may be read that one of the answers would read otherwise.
    const instants = this.instantsBy({});
    const differs = ({ read: choice }: Question['choices'][number]) =>
      choice.time === null ||
      this.instantsBy(choice).some((instant, at) => !Number.isNaN(instants[at]) && instant !== instants[at]);
    const isUnsafe = ofZone !== undefined || question.choices.some(differs);
    const isUseless = question.code === 'time_unreadable' && findings.given.time === undefined;
    if (isUnsafe || isUseless) read.time = null;
    if (question.choices.length === 0) question.choices.push({ read: { time: null } });
    findings.questions.push(question);
  }

  private instantsBy(settings: ReadSettings, texts = this.tested): number[] {
    return instantsOf(texts, { ...this.read, ...settings });
  }

  private shareReadBy(settings: ReadSettings): number {
    return this.instantsBy(settings).filter(Number.isFinite).length / this.tested.length;
  }

  /** Asks about one of the times. Each choice shows the instant that it makes of it. */
  private ask(code: string, text: string, doubt: string, choices: ReadSettings[]): Question {
    const exampleOf = (read: ReadSettings) =>
      new Date(this.instantsBy(read, [text])[0]!).toJSON()?.replace('.000Z', 'Z');
    return {
      code,
      about: 'time',
      cause: `"${text.slice(0, QUOTED_LENGTH)}" in ${this.label} ${doubt}.`,
      choices: choices.map((read) => (read.time === null ? { read } : { read, example: exampleOf(read) })),
    };
  }

  private findFormat(): void {
    const { field, read } = this;
    if (field.isNumber && this.fields.length === 1) {
      const hasYears = field.isMostly((text) => FOUR_DIGIT_YEAR.test(String(text)));
      if (hasYears && (isYear(field) || field.words === 'date')) read.timeFormat = 'yyyy';
      // As epoch times, these would lie in the 1970s and the 2030s.
      else if (this.tested.every((text) => /^(?:19|20)\d{4}(?:\d{4}|\d{6})?$/.test(text))) {
        const formats = field.words.includes('date') ? ['yyyyMM'] : [];
        if (new Set(this.tested).size > 1) formats.push('yyyyMMddHH', 'yyyyMMddHHmm');
        const timeFormat = formats.find(
          (format) => format.length === this.tested[0]!.length && this.shareReadBy({ timeFormat: format }) === 1,
        );
        if (timeFormat) read.timeFormat = timeFormat;
      }
    } else {
      const clock = this.fields.length === 2 && clockDigitsOf(this.fields[1]!);
      const share = this.shareReadBy({});
      if (clock ? share === 1 : share > 0) return;
      // A few long texts among short ones may be garbage, and would turn the others' hours into minutes.
      if (clock === 'Hmmss' && !this.fields[1]!.isMostly((text) => String(text).length > 4)) return;
      const formats = clock ? [`yyyyMMdd ${clock}`, `yyyy-MM-dd ${clock}`] : TEXT_FORMATS;
      const timeFormat = formats.find((format) => this.shareReadBy({ timeFormat: format }) > 0.5);
      if (timeFormat) read.timeFormat = timeFormat;
    }
  }

  private findUnit(): Question | undefined {
    const { field, texts } = this;
    if (!field.isNumber || this.fields.length > 1) return undefined;
    if (new Set(texts).size > 2 && texts.every((text) => FOUR_DIGIT_YEAR.test(text)) && field.name !== '') {
      const choices: ReadSettings[] = [{ timeFormat: 'yyyy' }, { timeUnit: 's' }];
      return this.ask('time_unit', texts[0]!, 'could be a year or a count of seconds', choices);
    }
    if (this.tested.every(isTicks)) {
      const doubt = 'looks like ticks of .NET or Windows, which cannot be read. Write them as ISO 8601 or epoch times';
      return this.ask('time_unit', texts[0]!, doubt, [{ time: null }, { timeUnit: 'ns' }]);
    }
    const isDayCount = (value: unknown) => {
      const days = parseClearNumber(String(value));
      return days > EXCEL_DAYS.from && days < EXCEL_DAYS.to;
    };
    if (!field.isMostly(isDayCount)) return undefined;
    if (!/date|timestamp/.test(field.words)) {
      const choices: ReadSettings[] = [{ timeUnit: 'excel' }, { timeUnit: 's' }, { timeUnit: 'ms' }];
      return this.ask('time_unit', texts[0]!, "could be a spreadsheet's date or a count of seconds", choices);
    }
    this.read.timeUnit = 'excel';
    return undefined;
  }

  private findDateOrder(): Question | undefined {
    const found = dateOrdersOf(this.texts, isWhole(this.findings.sample));
    if (!found) return undefined;
    const { orders, example } = found;
    if (orders.length === 1) {
      this.read.dateOrder = orders[0];
      return undefined;
    }
    const starts = orders.map((order) => ({ dmy: 'the day', mdy: 'the month', ymd: 'the year' })[order]);
    const choices = orders.map((dateOrder) => ({ dateOrder }));
    return this.ask('date_order', example, `could start with ${starts.join(' or ')}`, choices);
  }

  /** Takes the zone from a name such as `Date Time, GMT-04:00`, if the times do not state their own. */
  private findZoneInName(): Question | undefined {
    const [text = ''] = this.tested;
    const name = this.fields.map((field) => field.zoneInName).find(Boolean);
    const [inUtc, elsewhere] = ['UTC', 'Etc/GMT-1'].map((zone) => name && this.instantsBy({ zone }, [text])[0]);
    if (!name || inUtc === elsewhere) return undefined;
    const [stated, sign = '+', hours = 0, minutes = 0] = /^(?:GMT|UTC) ?(?:([-+])(\d\d?):?(\d\d)?)?$/.exec(name) ?? [];
    const offset = Number(`${sign}1`) * (Number(hours) + Number(minutes) / 60);
    const zone = stated ? fixedZone(offset) : isZoneName(name) ? name : undefined;
    if (zone) {
      this.read.zone = zone;
      return undefined;
    }
    // A column that is headed CET may or may not follow summer time.
    const zones = meaningsOf(name).flatMap(([place, ahead]) => [place, fixedZone(ahead) ?? place]);
    const choices = [...new Set(zones)].map((each) => ({ zone: each }));
    return this.ask('time_zone', text, `is in ${name}, which does not say which zone to set`, choices);
  }

  private namesZones(): boolean {
    return this.tested.some((text) => {
      const { zoneName = '', offset } = spellingOf(text);
      return offset === undefined && isZoneName(zoneName);
    });
  }

  private findUnread(): Question | undefined {
    const { tested } = this;
    const instants = this.instantsBy({});
    const unread = tested.filter((_, at) => Number.isNaN(instants[at]));
    const zoned = unread.find((text) => {
      const { zoneName, offset } = spellingOf(text);
      return zoneName !== undefined && offset === undefined && !this.read.timeFormat;
    });
    if (zoned !== undefined) {
      const name = spellingOf(zoned).zoneName!;
      const choices = meaningsOf(name).map(([zone]) => ({ zone }));
      const usable = choices.filter((choice) => Number.isFinite(this.instantsBy(choice, [zoned])[0]));
      if (usable.length > 0) return this.ask('time_zone', zoned, `is in ${name}, which several zones use`, usable);
      if (Number.isFinite(this.instantsBy({ zone: 'UTC' }, [zoned])[0]))
        return this.ask(
          'time_zone',
          zoned,
          `is in ${name}, which is no known zone. Set the zone, or go without times`,
          [],
        );
    }
    if (unread.length * 2 <= tested.length) return undefined;
    const doubt = "cannot be read as a time. Set the time format in Luxon's tokens, or go without times";
    return this.ask('time_unreadable', unread[0]!, doubt, []);
  }
}

/** Completes the settings for the time in these fields, or asks. */
export const findTimeSettings = (findings: Findings, fields: SampledField[]): void =>
  new SampledTime(findings, fields).settle();
