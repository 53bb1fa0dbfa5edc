import { expect, test, vi } from 'vitest';
import { series, topicRig } from '../windows.rig.ts';
import { KeyStats } from './key-stats.ts';

const namesOf = ({ rows }) => rows.map(({ key }) => key);

test('keys are searched, sorted and paged', async () => {
  const { ask } = topicRig([series(3000).map(([, time, value]) => [`Pump_${999 - (value % 1000)}`, time, value / 50])]);
  expect(namesOf(await ask('keys', { skip: 9, take: 3 }))).toEqual(['Pump_9', 'Pump_10', 'Pump_11']);
  const page = await ask('keys', { search: 'pump_99', sort: 'mean', descending: true, take: 1 });
  expect(page).toMatchObject({ matching: 11, total: 1000 });
  expect(page.rows).toEqual([
    {
      key: 'Pump_99',
      count: 3,
      last: 58,
      min: 18,
      mean: 38,
      max: 58,
      bands: [1, 2],
      lastSeen: 2_900_000,
      quiet: false,
    },
  ]);
  expect((await ask('keys', { sort: 'share', band: 1, take: 1 })).rows[0].bands).toEqual([2, 1]);
});

test('a key is quiet by its own usual pace', async () => {
  const slow = series(5, undefined, 'slow').map(([key, time, value]) => [key, time * 100, value]);
  const { ask } = topicRig([series(600, undefined, 'steady'), series(500, undefined, 'stopped'), slow]);
  const { rows, quiet } = await ask('keys');
  expect(rows.filter(({ quiet }) => quiet)).toMatchObject([{ key: 'stopped' }]);
  expect(quiet).toBe(1);
});

test('another range takes the figures of whole chunks as they were kept', async () => {
  const { ask } = topicRig([series(3000)], undefined, { sizes: { chunkRows: 100 } });
  const add = vi.spyOn(KeyStats.prototype, 'add');
  const chunksReadFrom = async (from) => {
    add.mockClear();
    expect((await ask('keys', { all: undefined, from, to: 3_000_000 })).rows[0].count).toBe(3000 - from / 1000);
    return add.mock.calls.length;
  };
  expect(await chunksReadFrom(1000)).toBeGreaterThan(10);
  expect(await chunksReadFrom(2000)).toBe(1);
  add.mockRestore();
});
