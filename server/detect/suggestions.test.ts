import { Command } from 'commander';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addReadOptions, readSettingsOf } from '../commands/read-options.ts';
import { SEEDED } from '../read/reading.rig.ts';
import { flagsOf } from './question.ts';
import { EPOCH, reading, SOURCES, valueQuestion } from './sources.rig.ts';

const json = JSON.stringify;
const NAMES = [
  'value',
  'temp',
  'price',
  'mag',
  'load',
  'T',
  'T (degC)',
  'wind speed',
  "o'clock",
  'pm2.5',
  '3',
  'uv_index',
];

/** Two devices, with `count` readings each of some quantities. No number occurs twice. */
const tables = fc.record({
  names: fc.uniqueArray(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 4 }),
  count: fc.integer({ min: 2, max: 12 }),
  spell: fc.constantFrom(
    Number,
    String,
    (number) => `${number} °C`,
    (number) => `${number}`.replace('.', ','),
  ),
});

const numberAt = (column, row) => column * 100 + row + 0.5;

function recordsOf({ names, count, spell }) {
  return Array.from({ length: count * 2 }, (_, row) => ({
    device: row < count ? 'a' : 'b',
    ts: EPOCH + row * 60,
    ...Object.fromEntries(names.map((name, column) => [name, spell(numberAt(column, row))])),
  }));
}

const byDevice = (records) =>
  ['a', 'b'].map((device) => ({
    device,
    readings: records.filter((record) => record.device === device).map(({ device: _, ...rest }) => rest),
  }));

const columnsOf = (records) =>
  Object.fromEntries(Object.keys(records[0]).map((name) => [name, records.map((record) => record[name])]));

const csv = (delimiter) => (records, names) => {
  const columns = ['device', 'ts', ...names];
  const cellOf = (cell) => (String(cell).includes(delimiter) ? `"${cell}"` : cell);
  return records.map((record) => columns.map((name) => cellOf(record[name])).join(delimiter));
};
const withHeader = (delimiter) => (records, names) => [
  ['device', 'ts', ...names].join(delimiter),
  ...csv(delimiter)(records, names),
];

const MONGO_TYPES = ['$numberInt', '$numberDouble', undefined, '$numberLong', '$numberDecimal'];

/** Each record has its numbers in another type. Relaxed extended JSON leaves some bare. */
const asMongo = (record, row) => {
  const type = MONGO_TYPES[row % MONGO_TYPES.length];
  const wrapped = (value) => (type && typeof value === 'number' ? { [type]: String(value) } : value);
  const fields = Object.entries(record).map(([name, value]) => [name, wrapped(value)]);
  const ts = { $date: row % 2 ? { $numberLong: `${record.ts}000` } : new Date(record.ts * 1000).toJSON() };
  return { _id: { $oid: `65e1a0c4f1d2a3b4c5d6e7${10 + row}` }, ...Object.fromEntries(fields), ts };
};

const READABLE = {
  "MongoDB's extended JSON": (records) => records.map((record, row) => json(asMongo(record, row))),
  'indented extended JSON': (records) => [json({ documents: records.map(asMongo) }, null, 2)],
  lines: (records) => records.map((record) => json(record)),
  array: (records) => [json(records)],
  'arrays in an array': (records) => [json([records.slice(0, 1), records.slice(1)])],
  tuples: (records, names) =>
    records.map((record) => json([record.device, record.ts, ...names.map((name) => record[name])])),
  document: (records) => [json({ count: records.length, status: 200, data: { items: records } })],
  pages: (records) => [json({ pages: [records.slice(0, 1), records.slice(1)] })],
  batches: (records) => byDevice(records).map((batch) => json(batch)),
  nested: (records) => [json({ total: 2, devices: byDevice(records) })],
  GeoJSON: (records) => {
    const features = records.map((properties) => ({ properties, geometry: { coordinates: [8.5, 47.4] } }));
    return [json({ bbox: [1, 2, 3, 4], metadata: { count: records.length }, features })];
  },
  'quoted payloads': (records) => records.map((record) => json({ retain: false, payload: json(record) })),
  'quoted messages': (records) => records.map((record) => json(json(record))),
  'quoted batches': (records) => byDevice(records).map((batch) => json({ body: json(batch) })),
  'beside a spectrum': (records) => records.map((record) => json({ ...record, spectrum: [0.1, 0.2, 0.3] })),
  'beside NaN': (records) => records.map((record) => json(record).replace(/}$/, ',"dew":NaN}')),
  'CSV without a header': csv(','),
  'CSV with commas': withHeader(','),
  'CSV with semicolons': withHeader(';'),
};
const UNREADABLE = {
  'parallel arrays': (records) =>
    byDevice(records).map(({ device, readings }) => json({ device, rate: 60, ...columnsOf(readings) })),
};

/** The settings that the command line makes of printed flags. */
function settingsFrom(flags) {
  const words = flags.match(/(?:'[^']*'|\\'|[^\s'])+/g).map((word) => word.replace(/'([^']*)'|\\(')/g, '$1$2'));
  return readSettingsOf(addReadOptions(new Command().exitOverride()).parse(words, { from: 'user' }).opts());
}

/** The readings at the end of each way through the questions. */
async function followAll(source, lines, given = {}) {
  const proposal = await source.proposeFor(lines, given);
  if (!proposal.problem) return [(await source.read(lines, given)).rows.filter(({ outcome }) => outcome !== 'header')];
  const results = [];
  for (const { read } of valueQuestion(proposal).choices) {
    const flags = flagsOf(read);
    expect(proposal.problem.message).toContain(flags.replace(/^\S+ /, ''));
    expect(given).not.toMatchObject(read);
    results.push(...(await followAll(source, lines, { ...given, ...settingsFrom(flags) })));
  }
  return results;
}

const cases = (shapes) =>
  SOURCES.flatMap((source) => Object.keys(shapes).map((shape) => [shape, source.source, source]));

test.each(cases(READABLE))('%s in %s: each guess and suggestion gives every reading', async (shape, _, source) => {
  const holds = async (table) => {
    // A number in a header makes it look like a reading.
    fc.pre(!(shape.startsWith('CSV with ') && table.names.includes('3')));
    const records = recordsOf(table);
    const results = await followAll(source, READABLE[shape](records, table.names));
    const columns = results.map((rows) => Math.floor(rows[0].outcome / 100));
    results.forEach((rows, at) => {
      expect(rows).toMatchObject(
        records.map(({ device }, row) => reading(device, row * 60, numberAt(columns[at], row))),
      );
    });
    // Either one is guessed, or all are offered.
    expect([1, table.names.length]).toContain(new Set(columns).size);
  };
  await fc.assert(fc.asyncProperty(tables, holds), { ...SEEDED, numRuns: 25 });
});

test.each(cases(UNREADABLE))('%s in %s: nothing is guessed or suggested', async (shape, _, source) => {
  const holds = async (table) => {
    expect(await followAll(source, UNREADABLE[shape](recordsOf(table)))).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(tables, holds), { ...SEEDED, numRuns: 25 });
});
