// Reads incidents from a file as people have it: a table in CSV, or a list in JSON.

import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { parse } from 'csv-parse/sync';
import { durationMs } from '../../shared/duration.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { DAY_MS } from '../../shared/time-units.ts';
import { type Incident, incidentsSchema } from '../../shared/tuning.ts';
import { MAX_INCIDENT_NOTE, MAX_INCIDENTS } from '../../shared/tuning-defaults.ts';
import { ByteWriter } from '../base/bytes.ts';
import { messageOf, parseSettings, SidestreamError, tryOr } from '../base/errors.ts';
import { openStreamText } from '../connectors/file/text.ts';
import type { KeyTable } from '../model/key-table.ts';
import type { Plan } from '../model/plan.ts';
import { isTyped } from '../read/csv/header.ts';
import { parseClearNumber } from '../read/numbers.ts';
import { midnightOf, spellingOf } from '../read/spelled-times.ts';
import { TimeReader } from '../read/times.ts';
import { listOf, printable } from './question.ts';
import { DELIMITERS } from './separator.ts';

const MAX_BYTES = 4 << 20;
const ORDERS = ['dmy', 'mdy'] as const;
/** Smaller numbers, such as a spreadsheet's days, are times only in a unit that the source states. */
const LEAST_EPOCH_TIME = 1e8;

/** Each matches the words of a column's name. */
const NAMES = {
  from: /\b(?:from|start(?:s|ed)?(?:time|date)?|beg[aiu]n(?:s|ning)?|opened|created|triggered|since|onset)\b/,
  to: /^to\b|\bto$|\b(?:end(?:s|ed)?(?:time|date)?|stop(?:ped)?|finish(?:ed)?|until|closed|resolved|recovered)\b/,
  time: /^(?:time|timestamp|date|datetime|when|at)$/,
  duration: /^(?:duration|length|lasted)$/,
  key: /^(?:key|device|sensor|machine|host|asset|equipment|symbol)(?: id| name)?$/,
  note: /^(?:notes?|description|comments?|summary|title|text|cause|reason|label|message)$/,
};
const EXAMPLE = 'such as from,to,key,note';

/** One incident's cells by the name of their column, and where to find it in the file. */
interface Entry {
  place: string;
  cells: Map<string, string>;
}

interface IncidentSource {
  plan: Pick<Plan, 'name' | 'traits' | 'shown'>;
  /** Times without a zone are in that of the readings. */
  read: ReadSettings;
  /** Which list of a file that has several. */
  series?: string;
  /** Some of the readings' keys. It is asked only if no column is named like a key. */
  sampleKeys?(): Promise<KeyTable>;
}

const hasRowNumbers = ({ plan, read }: IncidentSource) => read.time == null && plan.traits.topic === undefined;

const refusal = (message: string) => new SidestreamError('usage', 'invalid_incidents', printable(message));

const wordsOf = (name: string) =>
  name
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()
    .toLowerCase();

async function textOf(bytes: Buffer): Promise<string> {
  const [text, out] = [openStreamText(Readable.from([bytes]), undefined), new ByteWriter()];
  await text.append(out, 0, MAX_BYTES + 1);
  text.close();
  if (out.size > MAX_BYTES)
    throw refusal(`The file is over ${MAX_BYTES >> 20} MB. Is it the readings, not the incidents?`);
  return new TextDecoder().decode(out.written());
}

/** A row may also begin with the number of a ticket, such as #12. */
const isComment = (cells: string[]) => cells[0]!.startsWith('#') && !cells.slice(1).some(isTyped);

function csvEntries(text: string): Entry[] {
  const rowsBy = (delimiter: string) => {
    const options = { delimiter, record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true };
    const rows = parse(text, { ...options, info: true, skip_records_with_empty_values: true, to: MAX_INCIDENTS * 4 });
    return (rows as unknown as { record: string[]; info: { lines: number } }[])
      .map(({ record, info }) => ({
        line: info.lines,
        cells: record.map((cell) => cell.trim().replace(/^"(.*)"$/s, '$1')),
      }))
      .filter(({ cells }) => cells.some(Boolean));
  };
  const hasTime = ({ cells }: { cells: string[] }) => cells.length > 1 && cells.some(isTyped);
  const isHeader = ({ cells }: { cells: string[] }) => cells.filter(Boolean).length > 1 && !cells.some(isTyped);
  const fitOf = (delimiter: string) =>
    tryOr(() => rowsBy(delimiter).filter((row) => hasTime(row) || isHeader(row)).length, 0);
  const fits = DELIMITERS.map(fitOf);
  const best = Math.max(...fits);
  let rows: ReturnType<typeof rowsBy>;
  try {
    rows = rowsBy(best > 0 ? DELIMITERS[fits.indexOf(best)]! : ',');
  } catch (error) {
    throw refusal(`The file cannot be read as CSV. ${messageOf(error)}.`);
  }
  const namesStart = ({ cells }: { cells: string[] }) => cells.some((cell) => NAMES.from.test(wordsOf(cell)));
  const first = rows.findIndex((row) => row.cells.filter(isTyped).length > 1);
  const headers = rows.slice(0, first < 0 ? undefined : first).filter(isHeader);
  const header = headers.findLast(namesStart) ?? headers.at(-1);
  const isTable = header && (header !== rows.at(-1) || (rows.length === 1 && namesStart(header)));
  if (first < 0 && !isTable) throw refusal(`The file has no incidents. Give each a row, under a header ${EXAMPLE}.`);
  // Without a header, nothing says whether a further column is a key or a note.
  const names = header?.cells ?? rows[first]!.cells.map((_, at) => `column ${at + 1}`);
  // A row above the first complete one is no title if it has a time where that has its first. It lacks its end.
  const startsLikeFirst = ({ cells }: { cells: string[] }) => isTyped(cells[rows[first]!.cells.findIndex(isTyped)]);
  return rows
    .slice(header ? rows.indexOf(header) + 1 : rows.findIndex(startsLikeFirst))
    .filter(({ cells }) => cells.join() !== names.join() && !isComment(cells))
    .map(({ line, cells }) => ({
      place: `Line ${line}`,
      cells: new Map(names.map((name, at) => [name || `column ${at + 1}`, cells[at] ?? ''])),
    }));
}

/** Of several lists, the one that is named like the series or the source. Either name may contain the other. */
function listIn(json: object, { plan, series }: IncidentSource): unknown[] {
  if (Array.isArray(json)) return json;
  const all = Object.entries(json);
  if (all.some(([name, value]) => NAMES.from.test(wordsOf(name)) && isTyped(String(value)))) return [json];
  const lists = all.filter(([, value]) => Array.isArray(value));
  const stemOf = (name: string) => wordsOf(basename(name).replace(/(?:\.[a-z]\w*)+$/i, '')) || name;
  const wanted = (series === undefined ? [plan.shown.source.name, plan.name] : [series]).map(stemOf);
  const has = (whole: string, part: string) => ` ${whole} `.includes(` ${part} `);
  // A copy may have a word put before its name.
  const isAlike = (stem: string) =>
    wanted.some((each) => has(each, stem) || has(stem, each) || has(stem, each.replace(/^\S+ (?=\S+ )/, '')));
  const [found] = [
    lists.filter(([name]) => name === series),
    lists.filter(([name]) => wanted.includes(stemOf(name))),
    lists.filter(([name]) => isAlike(stemOf(name))),
    series === undefined ? lists : [],
  ].filter((matches) => matches.length === 1);
  if (found) return found[0]![1];
  if (lists.length === 0) throw refusal('The JSON has no list of incidents, such as [{"from": ..., "to": ...}].');
  const names = listOf(lists.map(([name]) => name));
  const message = `The file has a list for each of: ${names}. Say which with --series, or ?series= in the API.`;
  throw new SidestreamError('usage', 'series_unclear', message);
}

function jsonEntries(text: string, source: IncidentSource): Entry[] {
  let json: object;
  try {
    json = JSON.parse(text);
  } catch (error) {
    const lines = text.split(/[\r\n]+/).filter((line) => line.trim());
    json = tryOr(() => lines.map((line) => JSON.parse(line)), []);
    if (Object.keys(json).length === 0) throw refusal(`The file cannot be read as JSON. ${messageOf(error)}.`);
  }
  return listIn(json, source).map((item, index) => {
    const place = `Incident ${index + 1}`;
    if (typeof item !== 'object' || !item) throw refusal(`${place} needs a start and an end, as a pair or an object.`);
    const nameOf = (name: string) => (Array.isArray(item) ? `column ${+name + 1}` : name);
    // An end of null is kept as an empty cell, so that the refusal can name the incident.
    const cells = Object.entries(item).filter(([name, value]) =>
      value === null ? NAMES.to.test(wordsOf(name)) : typeof value !== 'object',
    );
    return { place, cells: new Map(cells.map(([name, value]) => [nameOf(name), String(value ?? '').trim()])) };
  });
}

/** The columns that make up each part of an incident. A time may be a date in one and a clock in another. */
function columnsOf(entries: Entry[], read: ReadSettings) {
  const names = [...new Set(entries.flatMap(({ cells }) => [...cells.keys()]))];
  const named = (pattern: RegExp, among = names) => among.filter((name) => pattern.test(wordsOf(name)));
  const mostAre = (test: (cell: string) => boolean) => (name: string) =>
    entries.filter(({ cells }) => test(cells.get(name) ?? '')).length * 2 >= entries.length;
  const times = names.filter(mostAre(isTyped));
  const clocks = names.filter(mostAre((cell) => /^\d\d?:\d\d/.test(cell) && !/\d[-/.]\d+[-/.]\d/.test(cell)));
  const dates = times.filter((name) => !clocks.includes(name));
  const timeNamed = (pattern: RegExp, others: string[] = []) => {
    const all = named(pattern, dates);
    // A ticket is created some time after its trouble starts.
    const [date] = [...named(/^(?!.*(?:created|opened|closed|resolved))/, all), ...others, ...all];
    const [clock] = named(pattern, clocks);
    return clock ? [date ?? named(NAMES.time, dates)[0] ?? [], clock].flat() : date ? [date] : undefined;
  };
  const [duration] = named(NAMES.duration);
  const ofKey = [read.key].flat().filter((field) => typeof field === 'string');
  const keyColumns = ofKey.flatMap((field) => names.find((name) => wordsOf(name) === wordsOf(field)) ?? []);
  const hasKey = ofKey.length > 0 && keyColumns.length === ofKey.length;
  // Where the readings have no key, a machine's name is only a remark.
  const key = hasKey ? keyColumns : read.key == null ? [] : [...named(/^key$/), ...named(NAMES.key)].slice(0, 1);
  const unnamed = dates.filter((name) => !key.includes(name));
  const pair = unnamed.length === 2 ? unnamed.map((name) => [name]) : [];
  const namedStart = timeNamed(NAMES.from, named(NAMES.time, dates));
  const isTimeOrEmpty = (name: string) => entries.every(({ cells }) => !cells.get(name) || isTyped(cells.get(name)));
  // Where most incidents lack their end, its column is not among the times, and no other may be taken for it.
  const sparseEnd = named(NAMES.to).find(isTimeOrEmpty);
  const otherEnd = duration
    ? []
    : pair.findLast(([name]) => name !== namedStart?.[0] && !NAMES.from.test(wordsOf(name!)));
  const to = timeNamed(NAMES.to) ?? (sparseEnd ? [sparseEnd] : otherEnd);
  const from = namedStart ?? pair.find(([name]) => name !== to?.[0]);
  const others = names.filter((name) => ![from, to, duration].flat().includes(name));
  if (from && to) return { from, to, duration, key, note: named(NAMES.note)[0], others };
  throw refusal(`Nothing among ${listOf(names)} gives a start and an end. Name the columns, ${EXAMPLE}.`);
}

/** The column whose cells are the readings' keys. Numbers, or a few matches, may be chance, so those are asked about. */
async function keyColumnByCells(entries: Entry[], names: string[], note: string | undefined, source: IncidentSource) {
  if (source.read.key == null || !source.sampleKeys || names.every((name) => name === note)) return [];
  const table = await source.sampleKeys();
  const keys = new Set(Array.from({ length: table.size }, (_, id) => table.textOf(id).toLowerCase()));
  const found = names.flatMap((name) => {
    const filled = entries.flatMap(({ cells }) => cells.get(name) || []);
    const known = filled.filter((cell) => keys.has(cell.toLowerCase()));
    const isClear = known.length * 2 >= filled.length && !known.every(isTyped);
    return known.length > 0 && name !== note ? { name, example: known[0], isClear } : [];
  });
  const clear = found.filter(({ isClear }) => isClear);
  if (clear.length === 1 || found.length === 0) return clear.map(({ name }) => name);
  const columns = listOf(found.map(({ name, example }) => `${name} (such as ${example})`));
  throw refusal(
    `Keys of the readings appear under ${columns}. Name a column key if it says whose incident a row is, or else take it out.`,
  );
}

/** Gives epoch milliseconds, or row numbers where the readings have no time. An end without a clock is that of its day. */
function timeParser(texts: string[], source: IncidentSource): (text: string, isEnd: boolean) => number {
  if (hasRowNumbers(source)) return parseClearNumber;
  const { read } = source;
  // Few dates, far apart, prove an order only by being impossible in the others.
  const ordersOf = (text: string) => ORDERS.filter((order) => !Number.isNaN(midnightOf(spellingOf(text).date, order)));
  const orders = [...new Set(texts.map(ordersOf).flatMap((possible) => (possible.length === 1 ? possible : [])))];
  const dateOrder = orders.length === 1 ? orders[0] : read.dateOrder;
  const settings = { zone: read.zone, dateOrder };
  const [common, own] = [new TimeReader(settings), new TimeReader({ ...read, time: undefined, dateOrder })];
  return (text, isEnd) => {
    const midnight = midnightOf(text, dateOrder);
    if (isEnd && !Number.isNaN(midnight)) return common.clocks.instantOf(midnight + DAY_MS) - 1;
    const data = new ByteWriter();
    data.writeText(text);
    const isSmall = Number(text) < LEAST_EPOCH_TIME && Number.isNaN(midnight);
    const readers = !isSmall ? [common, own] : read.timeUnit ? [own] : [];
    return readers.map((reader) => reader.read(data, 0, data.size)).find(Number.isFinite) ?? Number.NaN;
  };
}

export async function readIncidents(bytes: Buffer, source: IncidentSource): Promise<Incident[]> {
  const text = await textOf(bytes);
  const entries = /^\s*[[{]/.test(text) ? jsonEntries(text, source) : csvEntries(text);
  if (entries.length > MAX_INCIDENTS) throw refusal(`The file has more than ${MAX_INCIDENTS} incidents.`);
  if (entries.length === 0) return [];
  const columns = columnsOf(entries, source.read);
  if (columns.key.length === 0) columns.key = await keyColumnByCells(entries, columns.others, columns.note, source);
  const cellOf = ({ cells }: Entry, names: (string | undefined)[], joint = ' ') =>
    names.flatMap((name) => (name && cells.get(name)) || []).join(joint);
  const texts = entries.flatMap((entry) => [cellOf(entry, columns.from), cellOf(entry, columns.to)]);
  const parseTime = timeParser(texts, source);

  const incidents = entries.map((entry) => {
    const timeIn = (part: 'from' | 'to') => {
      const cell = cellOf(entry, columns[part]);
      const time = parseTime(cell, part === 'to');
      if (!Number.isNaN(time)) return time;
      if (!cell)
        throw refusal(`${entry.place} has no ${part === 'to' ? 'end' : 'start'}. Give it one, or take it out.`);
      const advice = hasRowNumbers(source)
        ? 'The readings carry no time, so give a row number'
        : 'Write it like 2024-03-01 14:30';
      throw refusal(`${entry.place}: "${cell.slice(0, 60)}" is no time, or could be two. ${advice}.`);
    };
    const from = timeIn('from');
    const lasted = cellOf(entry, [columns.duration]);
    const to = lasted && !cellOf(entry, columns.to) ? from + durationMs(lasted.replace('min', 'm')) : timeIn('to');
    if (Number.isNaN(to)) throw refusal(`${entry.place}: write the duration with a unit, such as 90s, 45m or 2h.`);
    if (to < from) throw refusal(`${entry.place} ends before it starts.`);
    const [key, note] = [cellOf(entry, columns.key, '/'), cellOf(entry, [columns.note]).slice(0, MAX_INCIDENT_NOTE)];
    if (key.includes('\ufffd')) throw refusal(`${entry.place} has a key that is not UTF-8. Save the file as UTF-8.`);
    return { from, to, ...(key && { key }), ...(note && { note }) };
  });
  return parseSettings(incidentsSchema, incidents, 'invalid_incidents');
}
