import { describe, expect, test } from 'vitest';
import { ByteWriter } from '../base/bytes.ts';
import { CHUNK_BYTES } from '../connectors/file/rows.ts';
import { readFile } from '../connectors/file/source.rig.ts';
import { writeLine } from '../connectors/lines.ts';
import { readTopic, readWith } from '../read/reading.rig.ts';
import { EPOCH, reading, SOURCES, valueQuestion } from './sources.rig.ts';

const json = JSON.stringify;
const RECORDS = [
  { device: 'a', ts: EPOCH, temperature: 35 },
  { device: 'a', ts: EPOCH + 60, temperature: 5 },
];
const READINGS = [reading('a', 0, 35), reading('a', 60, 5)];
const offered = (proposal) => valueQuestion(proposal).choices.map(({ read }) => read.value);

describe.each(SOURCES)('in $source', ({ read, proposeFor }) => {
  describe('JSON inside a string', () => {
    test('is found by its path, and the record is forwarded as it came', async () => {
      const lines = RECORDS.map(({ device, ...rest }) =>
        json({ topic: `room/${device}`, qos: 1, payload: json(rest) }),
      );
      const found = await read(lines);
      expect(found.read).toMatchObject({ value: 'payload.temperature', time: 'payload.ts' });
      expect(found.rows).toMatchObject([reading('room/a', 0, 35), reading('room/a', 60, 5)]);
      expect(found.rows.map(({ text }) => text)).toEqual(lines);
    });

    test.each(
      Object.entries({
        'a whole message': RECORDS.map((record) => json(json(record))),
        'an indented one': RECORDS.map((record) => json(json(record, null, 2))),
        'a whole array': [json(json(RECORDS))],
        'an array of strings': [json(RECORDS.map((record) => json(record)))],
        'an array in a field': [json({ qos: 1, payload: json(RECORDS) })],
        'an array further in': [json({ qos: 1, payload: json({ rows: RECORDS }) })],
        'an SNS notification in an SQS event': [
          json({ Records: RECORDS.map((record) => ({ body: json({ Type: 'Notification', Message: json(record) }) })) }),
        ],
        "Kafka Connect's envelope": RECORDS.map((record) =>
          json({ schema: { type: 'string' }, payload: json(record) }),
        ),
      }),
    )('%s', async (_, lines) => {
      expect((await read(lines)).rows).toMatchObject(READINGS);
    });

    test('that is broken costs only its record', async () => {
      const payloads = [json(RECORDS[0]), '{"temperature":99', '{"temperature":99} x', 'offline', json(RECORDS[1])];
      const { outcomes } = await read([...payloads.map((payload) => json({ payload })), json('{"temperature":9')]);
      expect(outcomes).toEqual([35, 'value_missing', 'value_missing', 'value_missing', 5, 'malformed']);
    });

    test('does not displace a value outside it', async () => {
      expect((await read(RECORDS.map((record) => json({ ...record, raw: '{"v":3.3}' })))).rows).toMatchObject(READINGS);
    });
  });

  describe('arrays', () => {
    const feature = (mag, at) => ({
      type: 'Feature',
      properties: { mag, time: (EPOCH + at * 60) * 1000, sig: 400 + at, station: 'a' },
      geometry: { type: 'Point', coordinates: [-116.7, 33.5, 12] },
    });
    const QUAKES = json({
      type: 'FeatureCollection',
      metadata: { generated: EPOCH * 1000, status: 200, count: 2 },
      features: [35, 5].map(feature),
      bbox: [-179, -60, 0, 179, 70, 600],
    });

    test('the features of GeoJSON are offered whole', async () => {
      expect(offered(await proposeFor([QUAKES]))).toEqual(['properties.mag', 'properties.sig']);
      expect((await read([QUAKES], { value: 'properties.mag' })).rows).toMatchObject(READINGS);
    });

    test('also beside other numbers', async () => {
      const lines = [QUAKES.replace('{', '{"radius":50,')];
      const values = offered(await proposeFor(lines));
      expect(values).toContain('features[].properties.mag');
      expect(values.join()).not.toMatch(/\.\d|metadata/);
      expect((await read(lines, { value: 'features[].properties.mag' })).rows).toMatchObject(READINGS);
    });

    test('an element that is given by its number is read, with a note', async () => {
      const { outcomes, notes } = await read([QUAKES], { value: 'features.1.properties.mag' });
      expect([outcomes, notes]).toEqual([[5], [expect.stringContaining('one element of an array')]]);
    });

    test('within arrays are all read, with the nearest key and time', async () => {
      const sites = [
        { device: 'a', height: 3, readings: [{ v: 35 }, { v: 5, ts: EPOCH + 60 }] },
        { device: 'c', height: 4, readings: [] },
        { device: 'b', height: 9, readings: [{ v: 31 }, { v: 6, ts: EPOCH + 60 }] },
      ];
      const found = await read([json({ ts: EPOCH, sites })]);
      expect(found.read.rows).toBe('sites[].readings');
      expect(found.rows).toMatchObject([...READINGS, reading('b', 0, 31), reading('b', 60, 6)]);
      expect(found.rows[0].text).toBe('{"v":35}');
      expect((await read([json({ ts: EPOCH, sites })], { rows: 'sites.*.readings' })).rows).toEqual(found.rows);
    });

    test.each([json([[RECORDS[0]], [RECORDS[1]]]), json({ pages: [[], RECORDS] }), json({ pages: [[RECORDS]] })])(
      'directly within arrays: %s',
      async (line) => expect((await read([line])).rows).toMatchObject(READINGS),
    );

    test('records that come with and without the array are all read', async () => {
      expect((await read([json(RECORDS[0]), json({ batch: [RECORDS[1]] })])).rows).toMatchObject(READINGS);
    });

    test("Prometheus's answers to range queries and to instant ones", async () => {
      const metric = { host: 'a' };
      const values = [
        [EPOCH, '35'],
        [EPOCH + 60, '5'],
      ];
      const answer = (result) => [json({ status: 'success', data: { result } })];
      expect((await read(answer([{ metric, values }]))).rows).toMatchObject(READINGS);
      expect((await read(answer(values.map((value) => ({ metric, value }))))).rows).toMatchObject(READINGS);
    });

    test("ThingsBoard's time series, an array for each quantity", async () => {
      const series = (...values) => values.map((value, at) => ({ ts: (EPOCH + at * 60) * 1000, value }));
      const lines = [json({ temperature: series('35', '5'), humidity: series('70', '71') })];
      expect(offered(await proposeFor(lines))).toEqual(['temperature[].value', 'humidity[].value']);
      const { rows } = await read(lines, { value: 'temperature[].value' });
      expect(rows).toMatchObject([reading('', 0, 35), reading('', 60, 5)]);
    });
  });

  describe('what is refused by name', () => {
    const hourly = { time: ['2024-03-01T00:00', '2024-03-01T01:00'], temperature_2m: [35, 5] };
    const name = { bn: 'urn:dev:1:', n: 'temp' };
    test.each([
      [{ device: 'a', timestamps: [EPOCH, EPOCH + 60], values: [35, 5] }, /timestamps and values are parallel arrays/],
      [{ device: 'a', timestamps: [EPOCH], values: [35] }, /parallel arrays/],
      [{ latitude: 52.5, elevation: 38, hourly }, /hourly.time and hourly.temperature_2m are parallel arrays/],
      [{ series: [{ times: [1, 2], load: [35, 5] }] }, /series\[\].load are parallel arrays/],
      [{ device: 'a', interval: 60, values: [35, 5] }, /values is an array of bare numbers/],
      [[35, 5, 7], /array of bare numbers/],
      [[{ ...name, bv: 30, v: 5 }, { v: -25 }], /SenML packs with a base value/],
      [
        [
          { ...name, bt: EPOCH, v: 35 },
          { t: 60, v: 5 },
        ],
        /SenML packs with a base time/,
      ],
      [{ bn: '/3303/0/', bt: EPOCH, e: [{ n: '5700', v: 35, t: -5 }] }, /SenML packs with a base time/],
    ])('%j', async (record, message) => {
      await expect(read([json(record)])).rejects.toMatchObject({
        kind: 'usage',
        message: expect.stringMatching(message),
      });
    });

    test.each([{ value: 'values' }, { rows: 'values' }])('parallel arrays, also with %j', async (given) => {
      await expect(read([json({ ts: [EPOCH, EPOCH + 60], values: [35, 5] })], given)).rejects.toThrow(
        /parallel arrays/,
      );
    });

    test('SenML with a base time is read without times, as the question says', async () => {
      const lines = [
        json([
          { n: 'a', bt: EPOCH, v: 35 },
          { n: 'a', t: 60, v: 5 },
        ]),
      ];
      const [choice] = valueQuestion(await proposeFor(lines)).choices;
      expect((await read(lines, choice.read)).rows).toMatchObject(READINGS.map((row) => ({ ...row, time: null })));
    });

    test('SenML that names each device once leaves the key open', async () => {
      const lines = ['a', 'b'].map((bn) =>
        json([
          { bn, n: 'temp', v: 35 },
          { n: 'temp', v: 5 },
        ]),
      );
      expect((await proposeFor(lines)).questions).toContainEqual(
        expect.objectContaining({ code: 'senml_base', about: 'key' }),
      );
    });

    test('but not resolved SenML, nor a battery voltage named bv', async () => {
      const resolved = RECORDS.map(({ ts, temperature }) => ({ n: 'a', t: ts, v: temperature }));
      expect((await read([json(resolved)])).rows).toMatchObject(READINGS);
      expect((await read(RECORDS.map((record) => json({ ...record, bv: 3.3 })))).rows).toMatchObject(READINGS);
    });
  });

  test.each(['NaN', 'Infinity', '-Infinity', 'nan', '-inf'])('%s rejects only as the value', async (word) => {
    const line = (at, temp, hum) => `{"device":"a","ts":${EPOCH + at},"temp":${temp},"hum":${hum}}`;
    const { rows } = await read([line(0, 35, word), line(30, word, 50), line(60, 5, word), line(90, 7, `${word}x`)]);
    expect(rows).toMatchObject([READINGS[0], { outcome: 'value_not_a_number' }, READINGS[1], { outcome: 'malformed' }]);
  });
});

test('a NaN that the end of a chunk cuts in two', async () => {
  const first = `${'{"v":1}'.padEnd(CHUNK_BYTES - '\n{\n"v":2,"hum":Na'.length)}\n`;
  expect((await readFile(`${first}{\n"v":2,"hum":NaN}\n`)).outcomes).toEqual([1, 2]);
});

test('an indented record with NaN is written on one line', async () => {
  const { batch } = await readTopic(['{\n  "v": 2,\n  "hum": NaN\n}']);
  const out = new ByteWriter();
  writeLine(out, batch.data, batch.start[0], batch.end[0]);
  expect(out.written().toString()).toBe('{"v": 2,"hum": NaN}\n');
});

test('a key inside a string is read also after records that had none there', async () => {
  const lines = ['{"v":1,"p":null}', json({ v: 2, p: json({ k: 'é"' }) }), '{"v":3,"p":"off"}'];
  const { rows } = await readWith({ format: 'json', value: 'v', key: 'p.k' }, lines);
  expect(rows.map(({ key }) => key)).toEqual(['', 'é"', '']);
});

test('shapes and process functions reach into strings, and leave the batch as it is', async () => {
  const payload = '{"v":35,"hum":NaN,"in":{"x":NaN,"note":"NaN"}}';
  const { reader, batch } = await readTopic([json({ payload }), json(json({ payload }))]);
  const { size } = batch.data;
  const fields = ['payload', 'payload.v', 'payload.hum', 'payload.in'].map((name) => reader.field(name));
  for (const row of [0, 1]) {
    expect(fields.map((field) => field(batch, row))).toEqual([payload, 35, undefined, { x: null, note: 'NaN' }]);
  }
  expect(batch.data.size).toBe(size);
});

test('saved settings that name one element read what they did', async () => {
  const saved = { format: 'json', rows: 'pages', value: '0.v' };
  expect((await readWith(saved, ['{"pages":[[{"v":1},{"v":2}],[{"v":3}]]}'])).outcomes).toEqual([1, 3]);
});

test('one odd message with an array does not unsettle a topic', async () => {
  const { outcomes } = await readTopic(['{"boot":[{"step":1}]}', '{"load":35}', '{"load":5}']);
  expect(outcomes).toEqual(['value_missing', 35, 5]);
});
