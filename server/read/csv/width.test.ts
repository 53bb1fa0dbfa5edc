import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFile } from '../../connectors/file/source.rig.ts';
import { batchOf, rowsOf, SEEDED } from '../reading.rig.ts';
import { CsvReader } from './reader.ts';

const OTHER = 'wrong_width';
const lines = (count, cells) => Array.from({ length: count }, (_, n) => `a,${1_700_000_000 + n},${cells}\n`).join('');

test.each([
  ['a number is inserted', '35', '5,35'],
  ['text is inserted', '35', 'north,35'],
  ['a number is inserted, and rows end in text', '35,ok', '5,35,ok'],
  ['a number is inserted, and rows end in a delimiter', '35,', '5,35,'],
  ['a number is inserted before one with a sign', '35', '5,+35'],
  ['a quoted number is inserted', '"35"', '"5","35"'],
])('when %s, later rows are rejected', async (_, before, after) => {
  for (const [early, late] of [
    [3, 20_000],
    [20_000, 3],
  ]) {
    for (const given of [{}, { value: 3 }, { columns: ['id', 'ts', 'value'] }]) {
      const { outcomes, untimed } = await readFile(lines(early, before) + lines(late, after), given);
      expect(outcomes).toEqual([...Array(early).fill(35), ...Array(late).fill(OTHER)]);
      expect(untimed).toBe(0);
    }
  }
});

test('when a column is removed, later rows are rejected', async () => {
  const { outcomes } = await readFile(lines(3, '35,5,ok') + lines(2, '5,ok'), { value: 3 });
  expect(outcomes).toEqual([35, 35, 35, OTHER, OTHER]);
});

test('rows that always differed by text at their end are read, until a column is inserted', async () => {
  const ragged = lines(3, '35,ok') + lines(1, '35') + lines(1, '35,') + lines(1, '35,door,open');
  const { outcomes, read } = await readFile(ragged + lines(1, '5,35,ok'));
  expect(read.width).toBe('3+');
  expect(outcomes).toEqual([...Array(6).fill(35), OTHER]);
});

test('rows that differ by numbers are noted, and read on request', async () => {
  const ragged = (lines(1, '35') + lines(1, '36,99')).repeat(3);
  expect((await readFile(ragged)).notes).toEqual([expect.stringContaining('--width any')]);
  expect((await readFile(ragged, { value: 3, width: 'any' })).outcomes).toEqual([35, 36, 35, 36, 35, 36]);
  expect((await readFile(ragged, { value: 4, width: 4 })).outcomes.slice(0, 2)).toEqual(['value_missing', 99]);
});

test('strays at the top do not set the width', async () => {
  const { outcomes } = await readFile(`1\n2\n3\n${lines(10, '35')}`, { value: 3 });
  expect(outcomes.slice(3)).toEqual(Array(10).fill(35));
});

test('the one-pass reader and the full one agree on every width, in messages', () => {
  const row = fc
    .array(fc.constantFrom('1', '-2', 'x', ''), { minLength: 1, maxLength: 5 })
    .map((cells) => cells.join());
  const outcomes = (messages, read) => {
    const batch = batchOf(messages);
    new CsvReader({ value: 2, ...read }).read(batch);
    return rowsOf(batch).map(({ outcome }) => outcome);
  };
  const agree = (messages, width) =>
    // A stand-in for missing values turns the one-pass reader off.
    void expect(outcomes(messages, { width })).toEqual(outcomes(messages, { width, missing: [999] }));
  fc.assert(fc.property(fc.array(row), fc.constantFrom(2, 3, '2+', '3+', 'any', undefined), agree), SEEDED);
});
