import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { schemaGuard } from '../../detect/schema-guard.ts';
import { createReader } from '../reader.ts';
import { batchOf, readTopic, readWith, rowsOf, SEEDED } from '../reading.rig.ts';
import { decimalOfFloat } from './codec.ts';
import { framed, inAvro, startStandIn } from './registry.rig.ts';

const recordOf = (...fields) => ({ type: 'record', name: 'R', fields: fields.map(([name, type]) => ({ name, type })) });
const TIMED = recordOf(['at', { type: 'long', logicalType: 'timestamp-millis' }], ['value', 'double']);
const UNTYPED = recordOf(['at', 'long'], ['value', 'double']);
const STAMPED = `syntax = "proto3"; import "google/protobuf/timestamp.proto";
  message R { google.protobuf.Timestamp at = 1; double value = 2; }`;

const REPLIES = {
  '/schemas/ids/1': { schema: '"double"' },
  '/schemas/ids/2': { schema: '{"type":"nonsense"}' },
  '/schemas/ids/3': { schema: '"Gone"', references: [{ name: 'Gone', subject: 'gone', version: 1 }] },
  '/schemas/ids/4': { schema: JSON.stringify(TIMED) },
  '/schemas/ids/5': { schema: JSON.stringify(UNTYPED) },
  '/schemas/ids/6': { schemaType: 'PROTOBUF', schema: STAMPED },
};

const first = (value) => framed(1, inAvro('double', value));

async function settings(authorization) {
  const registry = await startStandIn(REPLIES, { authorization });
  return { registry, read: { format: 'avro', value: 'value', decoding: 'full', registry: { url: registry.url } } };
}

test('each schema is fetched once', async () => {
  const { registry, read } = await settings();
  const { reader } = await readWith(read, [first(35), first(5)]);
  await reader.read(batchOf([first(7)]));
  expect(registry.calls).toBe(1);
});

test('a time near 1970 has the unit of its own schema, and else that of its size', async () => {
  const read = { ...(await settings()).read, time: 'at' };
  const reading = { at: 100_000, value: 1 };
  const hundredSeconds = [0, 0x0a, 2, 0x08, 100];
  const records = [framed(4, inAvro(TIMED, reading)), framed(5, inAvro(UNTYPED, reading)), framed(6, hundredSeconds)];
  const timesBy = async (given) => [...(await readWith({ ...read, ...given }, records)).batch.time.subarray(0, 3)];
  expect(await timesBy({})).toEqual([100_000, 100_000_000, 100_000]);
  expect(await timesBy({ timeUnit: 'us' })).toEqual([100, 100, 100]);
});

test.each([
  [2, /nonsense/],
  [3, /version 1 of gone, which is missing/],
])('unusable schema %d stops a worker at its first record, and rejects nothing', async (id, cause) => {
  const { read } = await settings();
  const unusable = framed(id, [0]);
  for (const record of [unusable, { key: unusable, value: first(5) }]) {
    const { batch } = await readWith({ ...read, key: 'kafka:key', time: 'absent' }, [
      first(35),
      record,
      first(7),
      record,
    ]);
    const batches = schemaGuard([batch]);
    const { value: before } = await batches.next();
    expect([rowsOf(before), before]).toMatchObject([[{ outcome: 35 }], { next: 1, untimed: 1 }]);
    await expect(batches.next()).rejects.toMatchObject({ kind: 'fatal', message: expect.stringMatching(cause) });
  }
});

test('an unusable schema stops detection only if no other record can be read', async () => {
  const { registry } = (await settings()).read;
  expect((await readTopic([framed(2, [0]), first(35), first(5)], { registry })).read.value).toBe('value');
  await expect(readTopic([framed(2, [0])], { registry })).rejects.toMatchObject({ code: 'schema_unusable' });
});

test('with basic decoding, the records of an unusable schema are rejected with the cause', async () => {
  const read = { ...(await settings()).read, decoding: 'basic' };
  const { outcomes, batch } = await readWith(read, [framed(2, [0]), framed(3, [0]), first(35)]);
  expect(outcomes).toEqual(['unknown_schema', 'unknown_schema', 35]);
  expect(batch.unusableSchema).toBeUndefined();
  expect(batch.details.get(0)).toMatch(/Schema 2 .* cannot be used: .*nonsense/);
});

test.each([-1, 500, 429, 404])(
  'a registry failing with %d rejects nothing, and reading goes on after it',
  async (status) => {
    const { registry, read } = await settings();
    const reader = await createReader(read);
    const batch = batchOf([null, first(35)]);
    registry.failWith = status;
    await expect(reader.read(batch)).rejects.toMatchObject({ kind: 'transient', code: 'registry_unreachable' });
    expect(batch.length).toBe(0);
    registry.failWith = 0;
    await reader.read(batch);
    expect(rowsOf(batch).map((row) => row.outcome)).toEqual(['tombstone', 35]);
  },
);

test('a login comes from the settings or the address, and is never repeated', async () => {
  const { registry, read } = await settings(`Basic ${btoa('me:p@ss')}`);
  const withLogin = (password) => registry.url.replace('//', `//me:${password}@`);
  const readAs = (login) => readWith({ ...read, registry: login }, [first(35)]);
  expect((await readAs({ url: registry.url, username: 'me', password: 'p@ss' })).outcomes).toEqual([35]);
  expect((await readAs({ url: withLogin('p%40ss') })).outcomes).toEqual([35]);
  const refusal = await readAs({ url: withLogin('hunter2') }).catch((error) => error);
  expect(refusal).toMatchObject({ code: 'registry_refused' });
  expect(`${refusal.stack}${refusal.cause}`).not.toContain('hunter2');
});

test('a token is sent as a bearer, is read anew from its file, and is never repeated', async () => {
  const { registry, read } = await settings('Bearer one');
  const readAs = (login) => readWith({ ...read, registry: { url: registry.url, ...login } }, [first(35)]);
  expect((await readAs({ token: 'one', logicalCluster: 'lsrc-1', identityPoolId: 'pool-2' })).outcomes).toEqual([35]);
  expect(registry.lastHeaders).toMatchObject({ 'target-sr-cluster': 'lsrc-1', 'confluent-identity-pool-id': 'pool-2' });
  for (const token of ['hunter2', 'hunter2\nhunter2']) {
    const refusal = await readAs({ token }).catch((error) => error);
    expect(refusal).toMatchObject({ kind: 'usage', message: expect.stringContaining('REGISTRY_TOKEN') });
    expect(`${refusal.stack}${refusal.cause}`).not.toContain('hunter2');
  }
  const tokenFile = folderWith({ token: 'one\n' })('token');
  const { reader } = await readAs({ tokenFile });
  registry.authorization = 'Bearer two';
  writeFileSync(tokenFile, 'two');
  const batch = batchOf([framed(99, [0])]);
  await reader.read(batch);
  expect(rowsOf(batch)).toMatchObject([{ outcome: 'unknown_schema' }]);
});

test('a float is read as the decimal that was stored in it, and no two are read alike', () => {
  const decimal = fc
    .tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.integer({ min: -30, max: 30 }))
    .map((parts) => Number(parts.join('e')));
  fc.assert(
    fc.property(decimal, (stored) => decimalOfFloat(Math.fround(stored)) === stored),
    SEEDED,
  );
  fc.assert(
    fc.property(fc.float(), (float) => Object.is(Math.fround(decimalOfFloat(float)), float)),
    SEEDED,
  );
});
