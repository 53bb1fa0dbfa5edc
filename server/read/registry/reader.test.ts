import avro from 'avsc';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { createReader } from '../reader.ts';
import { batchOf, readTopic, readWith, rowsOf, SEEDED } from '../reading.rig.ts';
import { framed, startRegistry } from './registry.rig.ts';

const NOVEMBER = '2023-11-14T22:13:20.000Z';

const record = (name, fields) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});
const FIRST = record('Reading', {
  id: 'string',
  ts: { type: 'long', logicalType: 'timestamp-millis' },
  value: 'double',
});
const SECOND = record('Reading', {
  tags: { type: 'array', items: 'null' },
  value: ['null', 'int', 'double'],
  extra: { type: 'map', values: 'long' },
  id: 'string',
});
const PRICE = record('Price', { amount: { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 } });
const TRADE = record('Trade', { day: { type: 'int', logicalType: 'date' }, price: 'Price', seq: 'long' });
const PLACE = 'syntax = "proto3"; package p; message Place { string site = 1; }';
const MESSAGES = `syntax = "proto3"; package p;
  import "place.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
  message Reading { string sensor_id = 1; google.protobuf.Timestamp at = 2; double value = 3; Place place = 4; int64 seq = 5; }
  message Outer { enum Kind { A = 0; } message Sparse { optional float value = 1; } message Boxed { google.protobuf.Int32Value value = 1; } }`;

const SCHEMAS = {
  1: { schema: JSON.stringify(FIRST) },
  2: { schema: JSON.stringify(SECOND) },
  3: { schema: JSON.stringify(PRICE), subject: 'price' },
  4: { schema: JSON.stringify(TRADE), references: [{ name: 'Price', subject: 'price', version: 1 }] },
  5: { schemaType: 'PROTOBUF', schema: PLACE, subject: 'a/place.proto' },
  6: {
    schemaType: 'PROTOBUF',
    schema: MESSAGES,
    references: [{ name: 'place.proto', subject: 'a/place.proto', version: 1 }],
  },
  7: { schemaType: 'JSON', schema: '{}' },
  8: { schema: '"double"' },
  9: { schema: '{"type":"nonsense"}' },
  10: { schema: JSON.stringify(record('Link', { next: ['null', 'Link'] })) },
};

const encode = (schema, value) => avro.Type.forSchema(schema).toBuffer(value);
const first = (value) => framed(1, encode(FIRST, { id: 'a', ts: 1700000000000, value }));
const second = (value) => framed(2, encode(SECOND, { tags: [null], value, extra: { x: 1 }, id: 'b' }));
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

async function settings(login) {
  const registry = await startRegistry(SCHEMAS, login);
  return { registry, read: { format: 'avro', value: 'value', registry: { url: registry.url } } };
}

describe('Avro', () => {
  test('is detected, and read across versions of its schema with one lookup for each', async () => {
    const { registry } = await settings();
    const messages = [first(35), second({ int: 5 }), second(null), first(Number.NaN), first(7), null];
    const { read, rows, outcomes, reader, batch } = await readTopic(messages, { registry: { url: registry.url } });
    expect(read).toMatchObject({ format: 'avro', key: 'id', time: 'ts', value: 'value' });
    expect(outcomes).toEqual([35, 5, 'value_missing', 'value_not_a_number', 7, 'tombstone']);
    expect(rows.slice(0, 2)).toMatchObject([
      { key: 'a', time: NOVEMBER, text: first(35).toString() },
      { key: 'b', time: null },
    ]);
    expect(reader.field('extra.x')(batch, 1)).toBe(1);
    const { calls } = registry;
    await reader.read(batchOf(messages));
    expect(registry.calls).toBe(calls);
  });

  test('with references, decimals, dates and long integers', async () => {
    const { read } = await settings();
    const trade = framed(4, encode('int', 19675), encode('bytes', Buffer.from([0x10, 0x9a])), AVRO_LONG);
    const { rows } = await readWith({ ...read, value: 'price.amount', time: 'day', key: 'seq' }, [trade]);
    expect(rows).toMatchObject([{ outcome: 42.5, time: '2023-11-14T00:00:00.000Z', key: '123456789012345678' }]);
  });

  test('a bare number, and JSON, on the same topic', async () => {
    const { read } = await settings();
    expect((await readWith(read, [framed(8, encode('double', 35)), framed(7, '{"value":"5"}')])).outcomes).toEqual([
      35, 5,
    ]);
  });
});

describe('Protobuf', () => {
  test('is detected, with references, well-known types and long integers', async () => {
    const { read: given } = await settings();
    const { read, rows, reader, batch } = await readTopic([framed(6, [0], reading)], { registry: given.registry });
    expect(read).toMatchObject({ format: 'protobuf', key: 'sensor_id', time: 'at', value: 'value' });
    expect(rows).toMatchObject([{ outcome: 35.5, key: 'a', time: NOVEMBER }]);
    expect(['place.site', 'seq'].map((name) => reader.field(name)(batch, 0))).toEqual(['north', -123456789012345678n]);
  });

  test('follows message indexes, and an absent number is zero only where the schema says so', async () => {
    const [sparse, boxed] = [
      [4, 2, 0],
      [4, 2, 2],
    ];
    const { outcomes } = await readWith((await settings()).read, [
      framed(6, [0]),
      framed(6, sparse),
      framed(6, sparse, write().uint32(0x0d).float(0).finish()),
      framed(6, boxed),
      framed(6, boxed, [0x0a, 0]),
      framed(6, [2, 8]),
    ]);
    expect(outcomes).toEqual([0, 'value_missing', 0, 'value_missing', 0, 'malformed']);
  });
});

describe('bad records', () => {
  test('are rejected, and the rest is read', async () => {
    const { outcomes } = await readWith((await settings()).read, [
      framed(99, [1]),
      framed(9, [1]),
      'plain text',
      first(35).subarray(0, -1),
      Buffer.concat([first(35), Buffer.from([1])]),
      framed(2, encode('long', 2 ** 50)),
      framed(10, Buffer.alloc(1e6, 2)),
      first(5),
    ]);
    expect(outcomes).toEqual(['unknown_schema', 'unknown_schema', ...Array(4).fill('malformed'), 'too_deep', 5]);
  });

  test('of any bytes never crash or hang the reader', async () => {
    const reader = await createReader((await settings()).read);
    const holds = async (id, bytes) => {
      const batch = batchOf([framed(id, bytes), first(5)]);
      await reader.read(batch);
      expect(rowsOf(batch)).toMatchObject([{}, { outcome: 5 }]);
    };
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: 11 }), fc.uint8Array({ maxLength: 40, size: 'max' }), holds),
      SEEDED,
    );
  });
});

describe('the registry', () => {
  test.each([-1, 500, 429, 404])('failing with %d rejects nothing, and reading goes on after it', async (status) => {
    const { registry, read } = await settings();
    const reader = await createReader(read);
    const batch = batchOf([null, first(35)]);
    registry.failWith = status;
    await expect(reader.read(batch)).rejects.toMatchObject({ kind: 'transient', code: 'registry_unreachable' });
    expect(batch.length).toBe(0);
    registry.failWith = 0;
    await reader.read(batch);
    expect(rowsOf(batch).map((row) => row.outcome)).toEqual(['tombstone', 35]);
  });

  test('takes a login from the settings or the address, and never repeats it', async () => {
    const { registry, read } = await settings('me:p@ss');
    const withLogin = (password) => registry.url.replace('//', `//me:${password}@`);
    const readAs = (login) => readWith({ ...read, registry: login }, [first(35)]);
    expect((await readAs({ url: registry.url, username: 'me', password: 'p@ss' })).outcomes).toEqual([35]);
    expect((await readAs({ url: withLogin('p%40ss') })).outcomes).toEqual([35]);
    const refusal = await readAs({ url: withLogin('hunter2') }).catch((error) => error);
    expect(refusal).toMatchObject({ code: 'registry_refused' });
    expect(`${refusal.stack}${refusal.cause}`).not.toContain('hunter2');
  });
});
