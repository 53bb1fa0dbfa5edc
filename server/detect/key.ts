// Which fields are the key. A key repeats, and tells apart rows with the same time.

import type { Question } from '../../shared/read.ts';
import { KAFKA_KEY, MAX_JOINED_FIELDS } from '../../shared/read-defaults.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { ABSENT, type Batch } from '../model/batch.ts';
import { isWhole } from '../read/sample.ts';
import { distinctCount, instantsOf, joined, textsByRow } from './columns.ts';
import type { Findings } from './findings.ts';
import { isApartFrom, KEY_NAMES, rankIn, timeByPlace } from './roles.ts';
import { isOneSteadySeries, Rounds } from './rounds.ts';
import { isMissingMarker, type SampledField } from './survey.ts';

/** So few readings cannot show what repeats. */
const FIRST_READINGS = 2;
/** In this many, a key would have come round again, unless there are very many keys. */
const ENOUGH_READINGS = 10;
/** The share of rows that may be duplicates, as after a retry, without meaning anything. */
const STRAY_SHARE = 0.1;
const MAX_BYTES = 512 << 10;
const MAX_CANDIDATES = 24;

/** Names and values of fields that describe a reading, and change within one series. */
const STATE_NAME =
  /(?:^| )(?:status|state|quality|qc|qa|flags?|units?|uom|alarm|severity|comments?|notes?|remarks?)(?: code)?$/;
const STATE_VALUE =
  /^(?:true|false|yes|no|ok|good|bad|uncertain|suspect|(?:in)?valid|warn(?:ing)?|alarm|fault|°[CF]|deg ?[CF]|%)$/i;
const MESSAGE_ID_NAME = /^(?:(?:message|msg|event|request|trace|correlation|record|row) (?:id|key)|uuid|guid)$/;
/** These count the samples of one series, which may come in bursts. */
const COUNTER_NAME = /(?:^| )(?:seq|sequence|sample|count|counter|offset)(?: (?:no|nr|index))?$/;
/** Names that say what is measured, or where on a device. */
const SERIES_NAME = /^(?:metric|measure(?:ment)?|parameter|variable|quantity|channel|field|tag|node|sensor)(?: name)?$/;

const repeats = (texts: string[]) => texts.length - distinctCount(texts) > texts.length * STRAY_SHARE;
/** How many rows the columns do not tell from an earlier row. */
const clashesIn = (columns: string[][]) => columns[0]!.length - distinctCount(joined(columns, '\n'));

const isState = (field: SampledField) =>
  STATE_NAME.test(field.words) || field.isMostly((value) => STATE_VALUE.test(String(value)));
/** Some archives end the header and each row with one word. */
const isRowMark = (field: SampledField) => field.isConstant && field.values[0] === field.name;
const isWholeNumber = (field: SampledField) => field.values.every((value) => /^\d+$/.test(String(value)));
const isNamed = (field: SampledField) => Number.isFinite(rankIn(KEY_NAMES, field));

function kafkaKeysOf({ messages, data }: Batch): string[] {
  const keys = Array.from({ length: messages.length }, (_, at) =>
    messages.keyStart[at] === ABSENT ? [] : data.bytes.toString('latin1', messages.keyStart[at], messages.keyEnd[at]),
  ).flat();
  return keys.length * 2 > messages.length ? keys : [];
}

class KeyEvidence {
  /** Fields that are neither the value, nor a time, nor a measurement. */
  private readonly free: SampledField[];
  private readonly columns = new Map<SampledField, string[]>();
  private readonly timeFields: SampledField[];
  private readonly readings: number;

  constructor(private readonly findings: Findings) {
    const { survey, taken, value } = findings;
    const mayBeKey = (field: SampledField) =>
      isNamed(field) || (!field.isTime && (!field.isNumber || field.hasIdName || SERIES_NAME.test(field.words)));
    const free = survey.fields.filter((field) => !taken.has(field) && !field.isMetadata && field.values.length > 0);
    this.free = free.filter(mayBeKey);
    this.timeFields = survey.fields.filter((field) => taken.has(field) && field !== value);
    this.readings = survey.records;
  }

  guess(): ReadSettings['key'] {
    const { survey, taken, sample } = this.findings;
    const [first] = survey.fields;
    const named = this.namedKey();
    if (!named && timeByPlace(survey.fields) && !taken.has(first)) return first!.field;
    const fields = this.tellingApart(named ? [named] : []);
    if (named) {
      this.askIfTextVaries(fields);
      this.askIfNumberVaries(fields);
    }
    if (fields.length > 1) return fields.map(({ field }) => field);
    const single = fields[0] ?? this.unprovenKey();
    if (single) return single.field;

    const kafkaKeys = kafkaKeysOf(sample);
    if (kafkaKeys.length > 0 && (kafkaKeys.length < ENOUGH_READINGS || repeats(kafkaKeys))) return KAFKA_KEY;
    this.ask(kafkaKeys[0]);
    return null;
  }

  /** Empty without a time. */
  private get times(): string[][] {
    return this.timeFields.map((field) => this.textsOf(field));
  }

  private textsOf(field: SampledField): string[] {
    if (!this.columns.has(field)) this.columns.set(field, textsByRow(this.findings, field, MAX_BYTES));
    return this.columns.get(field)!;
  }

  private repeats(field: SampledField): boolean {
    return repeats(this.textsOf(field).filter(Boolean));
  }

  /** Values that repeat beat those that do not, text beats numbers, and then a field beside the value wins. */
  private namedKey(): SampledField | undefined {
    const named = this.free.filter(isNamed).slice(0, MAX_CANDIDATES);
    const cost = (field: SampledField) =>
      rankIn(KEY_NAMES, field) +
      (this.repeats(field) ? 0 : 0.5) +
      +field.isNumber / 4 +
      +isApartFrom(this.findings.value, field) / 8;
    const keys = named.filter((field) => !this.isMessageId(field)).sort((a, b) => cost(a) - cost(b));
    // CloudEvents have an id for the message, and a source for what sent it.
    const source = this.free.find(({ name }) => name === 'source');
    return keys[0] ?? (named.length > 0 ? source : undefined);
  }

  /** Whether a field with a key's name is new in each row. A name such as `device` is never a message's. */
  private isMessageId(field: SampledField): boolean {
    if (this.repeats(field) || rankIn(KEY_NAMES, field) === 0) return false;
    if (MESSAGE_ID_NAME.test(field.words) || this.readings >= ENOUGH_READINGS) return !this.isOneRound(field);
    const has = (pattern: RegExp) => this.findings.survey.fields.some(({ name }) => pattern.test(name));
    if (field.name === 'id' && has(/^source$/) && has(/^(?:specversion$|data\.)/)) return true;
    const hasRival = this.free.some((other) => (isNamed(other) || other.name === 'source') && this.repeats(other));
    return this.readings > FIRST_READINGS && hasRival && !this.isOneRound(field);
  }

  /** Whether the sample is one reading from each of many things: all have the same time, and differ in this field. */
  private isOneRound(field: SampledField): boolean {
    const isAtOnce =
      this.times.length > 0 && this.readings > 1 && this.times.every((texts) => distinctCount(texts) === 1);
    return isAtOnce && !MESSAGE_ID_NAME.test(field.words);
  }

  private get candidates(): SampledField[] {
    const isOther = (field: SampledField) =>
      !isState(field) && !isRowMark(field) && !field.hasTimeName && !MESSAGE_ID_NAME.test(field.words);
    return this.free.filter(isOther).slice(0, MAX_CANDIDATES);
  }

  /** Adds the fields that it takes to tell apart rows with the same time. Adds none if they do not suffice. */
  private tellingApart(known: SampledField[]): SampledField[] {
    if (this.candidates.every((field) => known.includes(field)) || this.times.length === 0) return known;
    const clashesBy = (fields: SampledField[]) =>
      clashesIn([...this.times, ...fields.map((each) => this.textsOf(each))]);
    const clashes = clashesBy(known);
    if (clashes <= this.times[0]!.length * STRAY_SHARE) return known;

    const isFirstRound = (field: SampledField) =>
      SERIES_NAME.test(field.words) ||
      (!field.isNumber && !isNamed(field) && this.times.every((t) => distinctCount(t) === 1));
    const usable = this.candidates.filter((field) => this.repeats(field) || isFirstRound(field));
    const added: SampledField[] = [];
    for (let left = clashes; left > clashes * STRAY_SHARE; ) {
      // Of fields that do equally well, the one with the fewest values is the least likely to do so by chance.
      const [best] = usable
        .map((field) => ({
          field,
          left: clashesBy([...known, ...added, field]),
          count: distinctCount(this.textsOf(field)),
        }))
        .sort((a, b) => a.left - b.left || a.count - b.count || +a.field.isNumber - +b.field.isNumber);
      if (!best || best.left === left || known.length + added.length === MAX_JOINED_FIELDS) return known;
      added.push(best.field);
      left = best.left;
    }
    return [...known, ...usable.filter((field) => added.includes(field))];
  }

  /** Whether a field has several values under one key. */
  private variesWithin(key: SampledField[], field: SampledField): boolean {
    if (field.isConstant || key.includes(field) || !repeats(field.values.map(String))) return false;
    const fields = [field, ...key];
    // The surveyed cells line up if every record has them, which saves reading the sample again.
    const isInEach = fields.every(({ occurrences }) => occurrences === this.readings);
    const [texts = [], ...parts] = fields.map((each) => (isInEach ? each.cells.map(String) : this.textsOf(each)));
    const keys = joined(parts, '\n');
    if (keys.length !== texts.length) return false;
    const filled = (column: string[]) => column.filter((_, row) => !isMissingMarker(texts[row]!));
    return distinctCount(filled(joined([keys, texts], '\n'))) > distinctCount(filled(keys));
  }

  /** Series whose times differ never clash, so a field that names the series looks like one that merely changes. */
  private askIfTextVaries(key: SampledField[]): void {
    const mayBeInKey = (field: SampledField) => !field.isNumber || isNamed(field) || SERIES_NAME.test(field.words);
    const others = this.candidates.filter(
      (field) => mayBeInKey(field) && this.variesWithin(key, field) && !this.onlyDescribes(key, field),
    );
    if (others.length === 0 || key.length === MAX_JOINED_FIELDS) return;
    const finest = [...key];
    for (const field of others)
      if (finest.length < MAX_JOINED_FIELDS && this.variesWithin(finest, field)) finest.push(field);
    this.askToAdd(key, others, finest);
  }

  /** Whether each key's readings keep one beat whatever a field says, and its name is not that of a series. */
  private onlyDescribes(key: SampledField[], field: SampledField): boolean {
    if (isNamed(field) || SERIES_NAME.test(field.words) || this.times.length === 0) return false;
    if (this.readings < ENOUGH_READINGS) return false;
    const keys = joined(
      key.map((each) => this.textsOf(each)),
      '\n',
    );
    return isOneSteadySeries(keys, instantsOf(joined(this.times, ' '), this.findings.read), this.textsOf(field));
  }

  /** Offers the key with each of the others, and `finest` if that has several of them. */
  private askToAdd(key: SampledField[], others: SampledField[], finest: SampledField[]): void {
    const keys = [...(finest.length > key.length + 1 ? [finest] : []), ...others.map((field) => [...key, field]), key];
    const choices = keys.map((fields) => ({
      read: { key: fields.length > 1 ? fields.map(({ field }) => field) : fields[0]!.field },
      example: fields.map(({ example }) => example).join('/'),
    }));
    const labels = (fields: SampledField[], separator: string) => fields.map(({ label }) => label).join(separator);
    const cause = `Readings with the same ${labels(key, '/')} differ in ${labels(others, ' and ')}, so they may be several series.`;
    this.findings.questions.push({ code: 'key_incomplete', about: 'key', cause, choices });
  }

  /** Fields of whole numbers that tell apart the rows which share a key and a time, as the number of a rack may. */
  private distinguishingNumbers(key: SampledField[]): SampledField[] {
    const { survey, taken } = this.findings;
    const isLabel = (field: SampledField) => field.isMeasurement && !field.isConstant && isWholeNumber(field);
    const numbers = survey.fields.filter((field) => !taken.has(field) && !this.free.includes(field) && isLabel(field));
    if (numbers.length === 0 || this.timeFields.length === 0) return [];
    const known = [...this.times, ...key.map((field) => this.textsOf(field))];
    const clashes = clashesIn(known);
    if (clashes <= known[0]!.length * STRAY_SHARE) return [];
    // A measurement tells rows apart too, but has many more values than there are rows at one time.
    const mostValues = (2 * known[0]!.length) / distinctCount(joined(this.times, '\n'));
    return numbers.slice(0, MAX_CANDIDATES).filter((field) => {
      const texts = this.textsOf(field);
      return (
        repeats(texts) && distinctCount(texts) <= mostValues && clashesIn([...known, texts]) <= clashes * STRAY_SHARE
      );
    });
  }

  /** Fields whose values take turns under one key, as the index of a GPU does. Ids come before measurements. */
  private takingTurns(key: SampledField[]): SampledField[] {
    const { survey, taken, read } = this.findings;
    const mayLabel = (field: SampledField) =>
      !(
        taken.has(field) ||
        field.isConstant ||
        field.hasTimeName ||
        isState(field) ||
        COUNTER_NAME.test(field.words)
      ) &&
      (field.isNumber ? isWholeNumber(field) && !field.isMetadata : this.free.includes(field)) &&
      repeats(field.values.map(String));
    const labels = survey.fields.filter(mayLabel).slice(0, MAX_CANDIDATES);
    if (labels.length === 0 || this.timeFields.length === 0) return [];
    const rounds = new Rounds(instantsOf(joined(this.times, ' '), read));
    if (!rounds.mayExist) return [];
    return labels
      .filter((field) => rounds.areTakenBy(this.textsOf(field)) && (key.length === 0 || this.variesWithin(key, field)))
      .sort((a, b) => +a.isMeasurement - +b.isMeasurement);
  }

  /** Fields that may tell apart several series under one key, although nothing proves that they do. */
  private possibleKeyFields(key: SampledField[]): SampledField[] {
    return [...new Set([...this.takingTurns(key), ...this.distinguishingNumbers(key)])];
  }

  /** A number without a key's name may as well be a measurement, so it is never guessed. */
  private askIfNumberVaries(key: SampledField[]): void {
    const isAsked = this.findings.questions.some(({ about }) => about === 'key');
    const numbers = isAsked || key.length === MAX_JOINED_FIELDS ? [] : this.possibleKeyFields(key);
    if (numbers.length > 0) this.askToAdd(key, numbers, []);
  }

  /** The first field of text, where the sample is too small to prove one, or has no times to prove it by. */
  private unprovenKey(): SampledField | undefined {
    const { fields } = this.findings.survey;
    const texts = this.candidates.filter((field) => !field.isNumber);
    const isFew = this.readings < ENOUGH_READINGS;
    const isByPlace = (field: SampledField) =>
      field === fields[0] && field.name === '' && (fields.length <= 3 || isFew || this.repeats(field));
    if (this.readings <= FIRST_READINGS) return texts.find((field) => !isNamed(field));
    if (this.times.length > 0) return texts.find(isByPlace);
    return texts.find((field) => isByPlace(field) || this.repeats(field) || (isFew && !isNamed(field)));
  }

  /** Asks if some field may be a key that the sample does not prove. */
  private ask(kafkaKey: string | undefined): void {
    const { sample, questions } = this.findings;
    const clash = this.times.length > 0 && repeats(joined(this.times, ' '));
    const mayBeKey = (field: SampledField) => {
      const texts = this.textsOf(field);
      if (isState(field)) return clash && clashesIn([...this.times, texts]) <= texts.length * STRAY_SHARE;
      if (field.hasTimeName || MESSAGE_ID_NAME.test(field.words) || (field.isNumber && !isNamed(field))) return false;
      // More of a topic may bring the first value again.
      return distinctCount(texts) > 1 && (this.repeats(field) || (isNamed(field) && !isWhole(sample)));
    };
    const fields = new Set([...this.free.slice(0, MAX_CANDIDATES).filter(mayBeKey), ...this.possibleKeyFields([])]);
    const choices: Question['choices'] = [...fields].map(({ field, example }) => ({ read: { key: field }, example }));
    if (kafkaKey !== undefined) choices.push({ read: { key: KAFKA_KEY }, example: kafkaKey });
    if (choices.length === 0) return;
    const cause = 'No field is shown to tell one series from another, so all readings are taken as one series.';
    questions.push({ code: 'key_unproven', about: 'key', cause, choices: [...choices, { read: { key: null } }] });
  }
}

export function chooseKey(findings: Findings): void {
  const { given, read } = findings;
  if (given.key === null || given.key === KAFKA_KEY) return;
  if (given.key === undefined) {
    read.key = new KeyEvidence(findings).guess();
    return;
  }
  const fields = [given.key].flat().map((field) => findings.resolve('key', field)[0]);
  read.key = fields.length > 1 ? fields : fields[0];
}
