import { expect, test } from 'vitest';
import { readTopic, readWith } from '../reading.rig.ts';

const NUMBERS = ['Int": "35', 'Double": "1.234', 'Long": "-7', 'Decimal": "1.5E+2', 'Double": "NaN'];
const LINES = NUMBERS.map(
  (number, at) =>
    `{"sensor": {"$numberInt": "${at % 2}"}, "ts": {"$date": {"$numberLong": "170000000${at}000"}}, "temp": {"$number${number}"}}`,
);

test('numbers of mixed types are one field', async () => {
  const { read, rows, reader, batch } = await readTopic(LINES);
  expect(read).toMatchObject({ value: 'temp', key: 'sensor', time: 'ts.$date' });
  expect(rows).toMatchObject([
    { outcome: 35, key: '0', time: '2023-11-14T22:13:20.000Z' },
    { outcome: 1.234, key: '1', time: '2023-11-14T22:13:21.000Z' },
    { outcome: -7, key: '0', time: '2023-11-14T22:13:22.000Z' },
    { outcome: 150, key: '1', time: '2023-11-14T22:13:23.000Z' },
    { outcome: 'value_not_a_number' },
  ]);
  expect(reader.field('temp')(batch, 1)).toBe(1.234);
});

test('a path that names the type still reads that type', async () => {
  const { outcomes } = await readTopic(LINES.slice(0, 2), { value: 'temp.$numberDouble' });
  expect(outcomes).toEqual(['value_missing', 1.234]);
});

test('another object is no number', async () => {
  const lines = ['{"v":{"$numberInt":"1","x":2}}', '{"v":{"$oid":"12"}}', '{"v":{"$numberInt":""}}'];
  expect((await readWith({ format: 'json', value: 'v' }, lines)).outcomes).toEqual(
    lines.map(() => 'value_not_a_number'),
  );
});
