import { describe, expect, test } from 'vitest';
import { MAX_DEPTH, MAX_RECORD_BYTES } from '../read/limits.ts';
import { readTopic, readWith } from '../read/reading.rig.ts';

const NOVEMBER = '2023-11-14T22:13:20.000Z';
const CSV = { format: 'csv', key: 1, time: 2, value: 3 };
const JSON_V = { format: 'json', key: 'k', value: 'v' };

describe('what is no reading is rejected with a reason, and is never zero', () => {
  test('a tombstone', async () => {
    const { outcomes } = await readTopic(['a,1700000000,35', { key: 'a', value: null }, 'a,1700000002,5']);
    expect(outcomes).toEqual([35, 'tombstone', 5]);
  });

  test('a record of another kind', async () => {
    const { outcomes } = await readTopic([
      '{"k":"a","t":1700000000,"v":35}',
      '{"note":"hi"}',
      '{"k":"a","t":1700000002,"v":5}',
    ]);
    expect(outcomes).toEqual([35, 'value_missing', 5]);
  });

  test('empty values, words, and JSON on a CSV topic', async () => {
    const garbage = ['', ' \n', 'ERR', 'a,1700000000,', 'a,1700000000,ERR', '{"a":[1,2,35,4]}', 'a,"1,35'];
    const { outcomes } = await readTopic(['a,1700000000,35', ...garbage]);
    const reasons = [
      'empty',
      'empty',
      'value_missing',
      'value_missing',
      'value_not_a_number',
      'malformed',
      'malformed',
    ];
    expect(outcomes).toEqual([35, ...reasons]);
  });

  test.each(['NaN', 'Infinity', '1e999', '0x10', '1_000', '3 5', '35k', '1.2.3', '-', '.', '1e', 'true'])(
    '%s',
    async (text) => {
      expect((await readWith(CSV, [`a,1,${text}`])).outcomes).toEqual(['value_not_a_number']);
    },
  );

  test('only null is missing, and zero is a reading', async () => {
    const { outcomes } = await readTopic([5, 0, null, 5].map((v) => JSON.stringify({ v })));
    expect(outcomes).toEqual([5, 0, 'value_missing', 5]);
  });

  test('stand-ins that are listed as missing, however they are spelled', async () => {
    const values = ['-200', '-200.0', 'n/a', '200'].map((value) => `a,1,${value}`);
    const { outcomes } = await readWith({ ...CSV, missing: [-200, 'n/a'] }, values);
    expect(outcomes).toEqual(['value_missing', 'value_missing', 'value_missing', 200]);
  });

  test('a record past a limit, after which reading goes on', async () => {
    const nested = (depth) => `{"v":1,"x":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
    const large = `{"v":1,"x":"${'x'.repeat(MAX_RECORD_BYTES)}"}`;
    const { outcomes } = await readWith(JSON_V, [
      nested(MAX_DEPTH),
      nested(MAX_DEPTH + 1),
      nested(1e6),
      large,
      '{"v":2}',
    ]);
    expect(outcomes).toEqual([1, 'too_deep', 'too_deep', 'too_large', 2]);
  });
});

describe('values', () => {
  test('numbers in strings', async () => {
    const { outcomes } = await readTopic(['{"k":"a","v":"035.50"}', '{"k":"a","v":""}']);
    expect(outcomes).toEqual([35.5, 'value_missing']);
  });

  test('a decimal comma', async () => {
    expect((await readTopic(['a;1700000000;30,5'])).outcomes).toEqual([30.5]);
  });

  test('a comma that could be either mark is refused where the sample showed none', async () => {
    const { rows } = await readWith({ ...CSV, delimiter: ';' }, ['a;1;1,234', 'a;1;30,5', 'a;1;30.5']);
    expect(rows).toMatchObject([
      { detail: expect.stringContaining('read.decimal') },
      { outcome: 30.5 },
      { outcome: 30.5 },
    ]);
  });

  test('a Connect decimal is decoded by its schema', async () => {
    const price = { field: 'price', name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: '2' } };
    const schema = { fields: [{ field: 'after', fields: [price] }] };
    const change = (price) => JSON.stringify({ schema, payload: { before: null, after: { id: 1, price } } });
    expect((await readTopic([change('EJo='), change('/w==')])).outcomes).toEqual([42.5, -0.01]);
    expect((await readTopic([change('EJo=')], { value: 'after.price' })).outcomes).toEqual([42.5]);
  });

  test('a Connect decimal without its schema is rejected with a hint', async () => {
    const { rows } = await readTopic(['{"payload":{"after":{"id":1,"price":"EJo="}}}'], { value: 'after.price' });
    expect(rows).toMatchObject([{ outcome: 'value_not_a_number', detail: expect.stringContaining('read.scale') }]);
  });

  test('a path through a name that is a number', async () => {
    const { read, rows } = await readTopic(['{"start":"1700000000","m":{"7":{"load":"35.0"}}}'], { value: 'm.7.load' });
    expect(read.time).toBe('start');
    expect(rows).toMatchObject([{ outcome: 35, time: NOVEMBER }]);
  });

  test('names with dots, array elements, and rows that are arrays', async () => {
    const at = async (value, json) => (await readWith({ format: 'json', value }, [json])).outcomes;
    expect(await at('cpu.load.1m', '{"cpu.load":{"1m":35}}')).toEqual([35]);
    expect(await at('v.1', '{"v":[5,35]}')).toEqual([35]);
    expect((await readTopic(['[[1700000000,35],[1700000001,5]]', '[1700000002,7]'])).outcomes).toEqual([35, 5, 7]);
  });
});

describe('times', () => {
  test('seconds and milliseconds mixed', async () => {
    const { rows } = await readTopic(['a,1700000000,35\na,1700000001000,5']);
    expect(rows.map((row) => row.time)).toEqual([NOVEMBER, '2023-11-14T22:13:21.000Z']);
  });

  test('an offset, a zone, and UTC by default', async () => {
    const timeOf = async (line, given) => (await readTopic([line], given)).rows[0].time;
    expect(await timeOf('a,2024-03-01T09:00:00+02:00,35')).toBe('2024-03-01T07:00:00.000Z');
    expect(await timeOf('a,2024-07-01 12:00:00,35', { zone: 'Europe/Berlin' })).toBe('2024-07-01T10:00:00.000Z');
    expect(await timeOf('a,2024-07-01 12:00:00,35')).toBe('2024-07-01T12:00:00.000Z');
  });

  test('times out of order are all kept', async () => {
    const { rows } = await readTopic(['a,10,35', 'a,30,5', 'a,20,31'], { value: 3, time: 2 });
    expect(rows.map((row) => Date.parse(row.time))).toEqual([10_000, 30_000, 20_000]);
  });

  test('a bad time leaves the value alone, and is counted', async () => {
    const { rows, batch } = await readWith(CSV, [
      'a,yesterday,35',
      'a,,5',
      '"a",soon,6',
      'a,soon,ERR',
      'a,1700000000,7',
    ]);
    expect(rows.map((row) => row.outcome)).toEqual([35, 5, 6, 'value_not_a_number', 7]);
    expect(batch.untimed).toBe(3);
  });
});

describe('what is forwarded', () => {
  test('a message of one row is whole, and long integers keep their digits', async () => {
    const message = '{"k":"a","v":35,"seq":123456789012345678,"in":{"id":123456789012345679}}\n';
    const { rows, reader, batch } = await readTopic([message]);
    expect(rows).toMatchObject([{ text: message, outcome: 35 }]);
    expect(reader.field('seq')(batch, 0)).toBe(123456789012345678n);
    expect(reader.field('in')(batch, 0)).toEqual({ id: '123456789012345679' });
  });

  test('a message of several lines gives a record for each', async () => {
    const { rows } = await readTopic(['a,1700000000,35\r\nb,1700000000,5\r\n']);
    expect(rows.map((row) => row.text)).toEqual(['a,1700000000,35', 'b,1700000000,5']);
  });

  test('an array of readings gives its elements, byte for byte', async () => {
    const elements = ['{"k":"a","v":35.0,"n":123456789012345678}', '{"k":"b", "v":5}', '{"k":"c","v":"off"}'];
    const { read, rows } = await readTopic([`{"rows":[${elements.join(' , ')}]}`]);
    expect(read).toMatchObject({ rows: 'rows', key: 'k', value: 'v' });
    expect(rows.map((row) => row.text)).toEqual(elements);
    expect(rows.map((row) => row.outcome)).toEqual([35, 5, 'value_not_a_number']);
  });

  test('elements take the key and the time that stand beside their array', async () => {
    const { rows } = await readTopic([
      '{"data":[{"load":35},{"load":5}],"count":2,"device":"pump","ts":1700000000}',
      '{"data":[]}',
    ]);
    const beside = { key: 'pump', time: NOVEMBER };
    expect(rows).toMatchObject([{ outcome: 35, ...beside }, { outcome: 5, ...beside }, { outcome: 'empty' }]);
  });

  test('an indented record is one row, also when it is broken', async () => {
    const indented = JSON.stringify({ k: 'a', v: 35, more: [{ v: 1 }] }, null, 2);
    const { outcomes } = await readWith(JSON_V, [indented, indented.replace('35', '3x5'), '[{"v":1},{"v":2}']);
    expect(outcomes).toEqual([35, 'malformed', 'malformed']);
  });

  test("JSON behind the registry's prefix needs no registry", async () => {
    const { rows, reader, batch } = await readTopic(['\0\0\0\0\x07{"k":"a","v":35}']);
    expect(rows).toMatchObject([{ outcome: 35, text: '\0\0\0\0\x07{"k":"a","v":35}' }]);
    expect(reader.field('k')(batch, 0)).toBe('a');
  });
});

describe('keys', () => {
  test('are trimmed and unescaped', async () => {
    expect((await readWith(CSV, [' a ,1,5', '"b ""c"", d",1,5'])).rows.map((row) => row.key)).toEqual([
      'a',
      'b "c", d',
    ]);
    expect((await readWith(JSON_V, ['{"k":"\\u00e9\\"","v":1}'])).rows[0].key).toBe('é"');
  });

  test('come from the Kafka key where the record has none', async () => {
    const keys = ['pump', Buffer.from([0, 0, 1, 2]), null];
    const { read, rows } = await readTopic(keys.map((key) => ({ key, value: '35.5' })));
    expect(read.key).toBe('kafka:key');
    expect(rows.map((row) => row.key)).toEqual(['pump', '258', '']);
  });
});

test('fields follow a batch that is used again', async () => {
  const { reader, batch } = await readWith(JSON_V, ['{"k":"a","v":1}']);
  const key = reader.field('k');
  expect(key(batch, 0)).toBe('a');
  batch.clear();
  batch.data.writeText('{"v":1,"k":"b"}');
  batch.messages.add(0, batch.data.size, 1, Number.NaN);
  reader.read(batch);
  expect(key(batch, 0)).toBe('b');
});

test('without a value to read, no record is rejected for lacking one', async () => {
  expect((await readWith({ format: 'json' }, ['{"name":"x"}'])).outcomes).toEqual([Number.NaN]);
  expect((await readWith({ format: 'csv' }, ['hello'])).outcomes).toEqual([Number.NaN]);
});
