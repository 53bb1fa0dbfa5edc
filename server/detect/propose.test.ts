import { describe, expect, test } from 'vitest';
import { batchOf, readTopic, readWith } from '../read/reading.rig.ts';
import { describeRead, detect, labelsOf, propose } from './propose.ts';

const detectIn = (messages, given = {}) => detect(batchOf(messages), given, true);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe('with no settings', () => {
  test.each([
    [['sensor_1, 1547718199, 35.8'], { format: 'csv', key: 1, time: 2, value: 3 }],
    [['7,1700000000000,35', '8,1700000000001,5'], { key: 1, time: 2, value: 3 }],
    [['a,1,35', 'a,2,5'], { key: 1, time: 2, value: 3 }],
    [['2013-12-02 21:15:00,73.967'], { key: null, time: 1, value: 2 }],
    [['2013-12-02 21:15:00,73.9', 'timestamp,value'], { time: 'timestamp', value: 'value' }],
    [['a\t1700000000\t35'], { delimiter: '\t', value: 3 }],
    [['a|1700000000|35'], { delimiter: '|', value: 3 }],
    [['x;y,1700000000,35'], { delimiter: ',', value: 3 }],
    [['ham;33,6'], { delimiter: ';', key: 1, value: 2, decimal: ',' }],
    [['{"name":"stock-0","price":42}'], { format: 'json', key: 'name', time: null, value: 'price' }],
    [
      ['{"id":"sensor_123","timestamp":1700000000000,"temperature":31.4,"site":"plant-3","battery":77}'],
      { key: 'id', time: 'timestamp', value: 'temperature' },
    ],
    [
      ['{"userId":7,"seq":1,"response_time":120,"createdAt":1700000000}'],
      { time: 'createdAt', value: 'response_time' },
    ],
    [
      ['{"before":{"id":1,"kg":2},"after":{"id":1,"kg":3},"source":{"pos":9},"op":"u","ts_ms":1700000000000}'],
      { key: 'after.id', time: 'ts_ms', value: 'after.kg' },
    ],
  ])('%j', async (messages, expected) => {
    expect((await detectIn(messages)).read).toMatchObject(expected);
  });

  test('a stray header names the columns, and is itself rejected', async () => {
    const { outcomes, read } = await readTopic(['timestamp,value', '2013-12-02 21:15:00,73.9']);
    expect(outcomes).toEqual(['header', 73.9]);
    expect(labelsOf(read)).toEqual({ format: 'csv', key: null, time: 'timestamp', value: 'value', unit: '' });
  });
});

describe('one bad first record', () => {
  const garbage = ['ERR', '', null, 'not,a,number', 'a,1700000000,ERR', '{"note":"hi"}', '{"broken', 'a;b;c'];

  test.each(garbage)('%j alone settles nothing', async (first) => {
    expect(await detectIn([first])).toBeUndefined();
  });

  test.each(garbage)('%j changes nothing', async (first) => {
    for (const make of [(n) => `${n},170000000${n},3${n}.5`, (n) => `{"k":"a","t":170000000${n},"v":${n}}`]) {
      expect(await detectIn([first, ...times(10, make)])).toEqual(await detectIn(times(10, make)));
    }
  });

  test('a field with a clear name keeps its place while it has no reading', async () => {
    expect(await detectIn(['{"value":null,"battery":77}'])).toMatchObject({ read: { value: 'value' }, settled: false });
  });

  const readings = ['a,1700000000,35', '{"id":"a","temperature":35}', '{"load":35}'];
  const odd = ['{"id":"a","battery":99}', '{"note":"hi"}', '{"value":1}', 'boot;99', 'hello,1'];
  const pairs = odd.flatMap((first) => readings.map((reading) => [first, reading]));

  test.each(pairs)('%j holds back %j until a second one comes, and then has no say', async (first, reading) => {
    expect(await detectIn([first, reading])).toMatchObject({ settled: false, doubt: { code: 'awaiting_readings' } });
    const detection = await detectIn([first, reading, reading]);
    // A lone `value` among records with no such name may be the very field that is meant.
    if (first.includes('value') && reading.includes('load')) expect(detection.doubt.message).toContain('--value');
    else expect(detection).toMatchObject({ settled: true, read: { value: (await detectIn([reading])).read.value } });
  });

  test.each([
    ['{"id":"a","battery":99}', true],
    ['hello,1', true],
    ['{"id":"a","temperature":35,"battery":99}', false],
    ['a,1700000000,35', false],
    ['2013-12-02 21:15:00,73.9', false],
  ])('%j alone is never final, and waits: %s', async (first, waits) => {
    const { settled, doubt } = await detectIn([first]);
    expect([settled, doubt !== undefined]).toEqual([false, waits]);
  });

  test('one record with the value that was given is final', async () => {
    expect((await detectIn(['{"battery":99}'], { value: 'battery' })).settled).toBe(true);
  });
});

describe('what would be a guess stops the run, and names the setting', () => {
  test.each([
    [['{"humidity":40,"pressure":1013}'], /--value one of: humidity \(such as 40\), pressure \(such as 1013\)/],
    [['{"temperature":40,"price":3}'], /--value one of: temperature .*price/],
    [['{"load":35,"alerts":[{"level":3}]}'], /--value one of: load .*alerts\[\]\.level/],
    [['a,1700000000,30,5'], /--value one of: 3 .* 4 /],
    [['a;1700000000;1,234'], /"1,234" .* --decimal/],
    [['a;1700000000;1.234'], /"1.234" .* --decimal/],
    [times(10, (n) => (n % 2 ? 'a,1700000000,35' : '{"v":35}')), /5 look like json and 5 look like csv.* --format/],
    [['\0\0\0\0\x01\x02a'], /--registry/],
  ])('%j', async (messages, message) => {
    await expect(detectIn(messages)).rejects.toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
  });

  test('the setting settles it', async () => {
    expect((await readTopic(['a;1700000000;1,234'], { decimal: ',' })).outcomes).toEqual([1.234]);
    expect((await readTopic(['a;1700000000;1,234'], { decimal: '.' })).outcomes).toEqual([1234]);
  });

  test('so does another value, or another column', async () => {
    expect((await readTopic(['a;1700000000;1.234', 'a;1700000000;2,5'])).outcomes).toEqual([1234, 2.5]);
    expect((await readTopic(['a;0,5;1.234'], { value: 3 })).outcomes).toEqual([1234]);
  });

  test('between semicolons, a later number that either mark would read is rejected', async () => {
    const { read } = await readTopic(['a;1700000000;950', 'a;1700000001;990']);
    const later = ['1.234', '1,234', '30.5', '30,5', '0.125', '1.234,5'].map((value) => `a;1700000002;${value}`);
    const unclear = { outcome: 'value_not_a_number', detail: expect.stringContaining('--decimal') };
    const clear = [30.5, 30.5, 0.125, 1234.5].map((outcome) => ({ outcome }));
    expect((await readWith(read, later)).rows).toMatchObject([unclear, unclear, ...clear]);
  });

  test('a name cannot be found in lines that have none', async () => {
    const lines = times(10, () => 'a,1700000000,35');
    await expect(detectIn(lines, { value: 'temp' })).rejects.toThrow(/no field "temp".*--columns/);
    expect((await readTopic(lines, { value: 'temp', columns: ['id', 'ts', 'Temp'] })).outcomes[0]).toBe(35);
  });

  test('a wizard still gets the candidates', async () => {
    const { problem, candidates, read } = await propose(batchOf(['{"id":"a","rh":40,"hpa":1013}']), {}, true);
    expect(problem.code).toBe('value_ambiguous');
    expect(read).toMatchObject({ format: 'json', key: 'id' });
    expect(candidates.filter((one) => one.isNumber)).toMatchObject([
      { field: 'rh', examples: ['40'] },
      { field: 'hpa', examples: ['1013'] },
    ]);
  });
});

describe('dates', () => {
  test('one that could be two days is not read, and the question offers both orders', async () => {
    const { questions, rows } = await readTopic(['a,03/04/2024,35']);
    const choices = [{ read: { dateOrder: 'dmy' } }, { read: { dateOrder: 'mdy' } }];
    expect(questions).toMatchObject([{ code: 'date_order', cause: expect.stringContaining('"03/04/2024"'), choices }]);
    expect(rows).toMatchObject([{ outcome: 35, time: null }]);
  });

  test('another date, or the setting, gives the order', async () => {
    expect((await readTopic(['a,03/04/2024,35', 'a,13/04/2024,5'])).rows[0].time).toMatch(/^2024-04-03/);
    expect((await readTopic(['a,03/04/2024,35'], { dateOrder: 'mdy' })).rows[0].time).toMatch(/^2024-03-04/);
  });

  test('a date and a clock in two columns are joined', async () => {
    const { read, rows } = await readTopic(['30/03/2004;18.00.00;2,6']);
    expect(read.time).toEqual([1, 2]);
    expect(rows).toMatchObject([{ outcome: 2.6, time: '2004-03-30T18:00:00.000Z' }]);
  });
});

test('given fields are found in any letter case, and one that is absent is noted', async () => {
  const { read, notes } = await detectIn(['{"Air Temp":3,"rh":4}'], { value: 'air_temp', key: 'site' });
  expect(read).toMatchObject({ value: 'Air Temp', key: 'site' });
  expect(notes).toEqual([expect.stringContaining('no field "site"')]);
});

test('the description states the zone, and no secret', () => {
  const registry = { url: 'http://me:secret@localhost:1', password: 'secret' };
  expect(describeRead({ format: 'avro', value: 'v', time: 't', registry })).toBe(
    'avro: value v, time t (in UTC where it has no offset)',
  );
});

test.each([
  [[], {}, []],
  [['', ''], {}, ['no_records']],
  [times(20, () => 'not a reading'), {}, ['value_unknown']],
  [['a,1700000000,35'], { value: 'temperature' }, ['field_unknown']],
])('why %j with %j holds no reading is explained', async (messages, given, codes) => {
  const doubts = [];
  expect(await detect(batchOf(messages), given, true, ({ code }) => doubts.push(code))).toBeUndefined();
  expect(doubts).toEqual(codes);
});
