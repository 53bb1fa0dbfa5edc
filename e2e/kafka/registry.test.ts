import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { afterAll, beforeAll } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { createReader } from '../../server/read/reader.ts';
import { batchOf, readTopic, readWith, rowsOf, SEEDED } from '../../server/read/reading.rig.ts';
import { avroRecord, framed, inAvro, startStandIn } from '../../server/read/registry/registry.rig.ts';
import { startApicurio } from '../support/apicurio.ts';
import { Instance } from '../support/instance.ts';
import { buildRelease, hasCommit, RELEASES } from '../support/released.ts';
import { counted, valuesOf } from '../support/routing.ts';
import { makeCertificates, PASSPHRASE } from '../support/secured-kafka.ts';
import { describe, expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const NOVEMBER = '2023-11-14T22:13:20.000Z';
const MILLIS = Date.parse(NOVEMBER);

const FIRST = avroRecord('Reading', {
  id: 'string',
  ts: { type: 'long', logicalType: 'timestamp-millis' },
  value: 'double',
});
const SECOND = avroRecord('Reading', {
  tags: { type: 'array', items: 'null' },
  value: ['null', 'int', 'double'],
  extra: { type: 'map', values: 'long' },
  id: 'string',
});
const PRICE = avroRecord('Price', { amount: { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 } });
const TRADE = avroRecord('Trade', { day: { type: 'int', logicalType: 'date' }, price: 'Price', seq: 'long' });
const PLACE = 'syntax = "proto3"; package p; message Place { string site = 1; }';
const MESSAGES = `syntax = "proto3"; package p;
  import "place.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
  message Reading { string sensor_id = 1; google.protobuf.Timestamp at = 2; double value = 3; Place place = 4; int64 seq = 5; }
  message Outer { enum Kind { A = 0; } message Sparse { optional float value = 1; } message Boxed { google.protobuf.Int32Value value = 1; } }`;
const DECIMAL = 'io.debezium.data.VariableScaleDecimal';
const CHANGE = {
  ...avroRecord('Value', {
    net: avroRecord(DECIMAL, { scale: 'int', value: 'bytes' }),
    tax: ['null', DECIMAL],
    level: 'float',
    before: ['null', 'pg-1.2024.sales.Value'],
  }),
  namespace: 'pg-1.2024.sales',
};
const long = (logicalType) => ({ type: 'long', logicalType });
const TIMES = avroRecord('Times', {
  millis: long('local-timestamp-millis'),
  micros: ['null', long('local-timestamp-micros')],
  row: { type: 'long', 'connect.name': 'io.debezium.time.Timestamp' },
  instant: long('timestamp-millis'),
});
const CONNECT = `syntax = "proto3"; package shop;
  import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "google/protobuf/descriptor.proto";
  import "google/type/date.proto"; import "google/type/timeofday.proto"; import "google/type/dayofweek.proto";
  extend google.protobuf.FieldOptions { string unit = 50000; }
  message ConnectDefault1 {
    double value = 1 [(unit) = "kg"];
    confluent.type.Decimal price = 2 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }, { key: "precision", value: "9" }] }];
    google.type.Date day = 3; google.type.TimeOfDay clock = 4; float level = 5; google.type.DayOfWeek weekday = 6;
    VariableScaleDecimal tax = 7;
    message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }
  }`;
const KEY = avroRecord('Key', { site: 'string', line: 'int' });
const ORDER = avroRecord('Order', {
  shop: 'string',
  ts: 'long',
  price: 'double',
  qty: ['null', 'int'],
  paid: 'boolean',
  currency: { type: 'enum', name: 'Currency', symbols: ['EUR', 'USD'] },
  item: avroRecord('Item', { kind: 'string' }),
});
const ORDER_PROTO = `syntax = "proto3";
  message Order {
    enum Currency { EUR = 0; USD = 1; }
    message Item { string kind = 1; }
    string shop = 1; int64 ts = 2; double price = 3; optional int32 qty = 4; bool paid = 5;
    Currency currency = 6; Item item = 7;
  }`;

let apicurio: Awaited<ReturnType<typeof startApicurio>>;
const registry = { url: '' };
const read = { format: 'avro', value: 'value', registry, decoding: 'full' };
const ids = {};

beforeAll(async () => {
  apicurio = await startApicurio();
  registry.url = apicurio.url;
  const referring = (name, subject) => ({ references: [{ name, subject, version: 1 }] });
  const schemas = {
    first: [FIRST],
    second: [SECOND],
    price: [PRICE],
    trade: [TRADE, referring('Price', 'price')],
    'a/place.proto': [PLACE],
    messages: [MESSAGES, referring('place.proto', 'a/place.proto')],
    json: ['{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"}', { schemaType: 'JSON' }],
    bare: [{ type: 'double' }],
    link: [avroRecord('Link', { next: ['null', 'Link'] })],
    change: [CHANGE],
    times: [TIMES],
    connect: [CONNECT],
    key: [KEY],
    text: [{ type: 'string' }],
    order: [ORDER],
    orderProto: [ORDER_PROTO],
  };
  for (const [subject, given] of Object.entries(schemas)) ids[subject] = await apicurio.register(subject, ...given);
});
afterAll(() => apicurio?.stop());

const first = (value) => framed(ids.first, inAvro(FIRST, { id: 'a', ts: MILLIS, value }));
const second = (value) => framed(ids.second, inAvro(SECOND, { tags: [null], value, extra: { x: 1 }, id: 'b' }));
/** 123456789012345678 as Avro writes it. */
const AVRO_LONG = Buffer.from('9ccd87e3f4d2cdb603', 'hex');

const write = () => protobuf.Writer.create();
const reading = write()
  .uint32(0x0a)
  .string('a')
  .uint32(0x12)
  .bytes(write().uint32(0x08).int64(1700000000).finish())
  .uint32(0x19)
  .double(35.5)
  .uint32(0x22)
  .bytes(write().uint32(0x0a).string('north').finish())
  .uint32(0x28)
  .int64('-123456789012345678')
  .finish();

describe('Avro', () => {
  test('is detected, and read across versions of its schema', async () => {
    const messages = [first(35), second({ int: 5 }), second(null), first(Number.NaN), first(7), null];
    const { read: found, rows, outcomes, reader, batch } = await readTopic(messages, { registry });
    expect(found).toMatchObject({ format: 'avro', key: 'id', time: 'ts', value: 'value' });
    expect(outcomes).toEqual([35, 5, 'value_missing', 'value_not_a_number', 7, 'tombstone']);
    expect(rows.slice(0, 2)).toMatchObject([
      { key: 'a', time: NOVEMBER, text: first(35).toString() },
      { key: 'b', time: null },
    ]);
    expect(reader.field('extra.x')(batch, 1)).toBe(1);
  });

  test('with references, decimals, dates and long integers', async () => {
    const trade = framed(ids.trade, inAvro('int', 19675), inAvro('bytes', Buffer.from([0x10, 0x9a])), AVRO_LONG);
    const { rows } = await readWith({ ...read, value: 'price.amount', time: 'day', key: 'seq' }, [trade]);
    expect(rows).toMatchObject([{ outcome: 42.5, time: '2023-11-14T00:00:00.000Z', key: '123456789012345678' }]);
  });

  test('a bare number, and JSON, on the same topic', async () => {
    expect(
      (await readWith(read, [framed(ids.bare, inAvro('double', 35)), framed(ids.json, '{"value":"5"}')])).outcomes,
    ).toEqual([35, 5]);
  });

  test("with Debezium's namespace and decimal, and a float that equals its decimal", async () => {
    const decimal = (scale, ...bytes) => Buffer.concat([inAvro('int', scale), inAvro('bytes', Buffer.from(bytes))]);
    const change = framed(ids.change, decimal(1, 0x01, 0x2d), [2], decimal(3, 0xff), inAvro('float', 30.1), [0]);
    const outcomes = ['net', 'tax', 'level'].map(
      async (value) => (await readWith({ ...read, value }, [change])).outcomes,
    );
    expect((await Promise.all(outcomes)).flat()).toEqual([30.1, -0.001, 30.1]);
  });

  test('reads a local timestamp in the zone, and an instant as it is', async () => {
    const message = framed(
      ids.times,
      ...[MILLIS, 1, MILLIS * 1000, MILLIS, MILLIS].map((part) => inAvro('long', part)),
    );
    const timeBy = async (time, zone) =>
      (await readTopic([message], { registry, value: 'instant', key: null, time, zone })).rows[0].time;
    const times = await Promise.all(['millis', 'micros', 'row', 'instant'].map((time) => timeBy(time, 'Asia/Tokyo')));
    expect(times).toEqual([...Array(3).fill('2023-11-14T13:13:20.000Z'), NOVEMBER]);
    expect(await timeBy('millis')).toBe(NOVEMBER);
  });
});

describe('Protobuf', () => {
  test('is detected, with references, well-known types and long integers', async () => {
    const { read: found, rows, reader, batch } = await readTopic([framed(ids.messages, [0], reading)], { registry });
    expect(found).toMatchObject({ format: 'protobuf', key: 'sensor_id', time: 'at', value: 'value' });
    expect(rows).toMatchObject([{ outcome: 35.5, key: 'a', time: NOVEMBER }]);
    expect(['place.site', 'seq'].map((name) => reader.field(name)(batch, 0))).toEqual(['north', -123456789012345678n]);
  });

  test('follows message indexes, and an absent number is zero only where the schema says so', async () => {
    const [sparse, boxed] = [
      [4, 2, 0],
      [4, 2, 2],
    ];
    const { outcomes } = await readWith(read, [
      framed(ids.messages, [0]),
      framed(ids.messages, sparse),
      framed(ids.messages, sparse, write().uint32(0x0d).float(0).finish()),
      framed(ids.messages, boxed),
      framed(ids.messages, boxed, [0x0a, 0]),
      framed(ids.messages, [2, 8]),
    ]);
    expect(outcomes).toEqual([0, 'value_missing', 0, 'value_missing', 0, 'malformed']);
  });

  test("with the imports that Confluent's registry has built in", async () => {
    const row = write()
      .uint32(0x09)
      .double(35.5)
      .uint32(0x12)
      .bytes([0x0a, 2, 0x10, 0x9a, 0x18, 2])
      .uint32(0x1a)
      .bytes(write().uint32(0x08).int32(2024).uint32(0x10).int32(3).uint32(0x18).int32(2).finish())
      .uint32(0x22)
      .bytes([0x08, 7, 0x10, 5])
      .uint32(0x2d)
      .float(30.1)
      .uint32(0x30)
      .int32(6)
      .uint32(0x3a)
      .bytes([0x08, 1, 0x12, 1, 15]);
    const message = framed(ids.connect, [0], row.finish());
    const { rows, reader, batch } = await readWith({ ...read, time: ['day', 'clock'], key: ['weekday', 'level'] }, [
      message,
    ]);
    expect(rows).toMatchObject([{ outcome: 35.5, time: '2024-03-02T07:05:00.000Z', key: 'SATURDAY/30.1' }]);
    expect(['price', 'level', 'tax'].map((name) => reader.field(name)(batch, 0))).toEqual([42.5, 30.1, 1.5]);
  });
});

test('a key of several fields is read from both formats, together with a time in parts', async () => {
  const record = { site: 'a', metric: 't', y: 2024, m: 3, d: 2, value: 35 };
  const schema = avroRecord('R', { site: 'string', metric: 'string', y: 'int', m: 'int', d: 'int', value: 'double' });
  const proto = `syntax = "proto3";
    message R { string site = 1; string metric = 2; int32 y = 3; int32 m = 4; int32 d = 5; double value = 6; }`;
  const encoded = protobuf.parse(proto).root.lookupType('R').encode(record).finish();
  const messages = [
    framed(await apicurio.register('parts', schema), inAvro(schema, record)),
    framed(await apicurio.register('parts.proto', proto), [0], encoded),
  ];
  const row = { key: 'a/t', time: '2024-03-02T00:00:00.000Z', outcome: 35 };
  const { rows } = await readWith({ ...read, key: ['site', 'metric'], time: ['y', 'm', 'd'] }, messages);
  expect(rows).toMatchObject([row, row]);
});

describe('bad records', () => {
  test('are rejected, and the rest is read', async () => {
    const { outcomes } = await readWith(read, [
      framed(99, [1]),
      'plain text',
      first(35).subarray(0, -1),
      Buffer.concat([first(35), Buffer.from([1])]),
      framed(ids.second, inAvro('long', 2 ** 50)),
      framed(ids.link, Buffer.alloc(1e6, 2)),
      first(5),
    ]);
    expect(outcomes).toEqual(['unknown_schema', ...Array(4).fill('malformed'), 'too_deep', 5]);
  });

  test('of any bytes never crash or hang the reader', async () => {
    const reader = await createReader(read);
    const holds = async (id, bytes) => {
      const batch = batchOf([framed(id, bytes), first(5)]);
      await reader.read(batch);
      expect(rowsOf(batch)).toMatchObject([{}, { outcome: 5 }]);
    };
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(99, ...Object.values(ids)),
        fc.uint8Array({ maxLength: 40, size: 'max' }),
        holds,
      ),
      SEEDED,
    );
  });
});

describe('a Kafka key', () => {
  const keysIn = async (settings, value, keys, topic) => {
    const batch = Object.assign(batchOf(keys.map((key) => ({ key, value }))), { topic });
    await (await createReader({ ...read, ...settings, key: 'kafka:key' })).read(batch);
    return rowsOf(batch).map(({ key }) => key);
  };

  test('is decoded if the registry wrote it, whatever the format of the values', async () => {
    const keys = [
      framed(ids.key, inAvro(KEY, { site: 'north', line: 7 })),
      framed(ids.text, inAvro('string', 's1')),
      framed(ids['a/place.proto'], [0, 0x0a, 5], 'south'),
      framed(ids.json, '{"id":12}'),
      'plain',
      Buffer.from('0000000000000005', 'hex'),
      framed(99, [1]),
    ];
    const texts = ['north/7', 's1', 'south', '12', 'plain', '5', '0x000000006301'];
    expect(await keysIn({}, first(5), keys, 'unregistered')).toEqual(texts);
    expect(await keysIn({ format: 'json' }, '{"value":5}', keys)).toEqual(texts);
  });

  test('of eight bytes is a long integer where only the values are registered', async () => {
    await apicurio.register('longs-value', FIRST);
    const key = framed(ids.text, inAvro('string', 's1'));
    expect(await keysIn({}, first(5), [key], 'longs')).toEqual([String(key.readBigInt64BE())]);
  });
});

const ORDER_ENCODERS = {
  avro: (order) => framed(ids.order, inAvro(ORDER, { ...order, qty: order.qty ?? null })),
  protobuf(order) {
    const type = protobuf.parse(ORDER_PROTO).root.lookupType('Order');
    return framed(ids.orderProto, [0], type.encode(type.fromObject(order)).finish());
  },
};

test.for(Object.keys(ORDER_ENCODERS))(
  '%s is split by group, on a computed value and with conditions',
  async (format, { rig }) => {
    const encode = ORDER_ENCODERS[format];
    const order = (shop, kind, price, qty, rest = {}) =>
      encode({ shop, ts: MILLIS, price, qty, paid: true, currency: 'EUR', item: { kind }, ...rest });
    const orders = [
      [order('a', 'books', 10, 3), 'high'],
      [order('b', 'tools', 10, 3), 'low'],
      [order('b', 'tools', 50.5, 2), 'high', 'dearer'],
      [order('a', 'books', 9, 2, { paid: false }), 'low', 'unpaid'],
      [order('a', 'books', 99, undefined), 'rejected'],
      [order('a', '', 12, 5, { paid: false, currency: 'USD' }), 'high', 'dearer'],
      [order('b', 'books', 60, 0), 'low', 'dearer'],
    ];
    const [name, topic] = [rig.name('orders'), await rig.topic('in')];
    await rig.judge.send(
      topic,
      orders.map(([value]) => ({ value })),
    );
    const output = (word, takes, where) => [word, { takes, where, to: [{ kafka: `${name}.${word}` }] }];
    const pipeline = {
      name,
      source: { kafka: topic },
      read: {
        registry: { url: apicurio.url },
        key: 'shop',
        time: 'ts',
        group: 'item.kind',
        compute: { total: 'price * qty', rise: 'price - previous(price)' },
        value: 'total',
      },
      rule: { threshold: 100, groups: { books: 20, '': 50 } },
      outputs: Object.fromEntries([
        output('low', 'low'),
        output('high', 'high'),
        output('dearer', ['low', 'high'], 'rise > 0'),
        output('unpaid', ['low', 'high'], "!paid && currency == 'EUR'"),
      ]),
    };
    const app = await rig.start(['run', rig.file('orders.yaml', JSON.stringify(pipeline))]);
    await app.waitFor(counted(orders.length));

    for (const word of ['low', 'high', 'dearer', 'unpaid', 'rejected']) {
      const expected = orders.filter((row) => row.includes(word)).map(([value]) => value.toString('hex'));
      expect(valuesOf(await rig.judge.readAtLeast(`${name}.${word}`, expected.length, 'hex')), word).toEqual(expected);
    }
    expect(await app.call('POST', 'preview', { all: true, groupChanges: { books: 15 } })).toMatchObject({
      changed: 1,
      outputs: { low: 2, high: 4, dearer: 3, unpaid: 1, rejected: 1 },
    });
  },
);

const hexOf = (bytes) => Buffer.from(bytes).toString('hex');

/** The path of a pipeline file that splits at 30, into topics that begin with its name. */
function splitting(rig, name, topic, settings, ...moreSinks) {
  const output = (band) => ({ takes: band, to: [{ kafka: `${name}.${band}` }, ...moreSinks] });
  const outputs = { high: output('high'), low: output('low') };
  const pipeline = {
    name,
    source: { kafka: topic },
    read: settings,
    rule: { threshold: 30, keys: { 'north/7': 40 } },
    outputs,
  };
  return rig.file('split.yaml', JSON.stringify(pipeline));
}

test('`check` names the subjects that Kafka Connect needs, and a schema that cannot be compiled stops the pipeline', async ({
  rig,
}) => {
  const [name, topic] = [rig.name('connect'), await rig.topic('in')];
  await apicurio.register(`${topic}-key`, KEY);
  await apicurio.register(`${name}.low-value`, FIRST);
  const keyed = (line) => ({ key: framed(ids.key, inAvro(KEY, { site: 'north', line })), value: first(35) });
  await rig.judge.send(topic, [keyed(7), keyed(8)]);
  const file = splitting(rig, name, topic, { registry, key: 'kafka:key' });
  const { code, stdout } = await rig.run(['check', file]);
  expect([code, stdout.match(/register .*/g)]).toEqual([
    0,
    [
      `register schema ${ids.first} under ${name}.high-value.`,
      `register schema ${ids.key} under ${name}.high-key and ${name}.low-key.`,
    ],
  ]);

  const running = rig.sidestream(['run', file, '--no-dashboard']);
  expect(await rig.judge.readAtLeast(`${name}.low`, 1, 'hex')).toMatchObject([{ key: hexOf(keyed(7).key) }]);
  const unusable = await apicurio.register('unusable', 'syntax = "proto3"; message M { Absent absent = 1; }');
  await rig.judge.send(topic, [keyed(8), { value: framed(unusable, [0]) }]);
  expect(await running.ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(`Schema ${unusable} .* cannot be used: .*Absent.* offset 3 `),
  });
  expect(await rig.judge.read(`${name}.rejected`)).toEqual([]);
  expect(await rig.judge.groupOffsets(`sidestream.${name}`, topic)).toEqual([3]);
  expect((await rig.run(['check', file])).stdout).toMatch(/\? +Schema .*Absent.* stops at each record/);

  await rig.judge.resetOffset(`sidestream.${name}`, topic, 0, 4);
  await rig.judge.send(topic, [keyed(7)]);
  const app = await rig.start(['run', file]);
  expect(await app.waitFor(counted(4))).toMatchObject({ state: 'running', totals: { bands: { low: 2 } } });
  expect(await app.call('POST', 'preview', { all: true })).toMatchObject({ in: 5, rejected: 1 });
});

describe.runIf(hasCommit(RELEASES[1]))('after release 0.1.0', () => {
  let released: string;
  beforeAll(() => {
    released = buildRelease(RELEASES[1]);
  }, 600_000);

  const ROW = avroRecord('Row', {
    at: long('local-timestamp-millis'),
    level: 'float',
    net: avroRecord(DECIMAL, { scale: 'int', value: 'bytes' }),
  });
  const ROW_PROTO = `syntax = "proto3";
    message Row { int64 at = 1; float level = 2; VariableScaleDecimal net = 3; }
    message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }`;
  const keyOf = (line) => framed(ids.key, inAvro(KEY, { site: 'north', line }));
  const rowOf = (level) => ({ at: MILLIS, level, net: { scale: 2, value: Buffer.of(1) } });

  /** The release runs a pipeline, whose key north/7 is given a threshold of its own and has an open episode. */
  async function tunedByRelease(rig, { hasSinks = true, ...settings } = {}) {
    const [name, topic] = [rig.name('kept'), await rig.topic('in')];
    const [avro, proto] = [await apicurio.register('row', ROW), await apicurio.register('row.proto', ROW_PROTO)];
    const unusable = await apicurio.register('broken', 'syntax = "proto3"; message B { Absent absent = 1; }');
    const message = protobuf.parse(ROW_PROTO).root.lookupType('Row');
    const records = [
      { key: keyOf(7), value: framed(avro, inAvro(ROW, rowOf(50))) },
      { key: keyOf(7), value: framed(avro, inAvro(ROW, rowOf(45))) },
      { key: keyOf(8), value: framed(avro, inAvro(ROW, rowOf(30.1))) },
      { key: keyOf(9), value: framed(proto, [0], message.encode(rowOf(30.1)).finish()) },
    ];
    const poison = { key: keyOf(9), value: framed(unusable, [0]) };
    const file = (more = {}) => {
      const read = { registry, key: 'kafka:key', time: 'at', zone: 'Asia/Tokyo', value: 'level', ...settings, ...more };
      const outputs = hasSinks ? { high: { takes: 'high', to: [{ kafka: `${name}.high` }] } } : undefined;
      const rule = { threshold: 30.1, watch: { band: 'high' } };
      return rig.file('kept.yaml', JSON.stringify({ name, source: { kafka: topic }, read, rule, outputs }));
    };
    const args = ['run', file(), '--state', 'state'];
    const send = (batch) => rig.judge.send(topic, batch);
    await send(records);
    const old = await new Instance((port) =>
      rig.spawn(process.execPath, [released, ...args, '--port', port]),
    ).restart();
    await old.waitFor(counted(4));
    await old.putRule({ threshold: 30.1, keys: { [`0x${hexOf(keyOf(7))}`]: 47 } });
    await old.waitFor(({ inForce }) => inForce === 2);
    await old.stop();
    return { name, records, poison, file, args, send };
  }

  const alarmsOf = async (app) => (await app.call('GET', 'alarms')).alarms;

  test('keys, floats and local times are read as before, also after --resume', async ({ rig }) => {
    const { name, records, file, args, send } = await tunedByRelease(rig);
    const [above, below, ...floats] = records;
    await send([above, ...floats]);
    const app = await rig.start(args);
    await app.waitFor(counted(7));
    expect((await alarmsOf(app)).map(({ key }) => key).sort()).toEqual(
      [7, 8, 9].map((line) => `0x${hexOf(keyOf(line))}`),
    );
    expect(await app.call('POST', 'preview', { all: true })).toMatchObject({
      covered: { from: MILLIS, to: MILLIS },
    });
    await app.stop();

    file({ missing: [-200] });
    await send([below, ...floats]);
    const resumed = await rig.start([...args, '--resume']);
    await resumed.waitFor(counted(10));
    await resumed.stop();
    const expected = [...records, above, ...floats, ...floats].map(({ value }) => hexOf(value));
    expect(valuesOf(await rig.judge.readAtLeast(`${name}.high`, expected.length, 'hex'))).toEqual(expected);

    file({ missing: [-200], decoding: 'full' });
    await send([below, ...floats]);
    const changed = await rig.start([...args, '--resume']);
    expect((await changed.waitFor(counted(13))).totals.bands).toEqual({ high: 10, low: 3 });
    expect((await alarmsOf(changed)).map(({ key }) => key)).toContain('north/7');
  });

  test("a watcher keeps its keys' thresholds, and has keys as text after --reset", async ({ rig }) => {
    const { args } = await tunedByRelease(rig, { hasSinks: false });
    const app = await rig.start(args);
    expect((await app.waitFor(counted(4))).totals.bands).toEqual({ high: 3, low: 1 });
    await app.stop();
    const fresh = await rig.start([...args, '--reset']);
    expect((await fresh.waitFor(counted(4))).totals.bands).toEqual({ high: 2, low: 2 });
    expect(await alarmsOf(fresh)).toMatchObject([{ key: 'north/7' }]);
  });

  test("a part of Debezium's decimal is still a field, and an unusable schema stops nothing", async ({ rig }) => {
    const { records, poison, args, send } = await tunedByRelease(rig, { value: 'net.scale' });
    await send([poison, ...records]);
    const { totals, reasons } = await (await rig.start(args)).waitFor(counted(9));
    expect([totals.bands, reasons]).toEqual([{ high: 0, low: 8 }, { unknown_schema: 1 }]);
  });
});

describe("Confluent's documented behaviour, on a stand-in", () => {
  test('schemas are found by a GUID in a header, and by number in the context of their topic', async ({ rig }) => {
    const [name, topic] = [rig.name('headers'), await rig.topic('in')];
    const guid = (digit) => `${digit}0000000-1111-2222-3333-444444444444`;
    const header = (part, digit, indexes = '') => [
      `__${part}_schema_id`,
      Buffer.from(`01${guid(digit).replaceAll('-', '')}${indexes}`, 'hex'),
    ];
    const avro = (schema) => ({ schema: JSON.stringify(schema) });
    const priced = {
      ...avro(avroRecord('Priced', { price: 'Price', value: 'double' })),
      references: [{ subject: 'price', version: 1 }],
    };
    const { url } = await startStandIn({
      [`/schemas/guids/${guid('a')}`]: priced,
      [`/schemas/guids/${guid('a')}/ids`]: [{ context: '.plant', id: 1 }],
      [`/schemas/guids/${guid('b')}`]: avro(KEY),
      [`/schemas/guids/${guid('c')}`]: {
        schemaType: 'PROTOBUF',
        schema: 'syntax = "proto3"; message A {} message B { double value = 1; }',
      },
      '/schemas/ids/1': avro('string'),
      [`/schemas/ids/1?subject=${topic}-value`]: priced,
      [`/schemas/ids/1/versions?subject=${topic}-value&deleted=true`]: [
        { subject: `:.plant:${topic}-value`, version: 1 },
      ],
      '/subjects/:.plant:price/versions/1': avro(PRICE),
    });
    const value = Buffer.concat([[2, 10], inAvro('double', 35)].map((part) => Buffer.from(part)));
    const records = [
      [{ value, headers: [['trace', null], header('value', 'c'), header('value', 'a')] }, 'high'],
      [
        { value, key: inAvro(KEY, { site: 'north', line: 7 }), headers: [header('key', 'b'), header('value', 'a')] },
        'low',
      ],
      [{ value: write().uint32(0x09).double(50).finish(), headers: [header('value', 'c', '0202')] }, 'high'],
      [{ value: '', headers: [header('value', 'c', '0202')] }, 'low'],
      [{ value, headers: [header('value', 'd')] }, 'rejected'],
      [{ value: framed(1, value), headers: [['trace', 'abc']] }, 'high'],
    ];
    await rig.judge.send(
      topic,
      records.map(([record]) => record),
    );
    const app = await rig.start([
      'run',
      splitting(rig, name, topic, { registry: { url }, key: 'kafka:key' }, { file: 'lines' }),
    ]);
    await app.waitFor(counted(records.length));
    for (const band of ['high', 'low', 'rejected']) {
      const expected = records.flatMap(([record, goesTo]) => (goesTo === band ? hexOf(record.value) : []));
      expect(valuesOf(await rig.judge.readAtLeast(`${name}.${band}`, expected.length, 'hex')), band).toEqual(expected);
    }
    const lines = readFileSync(join(rig.folder, 'lines'), 'utf8').trimEnd().split('\n');
    expect(lines).toHaveLength(5);
    expect(lines[0]).toBe(Buffer.concat([header('value', 'a')[1], value]).toString('base64'));
  });

  test('TLS failures name their cause, and a pipeline made in the page borrows the certificate and token', async ({
    rig,
  }) => {
    const folder = join(rig.folder, 'tls');
    mkdirSync(folder);
    await makeCertificates(folder);
    const [ca, cert, key] = ['ca.crt', 'broker.crt', 'broker.key'].map((name) => readFileSync(join(folder, name)));
    const server = createServer({ ca, cert, key, requestCert: true });
    const replies = { '/schemas/ids/1': { schema: '"double"' } };
    const { url } = await startStandIn(replies, { server, scheme: 'https', authorization: 'Bearer t0ken' });
    const message = framed(1, inAvro('double', 35));
    const failureWith = (names, address = url) => {
      const tls = Object.fromEntries(Object.entries(names).map(([part, name]) => [part, join(folder, name)]));
      return readWith({ ...read, registry: { url: address, tls } }, [message]).catch((error) => error.message);
    };
    const trusting = { ca: 'ca.crt' };
    expect(await failureWith({})).toMatch(/not trusted.*REGISTRY_TLS_CA/);
    expect(await failureWith({ ca: 'admin.key' })).toMatch(/tls\.ca.*holds no certificate/);
    expect(await failureWith({ ca: 'absent' })).toMatch(/tls\.ca.*ENOENT/);
    expect(await failureWith(trusting)).toMatch(/wants a client certificate/);
    expect(await failureWith({ ...trusting, cert: 'stranger.crt', key: 'stranger.key' })).toMatch(
      /wants a client certificate/,
    );
    expect(await failureWith({ ...trusting, cert: 'admin.crt', key: 'admin-locked.key' })).toMatch(/tls\.passphrase/);
    expect(await failureWith({ ...trusting, cert: 'admin.crt', key: 'admin.key' })).toMatch(/wants a login/);
    expect(await failureWith(trusting, url.replace('127.0.0.1', 'localhost'))).toMatch(/for another host/);
    expect(await failureWith({}, apicurio.url.replace('http', 'https'))).toMatch(/does not speak TLS/);

    const topic = await rig.topic('in');
    await rig.judge.send(topic, [{ value: message }, { value: message }]);
    rig.file('tls/token', 't0ken\n');
    const tls = { ...trusting, cert: 'admin.crt', key: 'admin-locked.key', passphrase: PASSPHRASE };
    const pipeline = {
      source: { kafka: topic },
      read: { registry: { url, tls, tokenFile: 'token' } },
      rule: { threshold: 30 },
    };
    const app = await rig.start(['run', rig.file('tls/secured.yaml', JSON.stringify(pipeline))]);
    await app.waitFor(({ totals }) => totals.bands.high === 2);

    const made = { name: 'made', source: { topic }, threshold: 40 };
    expect(await app.request('POST', '/api/setup/pipelines', made)).toMatchObject({ status: 201 });
    await waitFor(
      () => app.request('GET', '/api/pipelines/made'),
      ({ body }) => body.totals.bands.low === 2,
    );
    const { body: files } = await app.request('GET', '/api/setup/pipelines/made');
    expect(parseYaml(files.yaml).read.registry).toEqual({ url });
  });
});
