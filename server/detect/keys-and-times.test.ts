import { describe, expect, test } from 'vitest';
import { readFile } from '../connectors/file/source.rig.ts';
import { batchOf, readTopic } from '../read/reading.rig.ts';
import { propose } from './propose.ts';

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const minute = (index) => new Date(Date.UTC(2024, 2, 1, 0, index)).toJSON();
const two = (number) => String(number).padStart(2, '0');

function fileSample(lines) {
  const sample = batchOf([`${lines.join('\n')}\n`]);
  return Object.assign(sample, { byteAddressed: true, next: sample.data.size, sourceEnd: sample.data.size });
}

const SOURCES = {
  file: [(lines, given) => readFile(`${lines.join('\n')}\n`, given), fileSample],
  topic: [readTopic, batchOf],
};

describe.each(Object.keys(SOURCES))('in a %s', (source) => {
  async function understood(lines, given = {}) {
    const [read, sampleOf] = SOURCES[source];
    const result = await read(lines, given);
    const rows = result.rows.filter(({ outcome }) => outcome !== 'header');
    const { questions } = await propose(sampleOf(lines), given, true);
    const [keys, times, values] = ['key', 'time', 'outcome'].map((part) => rows.map((row) => row[part]));
    return { read: result.read, keys, times, values, questions, codes: questions.map(({ code }) => code) };
  }
  const timed = (...times) => ['time,value', ...times.map((time) => `${time},35`)];
  const instants = (...times) => times.map((time) => new Date(`${time}Z`).toJSON());

  describe('the key', () => {
    test.each([1, 2, 4, 40])('of %i CloudEvents is their source', async (count) => {
      const event = (n) => ({ id: `e-${n}`, source: `/plant/${n % 2}`, time: minute(n), data: { temperature: 35 } });
      expect(await understood(many(count, (n) => JSON.stringify(event(n))))).toMatchObject({
        keys: many(count, (n) => `/plant/${n % 2}`),
        times: many(count, minute),
        values: many(count, () => 35),
        codes: [],
      });
    });

    test.each([2, 6, 6000])('of %i rows with a metric is the device and the metric', async (count) => {
      const row = (n) => `${minute(n >> 1)},d,${n % 2 ? '%,hum,70' : 'C,temp,5'}`;
      expect(await understood(['time,device,unit,metric,value', ...many(count, row)])).toMatchObject({
        keys: many(count, (n) => (n % 2 ? 'd/hum' : 'd/temp')),
        times: many(count, (n) => minute(n >> 1)),
        codes: [],
      });
    });

    test('is whatever tells apart rows with the same time, also where series follow each other', async () => {
      const row = (n) => `${minute(n % 6)},${n % 5 ? 'A' : 'B'},${n < 6 ? 'hall' : 'roof'},35`;
      const { keys } = await understood(['time,grade,room,value', ...many(12, row)]);
      expect(keys).toEqual(many(12, (n) => (n < 6 ? 'hall' : 'roof')));
    });

    const states = [
      ['quality', 'A', 'E'],
      ['unit', 'C', 'C'],
      ['status', 'running', 'idle'],
      ['q', 'good', 'bad'],
      ['message_id', 'm'],
    ];
    test.each(states)('is never a %s', async (name, one, other) => {
      for (const count of [2, 30]) {
        const row = (n) => `${minute(n)},${other ? [one, other][n % 2] : one + n},35`;
        const expected = { keys: many(count, () => ''), times: many(count, minute), codes: [] };
        expect(await understood([`time,${name},value`, ...many(count, row)])).toMatchObject(expected);
      }
    });

    test('is not an id that never repeats, even with a duplicate', async () => {
      const { read } = await understood(['id,time,value', ...many(30, (n) => `e${n || 1},${minute(n)},35`)]);
      expect(read.key).toBeNull();
    });

    test('that repeats at other times only is asked for, and the answer is followed', async () => {
      const lines = ['time,room,value', ...many(12, (n) => `${minute(n)},r${n % 3},35`)];
      const { read, questions } = await understood(lines);
      expect(read.key).toBeNull();
      expect(questions).toMatchObject([
        { about: 'key', choices: [{ read: { key: 'room' } }, { read: { key: null } }] },
      ]);
      const answered = await understood(lines, questions[0].choices[0].read);
      expect(answered).toMatchObject({ keys: many(12, (n) => `r${n % 3}`), codes: [] });
    });

    test.each([
      ['time,site,cpu,value', 'cpu', (n) => `${n % 4}`],
      ['time,# hostname,cpu,value', ['# hostname', 'cpu'], (n) => `h/${n % 4}`],
    ])('under %s may be a number, which is asked for', async (header, key, keyOf) => {
      const lines = [header, ...many(40, (n) => `${minute(n >> 2)},h,${n % 4},35.5`)];
      const [{ about, choices }] = (await understood(lines)).questions;
      expect([about, choices[0].read]).toEqual(['key', { key }]);
      expect(await understood(lines, { key })).toMatchObject({ keys: many(40, keyOf), codes: [] });
    });

    const polled = (n, count) => Date.UTC(2024, 2, 1, 9, 0, Math.floor(n / count), 120 + 3 * (n % count) + (n % 2));
    const asNvidia = (time) => new Date(time).toJSON().slice(0, -1).replace('T', ' ').replaceAll('-', '/');

    test.each([
      [2, 'index', (gpu) => gpu, 'index', (gpu) => `${gpu}`],
      [8, 'index', (gpu) => gpu, 'index', (gpu) => `${gpu}`],
      [4, 'gpu', (gpu) => gpu, 'gpu', (gpu) => `${gpu}`],
      [4, 'uuid', (gpu) => `GPU-a${gpu}`, 'uuid', (gpu) => `GPU-a${gpu}`],
      [2, 'name, serial', (gpu) => `T4, 132402101234${gpu}`, ['name', 'serial'], (gpu) => `T4/132402101234${gpu}`],
      [2, 'board', (gpu) => `132402101234${gpu}`, 'board', (gpu) => `132402101234${gpu}`],
      [4, 'name, index', (gpu) => `NVIDIA L4, ${gpu}`, ['name', 'index'], (gpu) => `NVIDIA L4/${gpu}`],
    ])('of %i GPUs with %s, polled milliseconds apart, is asked for', async (count, names, cells, key, keyOf) => {
      const lineOf = (n) => `${asNvidia(polled(n, count))}, ${cells(n % count)}, ${40 + (n % count)}, ${n % 7} %`;
      const lines = [`timestamp, ${names}, temperature.gpu, utilization.gpu [%]`, ...many(40, lineOf)];
      const value = 'utilization.gpu [%]';
      const [{ about, choices }] = (await understood(lines, { value })).questions;
      expect([about, choices[0].read]).toEqual(['key', { key }]);
      expect(await understood(lines, { value, key })).toMatchObject({
        keys: many(40, (n) => keyOf(n % count)),
        times: many(40, (n) => new Date(polled(n, count)).toJSON()),
        codes: [],
      });
    });

    test.each([
      ['a rising index in bursts', 'index', (n) => polled(n, 4), (n) => n],
      ['the count of a burst', 'seq', (n) => polled(n, 4), (n) => n % 4],
      ['a measurement in bursts', 'hum', (n) => polled(n, 4), (n) => 40 + ((n * n + (n >> 2)) % 3)],
      ['a slow measurement in bursts', 'hum', (n) => polled(n, 4), (n) => 40 + (n >> 4)],
      ['a counter that wraps', 'index', (n) => polled(0, 1) + 100 * n + (n % 3), (n) => n % 4],
      ['the hours of shifts', 'slot', (n) => polled(0, 1) + 36e5 * (24 * (n >> 3) + (n % 8)), (n) => n % 8],
    ])('is not asked for in one series with %s', async (_, name, timeOf, cellOf) => {
      const lines = [`time,${name},value`, ...many(40, (n) => `${new Date(timeOf(n)).toJSON()},${cellOf(n)},35.5`)];
      expect(await understood(lines)).toMatchObject({ keys: many(40, () => ''), codes: [] });
    });

    test.each([
      ['serial', '132402101234'],
      ['serial_number', '132402101'],
      ['imei', '86012345678901'],
    ])('may be a %s, which is no time although it has the size of one', async (name, digits) => {
      const lines = [`${name},value`, ...many(40, (n) => `${digits}${n % 2},35.5`)];
      const { keys, read } = await understood(lines);
      expect([keys, read.time]).toEqual([many(40, (n) => `${digits}${n % 2}`), null]);
    });

    test('is not asked for over a measurement that happens to part readings of one minute', async () => {
      const lines = ['time,hum,value', ...many(40, (n) => `${minute(n >> 1)},${40 + (n % 11)},35.5`)];
      expect(await understood(lines)).toMatchObject({ keys: many(40, () => ''), codes: [] });
    });

    test('stays the first column of lines that go on after the value', async () => {
      const { keys } = await understood(many(12, (n) => `d${n % 3},${minute(n)},35,door open`));
      expect(keys).toEqual(many(12, (n) => `d${n % 3}`));
    });

    test('stays a device, or the first of three columns, before any has repeated', async () => {
      const rows = many(30, (n) => `d${n},${minute(n)},35`);
      for (const lines of [rows, ['device,time,value', ...rows]])
        expect((await understood(lines)).keys).toEqual(many(30, (n) => `d${n}`));
    });
  });

  describe('the time', () => {
    test('that cannot be read is no key, and is asked for', async () => {
      const lines = timed('1 of 3 2024', '2 of 3 2024');
      expect(await understood(lines)).toMatchObject({
        keys: ['', ''],
        times: [null, null],
        codes: ['time_unreadable'],
      });
      const answered = await understood(lines, { timeFormat: "d 'of' M yyyy" });
      expect(answered).toMatchObject({ times: instants('2024-03-01T00:00', '2024-03-02T00:00'), codes: [] });
    });

    test.each([
      [['24/03/01', '24/03/02', '24/03/03'], '2024-03-01T00:00'],
      [['24.03.01', '24.03.02', '24.03.03'], '2024-03-01T00:00'],
      [['13/03/24', '14/03/24', '15/03/24'], '2024-03-13T00:00'],
      [['99/03/01', '99/03/02'], '1999-03-01T00:00'],
      [['01.03.24', '02.03.24'], '2024-03-01T00:00'],
      [['01/03/2024 22:00', '01/03/2024 23:00', '02/03/2024 00:00'], '2024-03-01T22:00'],
      [['03/01/2024 22:00', '03/01/2024 23:00', '03/02/2024 00:00'], '2024-03-01T22:00'],
      [['11/01/2023', '12/01/2023', '01/01/2024'], '2023-11-01T00:00'],
      [['2024-07-01 12:00:00 CEST'], '2024-07-01T10:00'],
      [['2024-07-01T12:00:00[Asia/Tokyo]'], '2024-07-01T03:00'],
      [['20160101:0010', '20160101:0110'], '2016-01-01T00:10'],
      [['202403010010', '202403010020'], '2024-03-01T00:10'],
    ])('in %j starts at %s', async (texts, first) => {
      const { times, keys, codes } = await understood(timed(...texts));
      expect([times[0], keys[0], codes]).toEqual([...instants(first), '', []]);
      expect(times).toEqual(times.toSorted());
    });

    test.each([
      [['01/01/2024', '01/02/2024', '01/03/2024'], 'date_order', 2],
      [['24/03/01', '24/03/02'], 'date_order', 2],
      [['13/03/2024', '03/14/2024'], 'date_order', 2],
      [['2024-01-01 12:00:00 (PST)'], 'time_zone', 2],
      [['45352.5', '45352.6'], 'time_unit', 3],
      [['1880', '1881', '1882'], 'time_unit', 2],
    ])('in %j is asked for, and each answer gives its example', async (texts, code, count) => {
      const { questions, times } = await understood(timed(...texts));
      expect(questions).toMatchObject([{ code, about: 'time', choices: { length: count } }]);
      expect(times.at(-1)).toBeNull();
      for (const { read, example } of questions[0].choices.filter((choice) => choice.example)) {
        const answered = await understood(timed(...texts), read);
        expect([answered.times[0], answered.codes]).toEqual([new Date(example).toJSON(), []]);
      }
    });

    test.each([
      ['93000 100000', '09:30 10:00'],
      ['15 100 1015', '00:15 01:00 10:15'],
      ['1500 10000 13000', '00:15 01:00 01:30'],
      ['0 5 100 115 130', '00:00 00:05 01:00 01:15 01:30'],
      ['500 1000 3000 10000', '- - - -'],
    ])('may be a date and a clock that has lost its first zeros: %s', async (clocks, shown) => {
      const { times } = await understood(['date,time,value', ...clocks.split(' ').map((at) => `20240301,${at},35`)]);
      expect(times).toEqual(shown.split(' ').map((at) => (at === '-' ? null : `2024-03-01T${at}:00.000Z`)));
    });

    test.each(['638448804000000000', '133537572000000000'])(
      '%s, in ticks, is not taken for nanoseconds',
      async (text) => {
        expect(await understood(timed(text))).toMatchObject({ times: [null], codes: ['time_unit'] });
      },
    );

    test('in an unknown zone is not taken for UTC', async () => {
      const lines = timed('2024-01-01 12:00:00 NPT');
      expect(await understood(lines)).toMatchObject({ times: [null], codes: ['time_zone'] });
      expect((await understood(lines, { zone: 'Asia/Kathmandu' })).times).toEqual(instants('2024-01-01T06:15'));
    });

    test('is in order on the night that clocks go back', async () => {
      const lines = timed(...['02:00', '02:30', '02:00', '02:30'].map((clock) => `2024-10-27 ${clock}`));
      const expected = instants(...['00:00', '00:30', '01:00', '01:30'].map((clock) => `2024-10-27T${clock}`));
      expect((await understood(lines, { zone: 'Europe/Berlin' })).times).toEqual(expected);
    });

    test.each([{}, { time: 'year' }])('may be a year, with %j', async (given) => {
      const { times } = await understood(['year,value', '1880,35', '1881,5'], given);
      expect(times).toEqual(instants('1880-01-01T00:00', '1881-01-01T00:00'));
    });

    test.each([
      ['No,Year,Month,Day,Hour,value', '1,2024,3,1,5,35', '2024-03-01T05:00'],
      ['YY,MM,DD,hh,mm,value', '2024,03,01,05,50,35', '2024-03-01T05:50'],
      ['STN,YYYYMMDD,HH,value', '260,20240301,5,35', '2024-03-01T05:00'],
      ['<DATE>,<TIME>,<VALUE>', '20240301,093000,35', '2024-03-01T09:30'],
      ['time,date,value', '93015,20240301,35', '2024-03-01T09:30:15'],
      ['date,time,value', '2024-03-01,0930,35', '2024-03-01T09:30'],
      ['date,hour,value', '2024-03-01,5,35', '2024-03-01T05:00'],
      ['"Date Time, GMT-04:00",value', '03/14/2024 01:00:00 PM,35', '2024-03-14T17:00'],
      ['Time (UTC+05:30),value', '2024-03-01 12:00,35', '2024-03-01T06:30'],
      ['time [Europe/Berlin],value', '2024-07-01 12:00,35', '2024-07-01T10:00'],
      ['datetime,tz_cd,value', '2024-07-01 12:00,EDT,35', '2024-07-01T16:00'],
    ])('under %s is read', async (header, row, time) => {
      expect(await understood([header, row])).toMatchObject({ times: instants(time), keys: [''], codes: [] });
    });

    test('under a name with an abbreviation is asked for', async () => {
      const { times, questions } = await understood(['Time (CET),value', '2024-07-01 12:00,35']);
      expect(times).toEqual([null]);
      expect(questions[0].choices).toEqual([
        { read: { zone: 'Europe/Berlin' }, example: '2024-07-01T10:00:00Z' },
        { read: { zone: 'Etc/GMT-1' }, example: '2024-07-01T11:00:00Z' },
      ]);
    });
  });
});

describe('a long file', () => {
  test('whose first 13th is past the sample is read day first', async () => {
    const row = (n) => {
      const [, day, clock] = /-(\d\d)T(.{8})/.exec(new Date(Date.UTC(2024, 2, 1) + n * 20_000).toJSON());
      return `${day}/03/2024 ${clock},35`;
    };
    const { rows, untimed } = await readFile(['time,value', ...many(60_000, row)].join('\n'));
    expect([rows.length, untimed, rows[0].time]).toEqual([60_000, 0, minute(0)]);
  });

  test('is settled by one row that thinning would miss', async () => {
    const lines = ['date,value', ...many(20_000, (n) => `${two(1 + (n % 3))}/03/2024,35`)];
    expect((await propose(fileSample(lines), {}, true)).questions).toMatchObject([{ code: 'date_order' }]);
    const { read, questions } = await propose(fileSample(lines.with(12_346, '13/03/2024,5')), {}, true);
    expect([read.dateOrder, questions]).toEqual(['dmy', []]);
  });
});

test('a Kafka key that is new in each message is asked for', async () => {
  const messages = many(12, (n) => ({ key: `m${n}`, value: `${minute(n)},35` }));
  const { read, questions } = await propose(batchOf(messages), {}, true);
  expect([read.key, questions[0].choices[0].read]).toEqual([null, { key: 'kafka:key' }]);
});
