import { expect, test } from 'vitest';
import { readFile } from '../../connectors/file/source.rig.ts';
import { detect } from '../../detect/propose.ts';
import { batchOf, readTopic, readWith } from '../reading.rig.ts';

const BUOY = ['#YY  MM DD  WSPD  WTMP', '2024 03 01   5.0  35.1', '2024 03 02  12.0   9.9'];
const TABLE = [
  'site   time                  temp',
  'a      2024-03-01T09:00:00Z  35.1',
  'b      2024-03-02T09:00:00Z   9.9',
];
const READINGS = [
  { key: 'a', time: '2024-03-01T09:00:00.000Z', outcome: 35.1 },
  { key: 'b', time: '2024-03-02T09:00:00.000Z', outcome: 9.9 },
];
const NAMED = { key: 'site' };
const [HEADER, FIRST, SECOND] = TABLE;

test.each([{}, { delimiter: ' ' }, { aligned: true }])(
  'the buoy file is read by its columns, given %o',
  async (given) => {
    const { read, outcomes } = await readFile(BUOY.join('\n'), { value: 'WTMP', ...given });
    expect(read).toMatchObject({ delimiter: ' ', aligned: true, columns: ['YY', 'MM', 'DD', 'WSPD', 'WTMP'] });
    expect(outcomes).toEqual([35.1, 9.9]);
    expect((await readTopic(BUOY, { value: 'WTMP', ...given })).outcomes).toEqual(['header', 35.1, 9.9]);
  },
);

test("a buoy's line of units is no reading, and its columns are offered by name", async () => {
  const file = [
    '#YY  MM DD hh mm WDIR WSPD   PRES  WTMP  TIDE',
    '#yr  mo dy hr mn degT m/s     hPa  degC    ft',
    '2024 03 01 00 50 310  3.0  1008.8  35.1    MM',
    '2024 03 01 01 50  MM   MM  1009.0    MM    MM',
    '2024 03 01 02 50  20 12.0   999.1   9.9    MM',
  ].join('\n');
  await expect(readFile(file)).rejects.toThrow(/WSPD.*WTMP/);
  expect((await readFile(file, { value: 'WTMP' })).outcomes).toEqual([35.1, 'value_not_a_number', 9.9]);
});

test.each(
  Object.entries({
    plain: TABLE,
    'blanks around the lines': TABLE.map((line) => `  ${line} \t\r`),
    'a hash and a space before the header': [`# ${HEADER}`, FIRST, SECOND],
    'remarks, one as wide as the table': [
      '# Log of "the, north hall',
      '# Written by logger',
      `#${HEADER}`,
      FIRST,
      `# ${FIRST}`,
      SECOND,
    ],
    'a title': ['Temperatures in the month of March', '', ...TABLE],
    'decimal commas': TABLE.map((line) => line.replace('.', ',')),
    'quoted cells': ['site "the time" temp', 'a  "2024-03-01 09:00:00" 35.1', '"b"  "2024-03-02 09:00:00" 9.9'],
    'a header in another order': [`#${HEADER}`, FIRST, '#temp site time', ' 9.9  b  2024-03-02T09:00:00Z'],
  }),
)('%s gives the same readings', async (_, lines) => {
  expect((await readFile(lines.join('\n'), NAMED)).rows).toMatchObject(READINGS);
});

test('lines without a header are read from a topic', async () => {
  expect((await readTopic([FIRST, SECOND])).rows).toMatchObject(READINGS);
});

test('a row with an empty cell, or a blank inside one, is rejected', async () => {
  const lines = ['site  hum  temp  wind', 'a      50    35     1', 'a            35     2', 'a b    50     5     3'];
  const rows = [...lines, lines[1], lines[1]];
  const outcomes = [35, 'wrong_width', 'wrong_width', 35, 35];
  expect((await readFile(rows.join('\n'))).outcomes).toEqual(outcomes);
  expect((await readTopic(rows)).outcomes).toEqual(['header', ...outcomes]);
});

test('names with blanks in them are asked about, and the advice works', async () => {
  const file = ['site   taken at              air temp', FIRST, SECOND].join('\n');
  await expect(readFile(file)).rejects.toThrow(/5 words where the rows have 3 cells.*--no-header --skip 1/s);
  expect((await readFile(file, { header: false, skip: 1 })).rows).toMatchObject(READINGS);
});

test('single spaces around empty cells are not taken for alignment', async () => {
  const { read, outcomes } = await readFile('site hum temp\na  35\nb 50 5\nc  6\n', { delimiter: ' ' });
  expect([read.aligned, outcomes]).toEqual([undefined, [35, 5, 6]]);
});

test('saved settings with a space alone read as they did', async () => {
  const read = { format: 'csv', delimiter: ' ', value: 3, key: 1, time: null };
  expect((await readWith(read, ['a  35 7'])).rows).toMatchObject([{ key: 'a', outcome: 35 }]);
});

test('blanks in numbers and in cells make no table', async () => {
  expect((await readFile('air temp\n1 234.5\n12 %\n')).outcomes).toEqual([1234.5, 12]);
  expect((await readFile('Hall 1 north,35\nHall 2 south,5\n')).outcomes).toEqual([35, 5]);
});

test('sentences with a number do not settle a new topic', async () => {
  expect(await detect(batchOf(['starting in 5 seconds', 'starting in 4 seconds']), {}, true)).toBeUndefined();
});

test('lines of text that are only forwarded make no table', async () => {
  const { read } = await detect(batchOf(Array(10).fill(FIRST)), {}, false);
  expect(read.aligned).toBeUndefined();
});
