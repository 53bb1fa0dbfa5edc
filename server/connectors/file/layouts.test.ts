import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { proposeSource } from '../../detect/detect.ts';
import { MAX_QUOTED_LINES, MAX_RECORD_BYTES } from '../../read/limits.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { planOf } from '../../runtime/plan/resolve.ts';
import { CHUNK_BYTES } from './rows.ts';
import { detectFile, fileOf, readFile } from './source.rig.ts';
import { openFile } from './source.ts';

const CLEAN = 'site,time,Temp °C\nZürich,2024-03-13 09:00:00,1234.5\nKöln,2024-03-14 09:00:00,-5\n';
const READINGS = [
  { key: 'Zürich', time: '2024-03-13T09:00:00.000Z', outcome: 1234.5 },
  { key: 'Köln', time: '2024-03-14T09:00:00.000Z', outcome: -5 },
];
const RECORDS = READINGS.map(({ key, time, outcome }) => ({ site: key, time, temp: outcome }));
const [HEADER, FIRST, SECOND] = CLEAN.split('\n');

test.each(
  Object.entries({
    clean: CLEAN,
    'no final line break': CLEAN.trim(),
    CRLF: CLEAN.replaceAll('\n', '\r\n'),
    CR: CLEAN.replaceAll('\n', '\r'),
    'a byte order mark': `\ufeff${CLEAN}`,
    'UTF-16': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    gzip: gzipSync(CLEAN),
    'UTF-16 in gzip': gzipSync(Buffer.from(`\ufeff${CLEAN}`, 'utf16le')),
    'bars and spaces': CLEAN.replaceAll(',', ' | '),
    'all quoted': CLEAN.replace(/[^,\n]+/g, '"$&"'),
    'no header': `${FIRST}\n${SECOND}`,
    'blank rows': `\n${HEADER}\n\n,,\n${FIRST}\n  \n${SECOND}\n,,\n\n`,
    titles: `Temperatures, March\nExported,2024-03-15\n\n${CLEAN}`,
    'a repeated header': `\ufeff${HEADER}\n${FIRST}\n\ufeff${HEADER}\n${SECOND}\n`,
    'an index column': `,${HEADER}\n0,${FIRST}\n1,${SECOND}\n`,
    'line breaks in cells': `${HEADER},note\n${FIRST},"a\n1,2,3\n""b"""\n${SECOND},5" pipe\n`,
    German: 'sep=;\nOrt;Datum;Uhrzeit;Wert\nZürich;13.03.2024;09:00;1.234,5\nKöln;14.03.2024;09:00;-5\n',
    American: 'site,date,temp\nZürich,3/13/2024 9:00 AM,"1,234.50"\nKöln,3/14/2024 9:00 AM,(5.00)\n',
    "a spreadsheet's day numbers": 'site,date,temp\nZürich,45364.375,1234.5\nKöln,45365.375,-5\n',
    'JSON lines': RECORDS.map((record) => JSON.stringify(record)).join('\r\n\r\n'),
    'indented JSON': RECORDS.map((record) => JSON.stringify(record, null, 2)).join('\n'),
    'a JSON array': `\ufeff${JSON.stringify(RECORDS)}`,
    'an indented JSON array': JSON.stringify(RECORDS, null, '\t'),
    'an array in a document': JSON.stringify({ count: 2, data: { items: RECORDS } }, null, 2),
  }),
)('%s gives the same readings', async (_, contents) => {
  expect((await readFile(contents)).rows).toMatchObject(READINGS);
});

test('a column is found in any letter case and spacing, and by a name that is a number', async () => {
  expect((await readFile(CLEAN, { value: ' temp°c' })).outcomes).toEqual([1234.5, -5]);
  expect((await readFile('city,2023,2024\nOslo,1,2\n', { value: 2024, header: true })).outcomes).toEqual([2]);
});

test('one column with decimal commas', async () => {
  expect((await readFile('Wert\n30,5\n7\n')).outcomes).toEqual([30.5, 7]);
});

test.each(['é', 'São Paulo', 'Tromsø', 'Größe', '20 °C'])('%s keeps its letters, however it is saved', async (key) => {
  const text = `{"id":"a","ts":1700000000,"temperature":35.5}\n{"id":"${key}","ts":1700000001,"temperature":5}\n`;
  const wide = () => Buffer.from(`\ufeff${text}`, 'utf16le');
  for (const bytes of [text, `\ufeff${text}`, wide(), wide().swap16()])
    expect((await readFile(bytes)).rows[1].key).toBe(key);
});

test('an encoding that is given holds also where the file begins as plain ASCII', async () => {
  const bytes = Buffer.from(`k,v\n${'a,1\n'.repeat(10_000)}Größe,1\n`, 'latin1');
  expect((await readFile(bytes, { encoding: 'windows-1252' })).rows.at(-1).key).toBe('Größe');
});

test('an encoding that is given is used', async () => {
  const { rows } = await readFile(Buffer.from('k,v\nGröße,1\n', 'latin1'), { encoding: 'windows-1252' });
  expect(rows[0].key).toBe('Größe');
});

describe('nothing is skipped or misread silently', () => {
  test.each(['a,ERR', 'c,n/a', 'c,', 'oops'])('the bad first row %j is no header', async (first) => {
    const { outcomes } = await readFile(`${first}\na,35\nb,5\n`);
    expect(outcomes).toEqual([expect.stringMatching(/^value_/), 35, 5]);
  });

  test('titles are noted', async () => {
    expect((await readFile(`Report\n${CLEAN}`)).notes).toEqual([expect.stringContaining('1 row(s) of titles')]);
  });

  test.each([2, MAX_QUOTED_LINES * 50])('an unclosed quote costs one row, with %d after it', async (count) => {
    const { outcomes } = await readFile(`k,v\n"a,1\n${'b,35\n'.repeat(count)}"c",5\n"d,6\ne,7`);
    expect(outcomes).toEqual(['malformed', ...Array(count).fill(35), 5, 'malformed', 7]);
  });

  test('a delimiter that shifts the numbers', async () => {
    expect((await readFile('k,v\na,35\nb,1,234\nc,5,a note\nd,6,\n')).outcomes).toEqual([35, 'malformed', 5, 6]);
  });

  test('a last row of totals, unless that is a key like any other', async () => {
    expect((await readFile('k,v\na,35\nb,5\nTotal,40\n')).outcomes).toEqual([35, 5, 'malformed']);
    expect((await readFile('k,v\ntotal,35\nb,5\ntotal,40\n')).outcomes).toEqual([35, 5, 40]);
  });

  const timed = (count) => '2024-03-01 10:00,5\n'.repeat(count);
  const TIMED = { time: 'at', value: 'v', key: null };

  test.each([
    [
      'words',
      ',\nAverage,8\nMedian,#NV\nP95,9\nMax,9',
      [5, 'malformed', 'value_not_a_number', 'malformed', 'malformed'],
    ],
    ['no label', ',8\n', [5, 'malformed']],
    ['a broken time', '2024-13-45 10:00,8\n', [5, 8]],
    ['a reading after it', `Max,8\n${timed(1)}`, [8, 5]],
    ['others like it above', `,7\n${timed(1)},8\n`, [7, 5, 8]],
    ['too many for a summary', ',8\n'.repeat(21), [8, 8]],
  ])('last rows without a time: %s', async (_, end, last) => {
    expect((await readFile(`at,v\n${timed(200)}${end}`, TIMED)).outcomes.slice(-last.length)).toEqual(last);
  });

  test('rows of summary figures on both sides of the end of a chunk', async () => {
    const rows = timed(Math.floor(CHUNK_BYTES / timed(1).length) - 1);
    const { outcomes } = await readFile(`at,v\n${rows}${'Average,8\n'.repeat(6)}`, TIMED);
    expect(outcomes.slice(-7)).toEqual([5, ...Array(6).fill('malformed')]);
  });

  test.each([0, 1, 2])('a last row of totals that ends %d bytes after a chunk', async (beyond) => {
    const totals = 'Total,40\r\n';
    const rows = `${'a,5\r\n'.repeat(50_000)}b`.padEnd(CHUNK_BYTES + beyond - totals.length - ',6\r\n'.length, 'b');
    expect((await readFile(`k,v\r\n${rows},6\r\n${totals}`)).outcomes.slice(-2)).toEqual([6, 'malformed']);
  });

  test('a broken JSON record costs only itself', async () => {
    expect((await readFile('{"v":1}\n{"v":\n{"v":2}\n{"v":3} x\n{"v":4}\n{"v"')).outcomes).toEqual([
      1,
      'malformed',
      2,
      'malformed',
      4,
      'malformed',
    ]);
    const indented = JSON.stringify([{ v: 1 }, { v: 2, in: [{ v: 9 }] }, { v: 3 }], null, 2).replace('2,', '2');
    expect((await readFile(indented, { value: 'v' })).outcomes).toEqual([1, 'malformed', 3]);
  });

  test.each([
    ['csv', (text, v) => `${text},${v}\n`],
    ['json', (k, v) => `${JSON.stringify({ k, v })}\n`],
  ])('a long %s record is read, and one past the limit is rejected', async (_, line) => {
    const [long, tooLong] = [1e6, MAX_RECORD_BYTES + 1e6].map((length) => 'x'.repeat(length));
    const { outcomes } = await readFile(line('a', 1) + line(long, 2) + line(tooLong, 3) + line('a', 4), { key: null });
    expect(outcomes).toEqual([1, 2, 'too_large', 4]);
  });
});

describe('what cannot be read is a usage error', () => {
  const usage = (message) => ({ kind: 'usage', message: expect.stringMatching(message) });

  test('a missing file, a folder, a binary format, an unknown encoding', async () => {
    const file = fileOf(CLEAN);
    await expect(detectFile(`${file}x`, {}, true)).rejects.toMatchObject(usage(/readings.csvx does not exist/));
    await expect(openFile({ file: dirname(file) }, {})).rejects.toMatchObject(usage(/is a folder/));
    await expect(detectFile(file, { format: 'avro' }, true)).rejects.toMatchObject(
      usage(/must be csv, json or influx/),
    );
    await expect(detectFile(file, { encoding: 'klingon' }, true)).rejects.toMatchObject(usage(/--encoding/));
  });

  test('a file that is compressed in another way than gzip', async () => {
    await expect(readFile(Buffer.from('28b52ffd00', 'hex'))).rejects.toMatchObject(usage(/compressed/));
  });

  test('a column that is not there', async () => {
    await expect(readFile(CLEAN, { value: 'load' })).rejects.toMatchObject(usage(/no field "load".*site.*Temp °C/));
    await expect(readFile(CLEAN, { value: 4 })).rejects.toMatchObject(usage(/no field "4"/));
  });

  test('an ambiguous value, for which a wizard gets the candidates', async () => {
    const file = fileOf('site,rain,wind\na,1,2\n');
    await expect(detectFile(file, {}, true)).rejects.toMatchObject(usage(/rain .* wind/));
    const plan = planOf(checkPipeline({ name: 'p', source: { file } }, '.'));
    expect((await proposeSource(plan)).candidates.map(({ field }) => field)).toEqual(['site', 'rain', 'wind']);
  });
});

test.each(['', '\n\n', 'k,load\n', 'k,load\na,3'])(
  'a followed file that holds %j has nothing to detect',
  async (text) => {
    expect(await detectFile(fileOf(text), {}, true, true)).toBeUndefined();
  },
);
