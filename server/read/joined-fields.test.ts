import { describe, expect, test } from 'vitest';
import { readWith } from './reading.rig.ts';

const timesOf = ({ rows }) => rows.map(({ time }) => time?.replace(':00.000Z', '') ?? null);
const timeIn = async (cells, settings = {}) => {
  const time = cells.length > 1 ? cells.map((_, at) => at + 2) : 2;
  return timesOf(
    await readWith({ format: 'csv', delimiter: ';', value: 1, time, ...settings }, [`5;${cells.join(';')}`]),
  )[0];
};

describe('a key of several fields', () => {
  test('is joined with slashes, and an empty field keeps its place', async () => {
    const { rows } = await readWith({ format: 'csv', key: [2, 1], value: 3 }, ['t,"a ""x""",1', ',a,1', 't,,1', ',,1']);
    expect(rows.map(({ key }) => key)).toEqual(['a "x"/t', 'a/', '/t', '']);
  });

  test('may stand beside an array, together with a time in parts', async () => {
    const read = { format: 'json', rows: 'r', value: 'v', key: ['site', 'm'], time: ['y', 'mo', 'd', 'h'] };
    const message = '{"site":"a","y":2024,"mo":3,"d":1,"r":[{"m":"t","h":5,"v":35},{"m":7,"h":6,"v":5}]}';
    expect((await readWith(read, [message])).rows).toMatchObject([
      { key: 'a/t', time: '2024-03-01T05:00:00.000Z', outcome: 35 },
      { key: 'a/7', time: '2024-03-01T06:00:00.000Z', outcome: 5 },
    ]);
  });
});

test.each([
  [['2024', '3'], '2024-03-01T00:00'],
  [['2024', 'Mar', '2'], '2024-03-02T00:00'],
  [['98', '01', '02', '03'], '1998-01-02T03:00'],
  [['2024', '3', '2', '24'], '2024-03-03T00:00'],
  [['2024', '3', '2', '9:30'], '2024-03-02T09:30'],
  [['2024', '3', '2', '9', '30', '0'], '2024-03-02T09:30'],
  [['2024-03-02', '9'], '2024-03-02T09:00'],
  [['2024-03-02', ''], '2024-03-02T00:00'],
  [['2024-07-02', '09:00', 'EDT'], '2024-07-02T13:00'],
  [['2024', '', '2', '9'], null],
  [['2024', '2', '30'], null],
  [['2024', '100', '200'], null],
])('the time in the fields %j is %s', async (cells, time) => expect(await timeIn(cells)).toBe(time));

test.each([
  ['24/03/01', { dateOrder: 'ymd' }, '2024-03-01T00:00'],
  ['1880', { timeFormat: 'yyyy' }, '1880-01-01T00:00'],
  ['20160101:0010', { timeFormat: 'yyyyMMdd:HHmm', zone: 'Asia/Tokyo' }, '2015-12-31T15:10'],
  ['1.7.24 12h +02:00', { timeFormat: "d.M.yy H'h' ZZ", zone: 'Asia/Tokyo' }, '2024-07-01T10:00'],
  ['30 Sept 2024 09:00', {}, '2024-09-30T09:00'],
  ['13 PM', { timeFormat: 'H a' }, null],
  ['2024-07-01 12:00:00 CEST', {}, '2024-07-01T10:00'],
  ['Mon Jul  1 12:00:00 CEST 2024', {}, '2024-07-01T10:00'],
  ['2024-07-01T12:00:00[Asia/Tokyo]', { zone: 'Europe/Berlin' }, '2024-07-01T03:00'],
  ['2024-07-01 12:00:00 Asia/Tokyo', {}, '2024-07-01T03:00'],
  ['2024-01-01 12:00:00 (PST)', {}, null],
  ['2024-01-01 12:00:00 (PST)', { zone: 'US/Pacific' }, '2024-01-01T20:00'],
  ['2024-01-01 12:00:00 CST', { zone: 'America/New_York' }, '2024-01-01T18:00'],
  ['2024-01-01 12:00:00 CST', { zone: 'Asia/Shanghai' }, '2024-01-01T04:00'],
  ['2024-01-01 12:00:00 CST', { zone: 'Europe/Berlin' }, null],
  ['2024-01-01 12:00:00 (local)', {}, null],
  ['2024-01-01 12:00:00 (local)', { zone: 'Europe/Berlin' }, '2024-01-01T11:00'],
])('%s with %j is %s', async (text, settings, time) => expect(await timeIn([text], settings)).toBe(time));
