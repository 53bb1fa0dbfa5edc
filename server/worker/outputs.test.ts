import fc from 'fast-check';
import { expect, test } from 'vitest';
import { emitted } from './outputs.rig.ts';

const JSON_READ = { format: 'json', key: 'id', time: 'at', value: 'n' };

const shaped = async (shape, messages, settings = {}) =>
  (await emitted({ outputs: { out: { takes: 'all', shape } }, ...settings }, messages)).texts;

test('a record reaches every output that takes its band, untouched and in source order', async () => {
  const rule = { threshold: [0, 30], bands: ['frozen', 'mild', 'hot'] };
  const outputs = {
    all: { takes: 'all' },
    extreme: { takes: ['hot', 'frozen', 'hot'] },
    mild: { takes: 'mild' },
    bad: { takes: 'rejected' },
    alerts: { takes: 'episodes' },
  };
  const { lines } = await emitted({ rule, outputs }, ['a, 1, 31', 'b,2,x', 'c,3,30', 'd,4,-1']);
  expect(lines).toEqual([
    'all> a, 1, 31',
    'extreme> a, 1, 31',
    'all> b,2,x',
    'bad> b,2,x',
    'all> c,3,30',
    'mild> c,3,30',
    'all> d,4,-1',
    'extreme> d,4,-1',
  ]);
});

test('a template has key, time, value, band, columns and braces, and a rejected row passes as it is', async () => {
  expect(await shaped('{{{key}}} {time} {value} {band} {4} [{9}]', [' a , 007 , 31,x', 'b,2,oops'])).toEqual([
    '{a} 007 31.0 high x []',
    'b,2,oops',
  ]);
});

test('a column that no row can have stops the pipeline', async () => {
  const read = { format: 'csv', columns: ['site', 'celsius'], value: 'celsius' };
  expect(await shaped('{site}', ['north,1'], { read })).toEqual(['north']);
  await expect(shaped('{stie}', ['north,1'], { read })).rejects.toThrow('The columns are site, celsius.');
});

test('a leading dot reaches a field whose name is taken', async () => {
  const message = '{"id":"a","at":1,"n":2,"band":"FM","site":{"floor":3,"tags":["x"]}}';
  expect(await shaped('{band} {.band} {site.floor} {site.tags}', [message], { read: JSON_READ })).toEqual([
    'low FM 3 ["x"]',
  ]);
});

test('in a map, a lone placeholder keeps its type and what is missing is null', async () => {
  const shape = {
    id: '{key}',
    at: '{time}',
    n: '{value}',
    more: ['{band}', '{site}', '{none}', 1, true],
    say: '"{key}": {value}',
  };
  const messages = ['{"id":"7","at":9007199254740993,"n":1e7,"site":{"a":1}}', '{"at":"2020-01-01T00:00:00Z","n":2}'];
  expect(await shaped(shape, messages, { read: JSON_READ })).toEqual([
    '{"id":"7","at":9007199254740993,"n":1.0E7,"more":["high",{"a":1},null,1,true],"say":"\\"7\\": 1.0E7"}',
    '{"id":null,"at":"2020-01-01T00:00:00Z","n":2.0,"more":["low",null,null,1,true],"say":"\\"\\": 2.0"}',
  ]);
});

test('a map gives valid JSON that holds what the record held', async () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'"\\\n\t\u00000.-e1') }));
  const n = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const records = fc.sample(fc.record({ id: text, at: text, n, note: text }), { seed: 1, numRuns: 2000 });
  const messages = records.map((record) => JSON.stringify({ ...record, id: `<${record.id}>` }));
  const shape = { id: '{key}', at: '{time}', n: '{value}', note: '{note}', both: '{key}{note}' };
  const texts = await shaped(shape, messages, { read: JSON_READ });
  expect(texts.map((text) => JSON.parse(text))).toMatchObject(
    records.map(({ id, n, note }) => ({ id: `<${id}>`, n, note, both: `<${id}>${note}` })),
  );
});

test('a condition sees the band, the reason and the fields of a rejected record, and shapes see what is computed', async () => {
  const read = { ...JSON_READ, group: 'kind', compute: { twice: 'n * 2', isBig: 'n > 35' } };
  const outputs = {
    out: {
      takes: 'all',
      where: "band == 'high' || (reason == 'value_missing' && kind == 'x')",
      shape: { in: '{group}', twice: '{twice}', big: '{isBig}' },
    },
  };
  const messages = [
    '{"n":40,"kind":"y"}',
    '{"n":31,"kind":"y"}',
    '{"n":6,"kind":"x"}',
    '{"kind":"x"}',
    '{"kind":"y"}',
    '{"kind":"x"',
  ];
  const { texts } = await emitted({ read, rule: { threshold: 35, groups: { x: 5 } }, outputs }, messages);
  expect(texts).toEqual(['{"in":"y","twice":80,"big":true}', '{"in":"x","twice":12,"big":false}', '{"kind":"x"}']);
});
