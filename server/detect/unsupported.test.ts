import { describe, expect, test } from 'vitest';
import { readFile } from '../connectors/file/source.rig.ts';
import { batchOf, readTopic } from '../read/reading.rig.ts';
import { detect, propose } from './propose.ts';

const VALUES = [35, 5.1, 0, -12.25];
const TIME = '2023-11-14T22:13:20.000Z';

function double(value, write) {
  const bytes = Buffer.alloc(8);
  bytes[write](value);
  return bytes;
}

const READABLE = {
  csv: (value) => `a,1700000000,${value}`,
  json: (value) => `{"sensor":"a","ts":1700000000,"temp":${value}}`,
  influx: (value) => `a temp=${value} 1700000000`,
};

describe.each([
  ['a Python dict', /Python dict/, (value) => `{'id': 'a', 'value': ${value}}`],
  ['a list of Python dicts', /Python dict/, (value) => `[{'id': 'a', 'at': datetime(2024, 3, 1), 'v': ${value}}]`],
  ['a Struct', /Kafka Connect's Struct/, (value) => `Struct{id=a,temp=${value}}`],
  [
    "Debezium's Struct",
    /Kafka Connect's Struct/,
    (value) => `Struct{after=Struct{id=1,note=a b=2,temp=${value}},op=c}`,
  ],
  ['a double', /8-byte binary doubles/, (value) => double(value, 'writeDoubleBE')],
  ['a little-endian double', /8-byte binary doubles/, (value) => double(value, 'writeDoubleLE')],
])('%s', (_, name, write) => {
  const records = VALUES.map(write);

  test.each([{}, { value: 'temp' }, { format: 'json' }])('is refused by name in a topic, given %o', async (given) => {
    await expect(detect(batchOf(records), given, true)).rejects.toThrow(name);
    const { questions } = await propose(batchOf(records), given, true);
    expect(questions).toMatchObject([{ about: 'layout', choices: [] }]);
  });

  test('is refused by name in a file', async () => {
    const contents = Buffer.isBuffer(records[0]) ? Buffer.concat(records) : records.join('\n');
    await expect(readFile(contents, { encoding: 'utf-8' })).rejects.toThrow(name);
  });

  test.each(Object.keys(READABLE))('is only rejected as a stray among %s', async (format) => {
    const { rows } = await readTopic([records[0], ...VALUES.map(READABLE[format])]);
    const readings = VALUES.map((outcome) => ({ outcome, key: 'a', time: TIME }));
    expect(rows).toMatchObject([{ outcome: expect.any(String) }, ...readings]);
  });

  test("is named, and stops nothing, as a topic's only message", async () => {
    const doubts = [];
    expect(await detect(batchOf([records[0]]), {}, true, (doubt) => doubts.push(doubt))).toBeUndefined();
    expect(doubts).toMatchObject([{ message: expect.stringMatching(name) }]);
  });
});

test('text of eight bytes is no double', async () => {
  expect((await readTopic(['Ab,35.25', 'Ab,15.25'])).outcomes).toEqual([35.25, 15.25]);
});
