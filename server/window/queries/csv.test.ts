import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { EPOCH } from '../../worker/watch.rig.ts';
import { series, topicRig } from '../windows.rig.ts';

test('text that looks like a formula stays text, and a negative number stays a number', async () => {
  const keys = ['=1+1', '@SUM(A1)', '-2+3', '+x', 'a;=1'];
  const { ask } = topicRig([keys.map((key) => [key, EPOCH, -4.5])]);
  const safe = ["'=1+1", "'@SUM(A1)", "'-2+3", "'+x", 'a;=1'];

  const text = await ask('readings.csv', { band: 'low' });
  expect(text).toContain('"a;=1"');
  expect(parse(text, { columns: true })).toMatchObject(
    safe.map((key) => ({ key, value: '-4.5', time: '2024-01-01T00:00:00.000Z', record: `${key},${EPOCH},-4.5` })),
  );
  expect(parse(await ask('episodes.csv', { watch: { band: 'low' } }), { columns: true })).toMatchObject(
    safe.map((key) => ({ key, extreme: '-4.5', state: 'open', end: '' })),
  );
});

test('a download holds every reading of its band once, in order', async () => {
  const { ask } = topicRig([[...series(1531), ['a', 0, Number.NaN]]]);
  const offsetsOf = async (band) =>
    parse(await ask('readings.csv', { band }), { columns: true }).map((row) => +row.offset);
  expect(await offsetsOf('high')).toEqual(Array.from({ length: 1500 }, (_, index) => index + 31));
  expect(await offsetsOf('rejected')).toEqual([1531]);
  await expect(offsetsOf('medium')).rejects.toThrow(/low, high or rejected/);
});
