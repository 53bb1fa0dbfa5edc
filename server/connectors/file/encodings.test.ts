import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { detectFile, fileOf, readFile } from './source.rig.ts';

const table = (keys, name = 'value') =>
  `city,time,${name},note\n${keys.map((key, at) => `${key},${1_700_000_000 + at},35,ok\n`).join('')}`;
const factsOf = ({ rows }) =>
  rows.map(({ key, time, outcome }) => (outcome === 35 ? [key, Date.parse(time) / 1000 - 1_700_000_000] : outcome));
const withByte = (text, after) => {
  const bytes = Buffer.from(text);
  const at = bytes.lastIndexOf(after) + Buffer.byteLength(after);
  return Buffer.concat([bytes.subarray(0, at), Buffer.of(0xff), bytes.subarray(at)]);
};

test.each([
  ['windows-1252', 'Zürich'],
  ['windows-1250', 'Łódź'],
  ['windows-1251', 'Москва'],
  ['cp932', '東京'],
  ['utf-16le', 'Zürich'],
  ['utf-16be', 'Zürich'],
])('a key in %s is asked about, and the choice that shows it right reads it', async (encoding, key) => {
  const bytes = iconv.encode(table([key, key]), encoding);
  const { code, message } = await detectFile(fileOf(bytes), {}, true).catch((error) => error);
  expect([code, message]).toEqual(['encoding', expect.stringContaining('--encoding')]);
  expect(message).toMatch(new RegExp(`${encoding} \\(such as (${key}|city)`));
  expect(factsOf(await readFile(bytes, { encoding }))).toEqual([
    [key, 0],
    [key, 1],
  ]);
});

test("a column's name is asked about only if it is chosen", async () => {
  const bytes = Buffer.from(table(['a', 'a'], 'W/m²'), 'latin1');
  for (const given of [{}, { value: 'W/m²' }])
    await expect(detectFile(fileOf(bytes), given, true)).rejects.toMatchObject({ code: 'encoding' });
  expect(factsOf(await readFile(bytes, { value: 'W/m²', encoding: 'windows-1252' }))).toEqual([
    ['a', 0],
    ['a', 1],
  ]);
  expect(factsOf(await readFile(withByte(table(['a', 'a']), 'note')))).toEqual([
    ['a', 0],
    ['a', 1],
  ]);
});

test('a bad byte in a field that nothing uses changes nothing', async () => {
  expect(factsOf(await readFile(withByte(table(['Zürich', 'Zürich']), 'ok')))).toEqual([
    ['Zürich', 0],
    ['Zürich', 1],
  ]);
});

test('a bad byte in a key past the sample, or under utf-8, rejects only its row', async () => {
  const long = factsOf(
    await readFile(withByte(table([...new Array(20_000).fill('Zürich'), 'last', 'Zürich']), 'last')),
  );
  expect(long.slice(-3)).toEqual([['Zürich', 19_999], 'not_utf8', ['Zürich', 20_001]]);
  const short = await readFile(withByte(table(['Zürich', 'last']), 'last'), { encoding: 'utf-8' });
  expect(factsOf(short)).toEqual([['Zürich', 0], 'not_utf8']);
});

test('a gzip file that is cut off is refused by name', async () => {
  const packed = gzipSync(table(new Array(1000).fill('a')));
  await expect(detectFile(fileOf(packed.subarray(0, -20)), {}, true)).rejects.toThrow(
    'gzip file is damaged or cut off',
  );
});
