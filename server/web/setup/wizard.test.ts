import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { serve } from '../dashboard.rig.ts';
import { MAX_WAITING_UPLOADS } from '../limits.ts';
import { MAX_UPLOAD_BYTES } from './uploads.ts';

beforeEach(() => void vi.stubEnv('KAFKA_BROKERS', ''));
afterEach(() => void vi.unstubAllEnvs());

async function withUpload(content = 'id,value\na,1\nb,2\n', name = 'readings.csv') {
  const rig = await serve();
  const upload = async () =>
    (await rig.call('POST', `/api/setup/uploads?name=${encodeURIComponent(name)}`, { body: content })).body.upload;
  const source = { upload: await upload() };
  const sample = async (read, more) =>
    (await rig.call('POST', '/api/setup/sample', { body: { source, read, ...more } })).body;
  const create = (fields) =>
    rig.call('POST', '/api/setup/pipelines', { body: { name: 'new', source, threshold: 1, ...fields } });
  return { ...rig, source, upload, sample, create };
}

test('a sample shows what is detected, how records read, and the first that is rejected', async () => {
  const rows = Array.from({ length: 9 }, (_, n) => `oven;2024-05-01T10:0${n}:00Z;${n === 7 ? 'broken' : `${n},5`}`);
  const { sample } = await withUpload(['sensor;time;temp', ...rows].join('\n'));
  const found = await sample();
  expect(found).toMatchObject({
    read: { delimiter: ';', value: 'temp' },
    problem: null,
    in: 9,
    rejected: 1,
    isWhole: true,
  });
  expect(found.records[1]).toEqual({
    text: rows[1],
    key: 'oven',
    time: Date.UTC(2024, 4, 1, 10, 1),
    value: 1.5,
    reason: null,
  });
  expect(found.records.at(-1)).toMatchObject({ text: rows[7], reason: 'value_not_a_number' });
  expect([found.percentiles[0], found.percentiles.at(-1)]).toEqual([0.5, 8.5]);
});

test('an ambiguous value is asked about, with the records shown, and is not guessed', async () => {
  const { sample } = await withUpload('wind,rain\n1,20\n2,30\n');
  expect(await sample()).toMatchObject({
    problem: { code: 'value_ambiguous' },
    candidates: [{ field: 'wind' }, { field: 'rain' }],
    records: [{ text: '1,20', value: null }, { text: '2,30' }],
    percentiles: [],
  });
  expect(await sample({ value: 'rain' })).toMatchObject({ problem: null, records: [{ value: 20 }, { value: 30 }] });
});

test('a sample of a long file says that it is only a part', async () => {
  const found = await (await withUpload(`value\n${'12.5\n'.repeat(400_000)}`)).sample();
  expect(found.isWhole).toBe(false);
  expect(found.in).toBeLessThan(400_000);
});

test.each(['', '\n\n', 'id,value\n'])('the file %j has nothing to learn from', async (content) => {
  expect((await (await withUpload(content)).sample()).problem.code).toBe('no_readings');
});

const ORDERS = 'id,currency,price,qty\na,EUR,1,2\nb,constructor,3,4\nc,,5,6\nd,EUR,7,8\n';
const TOTAL = { value: 'total', group: 'currency', compute: { total: 'price * qty' } };

test('a sample shows computed values, groups, and the readings that one threshold would judge', async () => {
  const { sample } = await withUpload(ORDERS);
  expect(await sample(TOTAL, { ownGroups: ['EUR', 'EURO'] })).toMatchObject({
    problem: null,
    records: [{ group: 'EUR', value: 2 }, { group: 'constructor', value: 12 }, { group: '' }, {}],
    groups: { rows: [{ group: '' }, { group: 'constructor' }, { group: 'EUR', count: 2 }], total: 3 },
    part: { group: null, count: 2, percentiles: expect.arrayContaining([12, 30]) },
    warnings: ['The sample never shows the group EURO.'],
  });
  expect((await sample(TOTAL, { group: '' })).part).toMatchObject({ group: '', count: 1 });
});

test('a sample gives the mistake of each expression, and blames no other for it', async () => {
  const { sample } = await withUpload(ORDERS);
  const compute = { half: 'price *', twice: 'half * 2', slip: 'qtty', key: '1', '1st': '1', ...TOTAL.compute };
  const found = await sample({ ...TOTAL, compute }, { where: { high: 'curency == 1', low: 'previous(price) > 1' } });
  expect(found.mistakes).toEqual({
    'read.compute.half': 'At character 8: The expression ends too early.',
    'read.compute.slip': expect.stringMatching(/^At character 1: .*Did you mean qty\?$/),
    'read.compute.key': 'A computed field cannot be called key.',
    'read.compute.1st': expect.stringContaining('begin with a letter'),
    'where.high': expect.stringContaining('Did you mean currency?'),
    'where.low': expect.stringContaining('only in a computed field'),
  });
  expect(found).toMatchObject({ problem: { code: 'invalid_expression' }, read: { compute }, rejected: 0 });
});

test("late readings without a time are a problem, in the form's words", async () => {
  const { problem } = await (await withUpload(ORDERS)).sample({ ...TOTAL, late: '5m' });
  expect(problem.message).toBe('Late after: The readings have no time, so none can be late. Choose a time field.');
});

const VARIABLE = ['$', '{HOME}'].join('');

test.each([
  [{ source: { file: 'other.csv' } }, 400],
  [{ source: { upload: '../other' } }, 400],
  [{ source: { upload: '00000000-0000-4000-8000-000000000000' } }, 404],
  [{ source: { topic: 'sidestream.plant.rules' } }, 400],
  [{ source: { topic: 'without-a-cluster' } }, 400],
  [{ brokers: ['other.example:9092'] }, 400],
  [{ process: 'module.ts' }, 400],
  [{ outputs: { high: { takes: 'high', to: [{ webhook: 'http://other.example' }] } } }, 400],
  [{ read: { registry: { url: 'http://other.example' } } }, 400],
  [{ where: { high: 'value > 1' } }, 400],
  [{ name: '..' }, 400],
  [{ name: '../other' }, 400],
  [{ name: 'PLANT' }, 409],
])('%j is refused, nothing is stored and the upload is kept', async (fields, status) => {
  const { create, sample, state } = await withUpload();
  expect((await create(fields)).status).toBe(status);
  expect(existsSync(join(state, '@pipelines'))).toBe(false);
  expect((await sample()).in).toBe(2);
});

test.each([
  ['../../up.csv', 'up.csv'],
  ['C:\\data\\März 2024.csv', 'C-data-März-2024.csv'],
  [`${VARIABLE}.csv`, 'HOME-.csv'],
  ['..', 'upload'],
])('an upload called %s is stored as %s', async (name, stored) => {
  const { state, source } = await withUpload('1', name);
  expect(readdirSync(join(state, '@uploads', source.upload))).toEqual([stored]);
});

test.each([{ 'content-length': MAX_UPLOAD_BYTES + 1 }, { 'transfer-encoding': 'chunked' }])(
  'an upload with %j is refused before it is read',
  async (headers) => {
    const { call, state } = await serve();
    expect((await call('POST', '/api/setup/uploads', { headers, body: '1' })).status).toBe(413);
    expect(readdirSync(state)).toEqual([]);
  },
);

test('uploads that are never used do not pile up', async () => {
  const { upload, source, state } = await withUpload();
  const folder = join(state, '@uploads');
  utimesSync(join(folder, source.upload), 0, 0);
  const second = await upload();
  expect(readdirSync(folder)).toEqual([second]);
  for (let n = 0; n < MAX_WAITING_UPLOADS + 2; n++) await upload();
  expect(readdirSync(folder)).toHaveLength(MAX_WAITING_UPLOADS);
});

test.each(['plant', '..%2F'])(
  'only a stored pipeline can be read, stopped or removed, and %s is none',
  async (name) => {
    const { call, pipelines } = await serve();
    for (const [method, action] of [
      ['GET', ''],
      ['POST', '/stop'],
      ['DELETE', ''],
    ]) {
      expect((await call(method, `/api/setup/pipelines/${name}${action}`)).body.error.code).toBe('pipeline_missing');
    }
    expect(pipelines.has('plant')).toBe(true);
  },
);

test('a viewer can use none of it', async () => {
  const { call } = await serve({ viewToken: 'to-view' });
  for (const [method, path] of [
    ['GET', '/topics'],
    ['POST', '/uploads'],
    ['POST', '/sample'],
    ['POST', '/pipelines'],
  ]) {
    expect((await call(method, `/api/setup${path}`, { headers: { authorization: 'Bearer to-view' } })).status).toBe(
      403,
    );
  }
});
