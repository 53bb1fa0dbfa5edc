import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CHUNK_BYTES } from '../../connectors/file/rows.ts';
import { readFile } from '../../connectors/file/source.rig.ts';
import { propose } from '../../detect/propose.ts';
import { batchOf, readTopic, readWith, SEEDED } from '../reading.rig.ts';

const NS = '1700000000000000000';
const TIME = '2023-11-14T22:13:20.000Z';
const LATER = '2023-11-14T22:14:20.123Z';
const READ = { format: 'influx', value: 'temp', key: '_series', time: '_time' };
const LINES = [`room,host=h0 temp=35,hum=50i ${NS}`, 'room,host=h1 temp=5.5,hum=60i 1700000060123456789'];
const READINGS = [
  { outcome: 35, key: 'room,host=h0', time: TIME },
  { outcome: 5.5, key: 'room,host=h1', time: LATER },
];

describe.each(
  Object.entries({
    'a topic': readTopic,
    'a topic whose messages end their line': (lines, given) =>
      readTopic(
        lines.map((line) => `${line}\n`),
        given,
      ),
    'one message': (lines, given) => readTopic([lines.join('\n')], given),
    'a file': (lines, given) => readFile(lines.join('\n'), given),
    'a file with comments': (lines, given) =>
      readFile(`\ufeff# DML\r\n\r\n${lines.join('\r\n  # a b=1\r\n')}\r\n#`, given),
  }),
)('%s', (_, readLines) => {
  test('is detected, with the series as the key', async () => {
    expect(await readLines(LINES)).toMatchObject({ read: READ, rows: READINGS });
  });

  test('any field can be the value, and a tag or the measurement the key', async () => {
    expect((await readLines(LINES, { value: 'hum', key: 'Host' })).rows).toMatchObject([
      { outcome: 50, key: 'h0', time: TIME },
      { outcome: 60, key: 'h1', time: LATER },
    ]);
    expect((await readLines(LINES, { key: 'measurement' })).rows).toMatchObject([{ key: 'room' }, { key: 'room' }]);
  });

  test('escapes are undone in names, tags and strings', async () => {
    const line = String.raw`my\ room,the\ site=Hall\ 1\,\=a note="say \"x\", air\ temp=9 \\",air\ temp=35u ${NS}`;
    const keyOf = async (key) => (await readLines([line, line], { key })).rows[0];
    expect(await keyOf('the site')).toMatchObject({ outcome: 35, key: 'Hall 1,=a', time: TIME });
    expect((await keyOf('note')).key).toBe('say "x", air\\ temp=9 \\');
    expect((await keyOf(undefined)).key).toBe(String.raw`my\ room,the\ site=Hall\ 1\,\=a`);
  });

  test('lines that have no usable value are rejected with their reason', async () => {
    const others = {
      [`cpu,host=h0 idle=99 ${NS}`]: 'value_missing',
      [`room temp=true ${NS}`]: 'value_not_a_number',
      [`room temp="warm" ${NS}`]: 'value_not_a_number',
      [`room temp=NaN ${NS}`]: 'value_not_a_number',
      [`room temp=-4e1,hum=NaN ${NS}`]: -40,
      'room temp=35 soon': 'malformed',
      'room temp=35,5': 'malformed',
      'room temp=35,note="open': 'malformed',
      'room,temp=35': 'malformed',
    };
    const { outcomes } = await readLines([...LINES, ...Object.keys(others), ...LINES]);
    expect(outcomes).toEqual([35, 5.5, ...Object.values(others), 35, 5.5]);
  });

  test('a timestamp may be missing, or in another precision', async () => {
    const { rows } = await readLines(['a temp=1 1700000000', 'a temp=2', 'a temp=3 1700000060123']);
    expect(rows.map(({ time }) => time)).toEqual([TIME, null, LATER]);
    expect((await readLines(['a temp=1', 'a temp=2'])).read).toMatchObject({ key: '_series', time: null });
  });

  test('a tag that holds a number is never taken for the value', async () => {
    const { rows } = await readLines([`cpu,value=0 load=35 ${NS}`, `cpu,value=1 load=5 ${NS}`]);
    expect(rows).toMatchObject([{ outcome: 35, key: 'cpu,value=0' }, { outcome: 5 }]);
  });
});

test("Telegraf's system metrics need a choice among their fields", async () => {
  const lines = [
    `cpu,cpu=cpu-total,host=web-1 usage_idle=64.5,usage_user=35.5 ${NS}\n`,
    `system,host=web-1 uptime_format="14 days, 11:07" ${NS}\n`,
    `disk,host=web-1,path=\\C: free=18446744073709551615u ${NS}\n`,
    `cpu,cpu=cpu-total,host=web-1 usage_idle=95,usage_user=5 ${NS}\n`,
  ];
  expect((await propose(batchOf(lines), {}, true)).problem.message).toMatch(/usage_idle.*usage_user/);
  expect((await readTopic(lines, { value: 'usage_user' })).rows).toMatchObject([
    { outcome: 35.5, key: 'cpu,cpu=cpu-total,host=web-1', time: TIME, text: lines[0] },
    { outcome: 'value_missing' },
    { outcome: 'value_missing' },
    { outcome: 5 },
  ]);
});

test('CSV with an equals sign in a cell stays CSV', async () => {
  expect((await readTopic(['a,1700000000,35,door open=1', 'b,1700000000,5,x y=2'])).read.format).toBe('csv');
});

test('fields reach shapes and process functions with their types', async () => {
  const line = `# first\nroom,host=h\\ 0 temp=35,n=-2i,big=18446744073709551615u,on=T,off=false,s="a\\"b" ${NS}\n`;
  const { reader, batch } = await readWith(READ, [line, 'room temp=1', null]);
  const fields = { host: 'h 0', temp: 35, n: -2, big: 2n ** 64n - 1n, on: true, off: false, s: 'a"b' };
  for (const [name, value] of Object.entries({ ...fields, _measurement: 'room', _time: BigInt(NS), x: undefined }))
    expect(reader.field(name)(batch, 0), name).toBe(value);
  expect([1, 2].map((row) => reader.field('host')(batch, row))).toEqual([undefined, undefined]);
});

test('lines and comments that cross the end of a chunk are read once', async () => {
  const count = CHUNK_BYTES / 10;
  const lines = Array.from({ length: count }, (_, at) => `# a temp=1 ${at}\na,b=c temp=${at} ${NS}\n`);
  const { rows } = await readFile(lines.join(''));
  expect(rows.map(({ outcome, time }) => `${outcome} ${time}`)).toEqual(lines.map((_, at) => `${at} ${TIME}`));
});

test('the one-pass reader agrees with the full one', async () => {
  const pieces = fc.constantFrom(...' ,="\\\n\r\t#i5é-', 'temp=', ',host=', ',temp=7', '');
  const time = fc.oneof(
    fc.constantFrom('', ' 1700000000', ' 1700000000000999999', ' 1700000000000998999', ` ${NS}`),
    fc.bigInt(0n, 10n ** 12n).map((later) => ` ${BigInt(NS) + later}`),
    fc.bigInt(0n, 2n ** 63n).map((nanoseconds) => ` ${nanoseconds}`),
  );
  const fields = fc.constantFrom(
    'temp=35',
    'a=1,temp=2,host=3',
    'a="x, y",temp=-1i,b=t',
    'temp=1e2,host="z"',
    'a_longer_name=1,a_name_longer_than_sixteen=2,temp=3,tempo=4,x+y=a&b',
  );
  const series = fc.constantFrom(
    'm',
    'm,host=h0',
    'm,a=b,host=h1,temp=3',
    'm,a=b,temp=3,host=h2',
    'a_measurement_of_some_length,host=h0',
    'a_measurement_of_more_length,host=h0',
  );
  const message = fc
    .tuple(series, fields, time, fc.nat(60), pieces, fc.nat(2))
    .map(([name, set, stamp, at, piece, cut]) => {
      const line = `${name} ${set}${stamp}`;
      return line.slice(0, at) + piece + line.slice(at + cut);
    });
  const chosen = fc.record({
    key: fc.constantFrom('_series', 'host', null),
    time: fc.constantFrom('_time', null),
    timeUnit: fc.constantFrom(undefined, undefined, 'ns', 'us'),
  });
  const seen = async (read, messages) => {
    const { rows, batch } = await readWith(read, messages);
    const timeText = (row) => batch.data.bytes.toString('utf8', batch.timeStart[row], batch.timeEnd[row]);
    return [rows, rows.map((_, row) => timeText(row)), batch.untimed];
  };
  const agree = fc.asyncProperty(fc.array(message, { maxLength: 20 }), chosen, async (messages, roles) => {
    const read = { ...READ, ...roles };
    // The one-pass reader is not used with `missing`.
    expect(await seen(read, messages)).toEqual(await seen({ ...read, missing: [] }, messages));
  });
  await fc.assert(agree, SEEDED);
});
